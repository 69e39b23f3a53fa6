//! The float functions that are single operations of the IR, and how exact a float operation must
//! be.

use super::builder::{define, with_builder};
use super::tree::{Binary, Operation, Shader, Source, Unary, Value};
use super::types::{BinaryFunction, Precision, UnaryFunction};

/// About how many values a function takes once it is written out, unless it is one instruction.
const VALUES_PER_FUNCTION: u32 = 30;

impl Value {
    /// Applies a function to an `F32` or an `F64`.
    pub fn function(self, function: UnaryFunction) -> Self {
        use UnaryFunction::*;
        if !matches!(function, Abs | Floor | Ceil | Trunc | Round | RoundTiesEven) {
            with_builder(|builder| builder.shader.function_values += VALUES_PER_FUNCTION);
        }
        define(self.ty, Operation::Unary(Unary::Function(function), self))
    }

    /// Applies a function to two `F32`s or two `F64`s.
    pub fn function_with(self, function: BinaryFunction, other: Self) -> Self {
        if !matches!(function, BinaryFunction::Min | BinaryFunction::Max) {
            with_builder(|builder| builder.shader.function_values += VALUES_PER_FUNCTION);
        }
        define(self.ty, Operation::Binary(Binary::Function(function), self, self.like(other)))
    }
}

impl Shader {
    /// How exact the operation that computes `value` must be.
    pub fn precision_of(&self, value: Value) -> Precision {
        let Source::Computed(number) = value.source else { return Precision::Exact };
        self.precisions.get(&number).copied().unwrap_or_default()
    }
}

/// [`Shader::precision_of`] for the shader being built.
pub fn precision_of(value: Value) -> Precision {
    with_builder(|builder| builder.shader.precision_of(value))
}

/// The precision that float operations are being recorded with.
pub fn precision() -> Precision {
    with_builder(|builder| builder.precision)
}

/// Sets that precision, and returns the one before.
pub(crate) fn replace_precision(precision: Precision) -> Precision {
    with_builder(|builder| std::mem::replace(&mut builder.precision, precision))
}

/// Records the float operations in `compute` with this precision.
pub fn with_precision<T>(precision: Precision, compute: impl FnOnce() -> T) -> T {
    let outer = replace_precision(precision);
    let result = compute();
    replace_precision(outer);
    result
}

pub(crate) fn approximately<T>(compute: impl FnOnce() -> T) -> T {
    with_precision(Precision::Approximate, compute)
}
