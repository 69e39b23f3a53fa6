//! An interpreter for the Python expressions in which restrictions, metrics and lists of values are
//! written. They are Python so that those written for Kernel Tuner work unchanged.

mod eval;
mod exception;
mod expression;
mod functions;
mod operators;
mod parse;
mod values;

pub use eval::{Frame, Node};
pub use exception::Exception;
pub use expression::{compile, error, evaluate};
pub use operators::{Binary, Comparison, is_true};
pub use parse::LEXICON;
pub use values::parse_values;
