//! A source file as logical lines.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::lines::Line;
use crate::limits::{QUOTED_COLUMNS, QUOTED_LINES};
use crate::{Error, ErrorKind};

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    /// The contents, with LF line ends.
    pub text: String,
    pub lines: Vec<Line>,
    /// The included files whose lines the front end has put among `lines`.
    pub included: BTreeSet<PathBuf>,
}

impl SourceFile {
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// An error that names the file and quotes the line with this index.
    pub fn error(&self, kind: ErrorKind, line: usize, message: impl Display) -> Error {
        let Line { number, bytes, .. } = &self.lines[line];
        let mut text = format!("{}:{number}: {message}", self.path.display());
        for (number, physical) in
            (*number..).zip(self.text[bytes.clone()].lines()).take(QUOTED_LINES)
        {
            text += &format!("\n{number:>5} | {physical:.QUOTED_COLUMNS$}");
        }
        Error::new(kind, text)
    }
}
