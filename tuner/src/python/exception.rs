//! The errors of evaluating an expression.

use std::fmt;

use crate::Value;
use crate::limits::MAX_LIST_ITEMS;

/// Why an expression has no value. Python would raise an exception in most of these cases.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Exception {
    /// Division by zero, or an argument outside a function's domain.
    Undefined,
    Overflow,
    Type,
    Index,
    TooLong,
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined => f.write_str("the result is undefined, as for a division by zero"),
            Self::Overflow => f.write_str("an integer does not fit 64 bits"),
            Self::Type => f.write_str("an operator or function does not take such values"),
            Self::Index => f.write_str("an index is out of range"),
            Self::TooLong => write!(f, "its lists have more than {MAX_LIST_ITEMS} items"),
        }
    }
}

pub type Evaluated = Result<Value, Exception>;
