//! Loads a trace file.
//!
//! `loader` has the public interface, and opens the file. `lines` splits it into lines, `decode`
//! parses each, and `builder` collects them into a trace. `gaps` then notes which events that trace
//! may lack.
//!
//! `user_types` decides which of the reader's types takes an event. A field that JSON cannot hold is
//! stored as its `Debug` text: `debug_text` parses that, and `deserialize` hands it to serde.

mod builder;
mod decode;
mod deserialize;
pub mod gaps;
mod lines;
pub mod loader;
mod names;
mod user_types;
