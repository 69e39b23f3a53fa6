//! Builds the error that most of this crate's checks return.

use wakeline_core::{Error, ErrorKind};

pub(crate) fn invalid(message: std::fmt::Arguments<'_>) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}
