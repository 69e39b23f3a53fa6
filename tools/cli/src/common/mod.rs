//! What the subcommands share.

pub mod demangle;

use std::io::{self, Write};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Writes to standard output. It is no error if the reader has closed the pipe, as `head` does.
pub fn print(text: impl std::fmt::Display) -> Result {
    match io::stdout().write_all(text.to_string().as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn non_negative(text: &str) -> std::result::Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|&number| number >= 0.0)
        .ok_or("expected a number that is not negative")
}

/// Runs two jobs side by side.
pub fn join<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (first, second) = (scope.spawn(first), second());
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}

/// A count with its noun, such as `1 row` or `2 rows`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
