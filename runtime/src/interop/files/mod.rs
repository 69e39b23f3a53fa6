//! Trace files: versioned JSON Lines, as `docs/trace-files.md` lays down.

// A module imports only from the groups above it.

// Values, and the bytes of a file.
mod json;
mod lines;
mod printed;

mod format;
mod scan;

// The table of built-in events.
mod built_in;

// One event.
mod decode;
mod encode;
mod rebuild;

// Where a streamed trace goes.
mod destination;
mod journal;

mod output;

// Whole files.
mod doubts;
mod load;
mod save;
mod stream;

mod chrome;

pub use chrome::write_chrome_trace;
pub(crate) use destination::variable_for_test;
#[cfg(all(feature = "kokkos-tools", unix))]
pub(super) use destination::wanted_path;
pub use load::TraceLoader;
pub use stream::Stream;
pub(super) use stream::start_from_environment;

fn io_error(error: std::io::Error) -> crate::Error {
    crate::Error::new(crate::ErrorKind::Io, error)
}
