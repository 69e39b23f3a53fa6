//! The parts of the file format that both reading and writing need.

mod json;
mod records;
mod scanner;
mod time;
mod type_paths;

pub use self::{json::*, records::*, scanner::*, time::*, type_paths::*};
