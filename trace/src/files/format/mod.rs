//! The parts of the file format that both reading and writing need.

pub mod json;
pub mod records;
pub mod scanner;
pub mod time;
pub mod type_paths;
