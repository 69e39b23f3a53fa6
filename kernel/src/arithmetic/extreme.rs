//! The smaller or the greater of two numbers, where a NaN must not go unseen.

use super::float::is_nan;
use crate::ir::Value;

pub fn minimum(a: Value, b: Value) -> Value {
    (b.lt(a) | is_nan(b)).select(b, a)
}

pub fn maximum(a: Value, b: Value) -> Value {
    (b.gt(a) | is_nan(b)).select(b, a)
}
