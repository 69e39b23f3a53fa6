//! Trace files: versioned JSON Lines, as `docs/trace-files.md` lays down.

// A module imports only from the groups above it.

// Values, and the bytes of a file.
mod format;
mod json;
mod lines;
mod output;
mod printed;

mod scan;

// The table of built-in events.
mod built_in;

// One event.
mod decode;
mod encode;
mod rebuild;

// Whole files.
mod doubts;
mod load;
mod save;
mod stream;

mod chrome;

pub use chrome::write_chrome_trace;
pub use load::TraceLoader;
pub use stream::Stream;
pub(super) use stream::start_from_environment;
#[cfg(all(feature = "kokkos-tools", unix))]
pub(super) use stream::wanted_path;

fn io_error(error: std::io::Error) -> crate::Error {
    crate::Error::new(crate::ErrorKind::Io, error)
}
