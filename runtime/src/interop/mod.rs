//! Trace files, and bridges to other tools.

#[cfg(any(feature = "files", feature = "tracing"))]
mod fields;
#[cfg(feature = "files")]
pub(crate) mod files;
#[cfg(all(feature = "kokkos-tools", unix))]
mod kokkos;
#[cfg(feature = "tracing")]
pub mod tracing;

pub(crate) mod public {
    #[cfg(any(feature = "files", feature = "tracing"))]
    pub use super::fields::{FieldValue, Fields, has_field};
    #[cfg(feature = "files")]
    pub use super::files::{TraceLoader, UntypedEvent, write_chrome_trace};
    #[cfg(feature = "tracing")]
    pub use super::tracing;
}

/// Registers the process-wide listeners that environment variables ask for.
pub(crate) fn start_from_environment() {
    #[cfg(feature = "files")]
    files::start_from_environment();
    #[cfg(all(feature = "kokkos-tools", unix))]
    kokkos::start_from_environment();
}

/// Tells of a problem that must not stop the program. `eprintln!` can panic, and tests swallow it.
#[cfg(any(feature = "files", all(feature = "kokkos-tools", unix)))]
fn warn(message: impl std::fmt::Display) {
    use std::io::Write;
    let _ = std::io::stderr().write_all(format!("wakeline: {message}\n").as_bytes());
}

/// Runs `handler` when the process exits, before the handlers that were registered earlier.
#[cfg(any(feature = "files", all(feature = "kokkos-tools", unix)))]
fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is safe to call at any time, and cannot unwind.
    unsafe { libc::atexit(handler) };
}
