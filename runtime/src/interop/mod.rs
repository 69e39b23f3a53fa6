//! Trace files, and bridges to other tools.

#[cfg(any(feature = "files", all(feature = "kokkos-tools", unix)))]
mod exit;
#[cfg(feature = "files")]
pub(crate) mod files;
#[cfg(all(feature = "kokkos-tools", unix))]
mod kokkos;
#[cfg(feature = "tracing")]
pub mod tracing;

pub(crate) mod public {
    #[cfg(feature = "tracing")]
    pub use super::tracing;
    #[cfg(any(feature = "files", feature = "tracing"))]
    pub use crate::{
        event::dynamic::{FieldValue, Fields},
        matchers::keyed::has_field,
    };
    #[cfg(feature = "files")]
    pub use {
        super::files::{TraceLoader, write_chrome_trace},
        crate::event::dynamic::UntypedEvent,
    };
}

/// Connects the bridges, and registers the process-wide listeners that environment variables ask for.
pub(crate) fn start_from_environment() {
    #[cfg(feature = "tracing")]
    crate::listen::audit_with(tracing::audit);
    #[cfg(feature = "files")]
    files::start_from_environment();
    #[cfg(all(feature = "kokkos-tools", unix))]
    kokkos::start_from_environment();
}

/// Tells of a problem that must not stop the program. `eprintln!` can panic, and tests swallow it.
#[cfg(any(feature = "files", all(feature = "kokkos-tools", unix)))]
fn warn(message: impl std::fmt::Display) {
    use std::io::Write;
    let line = format!("wakeline: {message}\n");
    let _ = without_sigpipe(|| std::io::stderr().write_all(line.as_bytes()));
}

/// Makes a pipe that has lost its reader an error. In a C++ program it would be a fatal signal.
#[cfg(any(feature = "files", all(feature = "kokkos-tools", unix)))]
fn without_sigpipe(write: impl FnOnce() -> std::io::Result<()>) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    // SAFETY: zeros are valid sets and times, and only this thread's mask changes, for a while.
    unsafe {
        let (mut pipe, mut before, no_wait) = std::mem::zeroed();
        libc::sigaddset(&mut pipe, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &pipe, &mut before);
        let outcome = write();
        if outcome.is_err() {
            libc::sigtimedwait(&pipe, std::ptr::null_mut(), &no_wait);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        outcome
    }
    #[cfg(not(target_os = "linux"))]
    write()
}
