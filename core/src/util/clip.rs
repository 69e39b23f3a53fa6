//! Bounds the text of a report.

use std::fmt::{self, Write};

/// The longest text that a report shows for one value, event or step.
const LONGEST: usize = 240;

/// `text` on one line of bounded length. Formatting stops at the bound.
pub fn clipped(text: &dyn fmt::Display) -> String {
    one_line(text, LONGEST)
}

/// `text` with its control characters escaped, and cut after about `longest` bytes.
pub fn one_line(text: &dyn fmt::Display, longest: usize) -> String {
    struct Line(String, usize);

    impl Write for Line {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for character in text.chars() {
                if self.0.len() >= self.1 {
                    return Err(fmt::Error);
                } else if character.is_control() {
                    self.0.extend(character.escape_debug());
                } else {
                    self.0.push(character);
                }
            }
            Ok(())
        }
    }

    let mut line = Line(String::new(), longest);
    if write!(line, "{text}").is_err() {
        line.0.push_str("...");
    }
    line.0
}
