//! What an evaluation gives: a value, or what Python would raise.

use std::fmt;

use crate::Value;

/// The most list items that one expression may make.
pub const MAX_ITEMS: usize = 1 << 20;

/// What Python would raise.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    /// Division by zero, or an argument outside a function's domain.
    Undefined,
    Overflow,
    Type,
    Index,
    TooLong,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined => f.write_str("the result is undefined, as for a division by zero"),
            Self::Overflow => f.write_str("an integer does not fit 64 bits"),
            Self::Type => f.write_str("an operator or function does not take such values"),
            Self::Index => f.write_str("an index is out of range"),
            Self::TooLong => write!(f, "its lists have more than {MAX_ITEMS} items"),
        }
    }
}

pub type Evaluated = Result<Value, Fault>;
