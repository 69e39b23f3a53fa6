//! The errors of reading and writing files.

use std::fmt::Display;
use std::io;

use wakeline_core::{Error, ErrorKind};

use super::tuning::MAX_QUOTED_CHARS;

pub fn io_error(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, error)
}

/// The error for a problem in the line with this number.
#[cold]
pub fn error_at(number: u64, problem: impl Display) -> Error {
    let problem = printable(&problem.to_string());
    Error::new(ErrorKind::InvalidData, format!("line {number}: {problem}"))
}

/// Makes text from a file safe to quote in a message: cuts it short, and escapes control
/// characters.
pub fn printable(quoted: &str) -> String {
    let mut text = String::new();
    for char in quoted.chars().take(MAX_QUOTED_CHARS) {
        if char.is_control() { text.extend(char.escape_debug()) } else { text.push(char) }
    }
    text
}
