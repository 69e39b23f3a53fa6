//! What the tuner understands of C++ and Fortran text. Nothing here runs a compiler.

mod clauses;
pub(crate) mod constant;
pub(crate) mod cxx;
mod dialect;
pub(crate) mod fortran;
mod language;
pub(crate) mod lines;
pub(crate) mod marker;
mod types;

pub use clauses::{Directive, add_present, directives};
pub use dialect::{Dialect, Shape};
pub use language::{Language, Model};
pub use lines::preprocessor_lines;
pub use types::{Element, Scalar, Type};
