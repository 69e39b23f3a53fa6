//! Parameters, and the numbering of their combinations.

use std::sync::Arc;

use crate::Value;

/// One combination of values as one integer, which is cheap to store, sort and hash. The index of
/// each parameter's value is one digit of it, and the last parameter has the lowest digit.
pub type Point = u128;

/// A tunable parameter.
#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: Arc<str>,
    pub values: Vec<Value>,
    /// The place value of its digit in a [`Point`].
    pub stride: Point,
}
