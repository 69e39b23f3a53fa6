//! The float functions that are single operations of the IR, and how exact a float operation must
//! be.

use super::builder::{define, with_builder};
use super::tree::{Binary, Operation, Shader, Source, Unary, Value};
use super::types::{BinaryFunction, Precision, Type, UnaryFunction};

/// About how many values a function of an `F32` takes once it is written out, unless it is one instruction.
const VALUES_PER_FUNCTION: usize = 30;

/// The same for an exact quotient or root.
const VALUES_PER_QUOTIENT: usize = 20;

impl Operation {
    /// About how many further values an operation takes once it is written out, if its result has this type.
    pub(crate) fn extra_values(&self, ty: Type) -> usize {
        use UnaryFunction::*;
        match self {
            _ if !ty.is_float() => 0,
            Self::Unary(Unary::Function(Abs | Floor | Ceil | Trunc | Round | RoundTiesEven), _)
            | Self::Binary(Binary::Function(BinaryFunction::Min | BinaryFunction::Max), ..) => 0,
            Self::Unary(Unary::Function(_), _) | Self::Binary(Binary::Function(_), ..) => {
                VALUES_PER_FUNCTION * ty.size() as usize / 4
            }
            Self::Unary(Unary::Sqrt, _) | Self::Binary(Binary::Div, ..) => VALUES_PER_QUOTIENT,
            _ => 0,
        }
    }
}

impl Value {
    /// Applies a function to an `F32` or an `F64`.
    pub fn function(self, function: UnaryFunction) -> Self {
        self.call(Operation::Unary(Unary::Function(function), self))
    }

    /// Applies a function to two `F32`s or two `F64`s.
    pub fn function_with(self, function: BinaryFunction, other: Self) -> Self {
        self.call(Operation::Binary(Binary::Function(function), self, self.like(other)))
    }

    fn call(self, function: Operation) -> Self {
        with_builder(|builder| {
            builder.shader.function_values += function.extra_values(self.ty) as u32
        });
        define(self.ty, function)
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
