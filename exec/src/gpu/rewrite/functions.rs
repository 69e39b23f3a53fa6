//! Writes out the float functions, which a trace keeps as single operations.

use wakeline_kernel::arithmetic::{exponential, float, number, trigonometry};
use wakeline_kernel::ir::{BinaryFunction, UnaryFunction, Value};

pub fn unary(function: UnaryFunction, x: Value) -> Value {
    use UnaryFunction::*;
    match function {
        Abs => float::abs(x),
        Floor => float::floor(x),
        Ceil => float::ceil(x),
        Trunc => float::trunc(x),
        Round => float::round(x),
        RoundTiesEven => float::round_ties_even(x),
        Cbrt => exponential::cbrt(x),
        Exp => exponential::exp(x),
        Exp2 => exponential::exp2(x),
        ExpM1 => exponential::exp_m1(x),
        Ln => exponential::ln(x),
        Ln1p => exponential::ln_1p(x),
        Log2 => exponential::log2(x),
        Log10 => exponential::log10(x),
        Sinh => exponential::sinh(x),
        Cosh => exponential::cosh(x),
        Tanh => exponential::tanh(x),
        Asinh => exponential::asinh(x),
        Acosh => exponential::acosh(x),
        Atanh => exponential::atanh(x),
        Sin => trigonometry::sin_cos(x).0,
        Cos => trigonometry::sin_cos(x).1,
        Tan => trigonometry::tan(x),
        Asin => trigonometry::asin(x),
        Acos => trigonometry::acos(x),
        Atan => trigonometry::atan2(x, x.like(1)),
    }
}

pub fn binary(function: BinaryFunction, a: Value, b: Value) -> Value {
    match function {
        BinaryFunction::Min => number::min_by_comparing(a, b),
        BinaryFunction::Max => number::max_by_comparing(a, b),
        BinaryFunction::Hypot => float::hypot(a, b),
        BinaryFunction::Powf => exponential::powf(a, b),
        BinaryFunction::Atan2 => trigonometry::atan2(a, b),
    }
}
