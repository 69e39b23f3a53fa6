//! Trace files, which hold one JSON object on each line. `docs/trace-files.md` defines the format.
//!
//! Each part imports only from the parts above it in this table.
//!
//! | Part | Job |
//! |---|---|
//! | `format` | what reading and writing share: the lines that are not events, type paths, JSON values |
//! | `built_in` | the list of built-in events. **A new built-in event needs a line there** |
//! | `encode` | turns one event into one line |
//! | `procfs` | what Linux tells of the ancestors and the children of this process |
//! | `stream` | writes a running program's events to the file that `WAKELINE_TRACE` names |
//! | `write` | saves a finished trace, or exports it for Perfetto |
//! | `read` | loads a file |
//! | `lineage` | works out which of several processes started which |
//! | `merge` | puts the traces of several processes in one order |
//! | `children` | gives a test the events of the programs that it starts |
//!
//! Linking serde_json has a cost for users: its `PartialEq<Value>` impls keep Rust from inferring the
//! type in `assert_eq!(6, list.iter().sum())`, however privately the crate is used. The only cure
//! would be a complete JSON parser of our own.

mod built_in;
mod children;
mod encode;
mod error;
mod format;
mod lineage;
mod merge;
#[cfg(target_os = "linux")]
mod procfs;
mod read;
mod stream;
mod tuning;
mod write;

pub use built_in::{BuiltInVisitor, for_each_built_in};
pub(crate) use children::Children;
pub use merge::in_time_order;
pub use read::gaps::{DECOY, TRACING_TYPES};
pub use read::loader::TraceLoader;
pub(crate) use stream::destination::variable_for_test;
pub(crate) use stream::family::VARIABLE as CHILDREN_VARIABLE;
pub use stream::family::announce_to_test;
pub(crate) use stream::listener::start_from_environment;
pub use stream::process_stream::Stream;
pub use write::chrome::write_chrome_trace;
