//! Trace files: versioned JSON Lines, as `docs/trace-files.md` lays down.

// A module imports only from the groups above it.

// Values, and the bytes of a file.
mod json;
mod lines;
mod paths;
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
pub(crate) use destination::wanted_path;
pub use load::TraceLoader;
pub use stream::Stream;
pub(crate) use stream::start_from_environment;

fn io_error(error: std::io::Error) -> wakeline_core::Error {
    wakeline_core::Error::new(wakeline_core::ErrorKind::Io, error)
}
