//! Overrides: the values that dimensions and parameters give to names in a file.
//!
//! Each override becomes a macro. A macro would break a declaration of the same name, such as
//! `int tile;`, so it is undefined ("hidden") wherever that declaration is in scope. If the
//! declaration is a constant that a block can see, the constant's value is replaced instead.

use std::ops::Range;

use super::lines::Line;
use crate::{Config, Error, ErrorKind, Result, tokens};

/// Each override has a second macro with this prefix, which is never hidden. It becomes the value
/// of a replaced constant.
pub const VALUE_PREFIX: &str = "wakeline_value_";

pub struct Override {
    pub name: String,
    pub value: String,
    /// The lines in which the name means a variable or a constant of the file.
    pub hidden_in: Vec<Range<usize>>,
    /// The lines that declare such a variable or constant.
    pub declared_at: Vec<usize>,
}

impl Override {
    /// One override for each name. A parameter replaces a dimension of the same name.
    pub fn list(dimensions: &Config, parameters: &Config) -> Result<Vec<Self>> {
        let mut overrides: Vec<Override> = Vec::new();
        for (name, value) in dimensions.iter().chain(parameters.iter()) {
            let value = value.to_string();
            let escapes = value.contains(['\n', '\r', '\0'])
                || value.contains("/*")
                || value.trim_end().ends_with('\\');
            if escapes || !tokens::is_name(name) {
                let message = format!("{name:?} with the value {value:?} cannot be a macro");
                return Err(Error::new(ErrorKind::Space, message));
            }
            overrides.retain(|earlier| earlier.name != name);
            let name = name.into();
            overrides.push(Self { name, value, hidden_in: vec![], declared_at: vec![] });
        }
        Ok(overrides)
    }
}

/// A replacement for some bytes of a line's text.
pub struct Edit {
    pub line: usize,
    pub bytes: Range<usize>,
    pub text: String,
}

impl Edit {
    /// Replaces `token`, which must be a slice of the text of `lines[line]`.
    pub fn of_token(lines: &[Line], line: usize, token: &str, text: impl Into<String>) -> Self {
        let start = tokens::offset(&lines[line].text, token);
        Self { line, bytes: start..start + token.len(), text: text.into() }
    }

    /// A copy of `lines` with the edits made. The edits must not overlap.
    pub fn apply(mut edits: Vec<Self>, lines: &[Line]) -> Vec<Line> {
        let mut lines = lines.to_vec();
        edits.sort_by_key(|edit| std::cmp::Reverse(edit.bytes.start));
        for Self { line, bytes, text } in edits {
            lines[line].text.replace_range(bytes, &text);
        }
        lines
    }
}
