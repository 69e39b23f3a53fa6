//! The one error type.

use std::fmt;
use std::sync::Arc;

/// A `Result` whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong: a [kind](Error::kind) for programs, and a sentence for people that names the
/// label and the cause.
///
/// ```
/// let error = wakeline::profile(|| ()).1.kernel("axpy").unwrap_err();
/// assert_eq!(error.kind(), wakeline::ErrorKind::NotMeasured);
/// assert_eq!(error.to_string(), "the profile has no kernel \"axpy\"; it has none");
/// ```
#[derive(Clone)]
pub struct Error(Arc<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    cause: Option<Error>,
}

/// The class of an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no Vulkan driver, or no device that fits the choice.
    NoDevice,
    /// The device lacks a feature, or the work is past one of its limits.
    Unsupported,
    /// A length, range, shape or name does not fit.
    InvalidArgument,
    /// Two accesses to one view would race.
    Conflict,
    /// An allocation failed.
    OutOfMemory,
    /// A kernel did what would panic in Rust, such as indexing out of range.
    KernelFault,
    /// The driver failed. The instance cannot be used again.
    DeviceLost,
    /// A timer or a profile holds no such measurement.
    NotMeasured,
    /// Events do not satisfy a pattern or a check.
    Mismatch,
    /// A file could not be opened, read or written.
    Io,
    /// A file is damaged, of another kind or of a newer version.
    InvalidData,
    /// The program's own, from [`Error::other`].
    Other,
}

impl Error {
    /// An error of this kind, for a test to inject.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Arc::new(Details { kind, message: message.to_string(), cause: None }))
    }

    /// An error of the program's own, for a pipeline's stage to return.
    pub fn other(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Other, message)
    }

    /// Says what was being done when this error arose.
    #[doc(hidden)]
    #[cold]
    pub fn context(self, doing: impl fmt::Display) -> Self {
        Self(Arc::new(Details { kind: self.kind(), message: doing.to_string(), cause: Some(self) }))
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        match &self.0.cause {
            Some(cause) => write!(f, ": {cause}"),
            None => Ok(()),
        }
    }
}

// `unwrap` and `fn main() -> Result` print this form, so it is the readable one.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
