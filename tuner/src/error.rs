//! The tuner's error type.

use std::fmt;
use std::path::Path;

/// A `Result` whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why tuning cannot start or go on. A configuration that fails is an [`Outcome`](crate::Outcome),
/// not an error.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The class of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source file or one of its directives is wrong.
    Source,
    /// A size or a type cannot be resolved.
    Unresolved,
    /// A restriction, a metric or a list of values is wrong.
    Expression,
    /// The parameters or the settings of the search are wrong, or nothing satisfies them.
    Space,
    /// A cache or a T1 file is damaged or of an unknown version.
    Format,
    /// The reference run fails, so there is nothing to check answers against.
    Reference,
    /// A file cannot be read or written, or a program cannot be started.
    Io,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// Makes a function for `map_err`, whose error reads "cannot `verb` `path`: cause".
    pub(crate) fn io(verb: &str, path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display()))
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

// `unwrap` and `fn main() -> Result` print with `Debug`, so `Debug` shows the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
