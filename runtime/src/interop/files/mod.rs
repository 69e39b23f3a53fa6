//! Trace files: versioned JSON Lines, as `docs/trace-files.md` lays down.
//!
//! `encode`, `scan` and `decode` handle one line, with `built_in` as their table. `save`, `stream`
//! and `load` handle whole files, and `output` makes a stream outlast a crash.
//! `node` and `printed` rebuild a user's type from its fields.

mod built_in;
mod chrome;
mod decode;
mod encode;
mod format;
mod lines;
mod load;
mod node;
mod output;
mod printed;
mod save;
mod scan;
mod stream;
mod untyped;

pub use chrome::write_chrome_trace;
pub use load::TraceLoader;
pub use stream::Stream;
pub(super) use stream::start_from_environment;
#[cfg(all(feature = "kokkos-tools", unix))]
pub(super) use stream::wanted_path;
pub use untyped::UntypedEvent;
