//! Which function computes each operation of the IR.

use super::real::{Real, inlined};
use super::{arc, circular, exponential, hyperbolic, logarithm, power, roots};
use crate::ir::{BinaryFunction, UnaryFunction};

inlined! {
    /// `None` for the functions that are exact, which each space has its own instructions for.
    pub fn unary<R: Real>(function: UnaryFunction, x: R) -> Option<R> {
        use UnaryFunction::*;
        Some(match function {
            Abs | Floor | Ceil | Trunc | Round | RoundTiesEven => return None,
            Cbrt => roots::cbrt(x),
            Exp => exponential::exp(x),
            Exp2 => exponential::exp2(x),
            ExpM1 => exponential::exp_m1(x),
            Ln => logarithm::ln(x),
            Ln1p => logarithm::ln_1p(x),
            Log2 => logarithm::log2(x),
            Log10 => logarithm::log10(x),
            Sinh => hyperbolic::sinh(x),
            Cosh => hyperbolic::cosh(x),
            Tanh => hyperbolic::tanh(x),
            Asinh => hyperbolic::asinh(x),
            Acosh => hyperbolic::acosh(x),
            Atanh => hyperbolic::atanh(x),
            Sin => circular::sin_cos(x).0,
            Cos => circular::sin_cos(x).1,
            Tan => circular::tan(x),
            Asin => arc::asin(x),
            Acos => arc::acos(x),
            Atan => arc::atan(x),
        })
    }

    /// Like [`unary`].
    pub fn binary<R: Real>(function: BinaryFunction, a: R, b: R) -> Option<R> {
        Some(match function {
            BinaryFunction::Min | BinaryFunction::Max => return None,
            BinaryFunction::Hypot => roots::hypot(a, b),
            BinaryFunction::Powf => power::powf(a, b),
            BinaryFunction::Atan2 => arc::atan2(a, b),
        })
    }
}
