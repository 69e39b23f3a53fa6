//! The functions on the values of a shader, for one device.

use std::f64::consts;
use std::ops::*;

use super::real::{Condition, Operand, Real};
use super::{circular, functions, hyperbolic};
use crate::arithmetic::bits::unsigned;
use crate::arithmetic::float;
use crate::ir::{self, Array, BinaryFunction, Instruction, Operand as _, Precision, Type, Unary};
use crate::ir::{UnaryFunction, Value};

/// What the functions need to know of a device, for the type that they work on.
#[derive(Debug, Clone, Copy)]
pub struct Device {
    /// Its multiply-add rounds once.
    pub fuses: bool,
    /// Subnormal arguments and results must be right.
    pub keeps_subnormals: bool,
    /// That takes software, since its own instructions flush them.
    pub emulates_subnormals: bool,
    /// Its `exp2` is within about two units in the last place.
    pub has_accurate_exp2: bool,
    /// Whether the function is called by `fast_math` code.
    pub is_fast: bool,
}

/// Runs `$body` with `$wrap` as the function that makes a [`Real`] of a value.
macro_rules! for_type_of {
    ($x:expr, $device:expr, |$wrap:ident| $body:expr) => {
        ir::approximately(|| match $x.ty() {
            Type::F32 => {
                let $wrap = |value| GpuFloat::<true>(value, $device);
                $body
            }
            _ => {
                let $wrap = |value| GpuFloat::<false>(value, $device);
                $body
            }
        })
    };
}

/// Records the code of a function, or returns `None` if it is one of the exact ones.
pub fn unary(function: UnaryFunction, x: Value, device: Device) -> Option<Value> {
    let fast =
        (device.is_fast && x.ty() == Type::F32).then(|| by_instructions(function, x, device));
    fast.flatten()
        .or_else(|| for_type_of!(x, device, |wrap| Some(functions::unary(function, wrap(x))?.0)))
}

/// Like [`unary`].
pub fn binary(function: BinaryFunction, a: Value, b: Value, device: Device) -> Option<Value> {
    let general = || match function {
        BinaryFunction::Powf if device.is_fast && a.ty() == Type::F32 => {
            Some(apply(Instruction::Exp2, b * apply(Instruction::Log2, a)))
        }
        _ => for_type_of!(a, device, |wrap| Some(functions::binary(function, wrap(a), wrap(b))?.0)),
    };
    match function {
        // A square has the same bits whether or not the shader knows the exponent.
        BinaryFunction::Powf if b == a.like(2) => Some(a * a),
        BinaryFunction::Powf => Some(b.equals(2).select(a * a, general()?)),
        _ => general(),
    }
}

/// Records the sine and the cosine together, which costs little more than one of them.
pub fn sin_cos(x: Value, device: Device) -> [Value; 2] {
    if device.is_fast && x.ty() == Type::F32 {
        return [Instruction::Sin, Instruction::Cos].map(|it| apply(it, x));
    }
    for_type_of!(x, device, |wrap| <[_; 2]>::from(circular::sin_cos(wrap(x))).map(|it| it.0))
}

fn apply(instruction: Instruction, x: Value) -> Value {
    x.unary(Unary::Instruction(instruction))
}

/// A function of an `f32` under `fast_math`, if the device's own instructions serve.
fn by_instructions(function: UnaryFunction, x: Value, device: Device) -> Option<Value> {
    use Instruction::{Cos, Exp2, Log2, Sin};
    Some(match function {
        UnaryFunction::Exp => apply(Exp2, x * consts::LOG2_E),
        UnaryFunction::Exp2 => apply(Exp2, x),
        UnaryFunction::Ln => apply(Log2, x) * consts::LN_2,
        UnaryFunction::Log2 => apply(Log2, x),
        UnaryFunction::Log10 => apply(Log2, x) * consts::LOG10_2,
        UnaryFunction::Cbrt => {
            float::copysign(apply(Exp2, apply(Log2, apply(Instruction::Abs, x)) * (1.0 / 3.0)), x)
        }
        UnaryFunction::Tan => apply(Sin, x) / apply(Cos, x),
        UnaryFunction::Tanh => {
            hyperbolic::tanh_from(GpuFloat::<true>(apply(Exp2, x * (2.0 * consts::LOG2_E)), device))
                .0
        }
        _ => return None,
    })
}

#[derive(Clone, Copy)]
struct GpuFloat<const IS_SINGLE: bool>(Value, Device);

macro_rules! operators {
    ($($Trait:ident $method:ident,)*) => {$(
        impl<const S: bool, O: Operand<Self>> $Trait<O> for GpuFloat<S> {
            type Output = Self;

            fn $method(self, other: O) -> Self {
                self.with(self.0.$method(other.beside(self).0))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div,);

impl<const S: bool> Neg for GpuFloat<S> {
    type Output = Self;

    fn neg(self) -> Self {
        self.with(-self.0)
    }
}

impl<const S: bool> Condition<GpuFloat<S>> for Value {
    fn select(self, then: GpuFloat<S>, otherwise: impl Operand<GpuFloat<S>>) -> GpuFloat<S> {
        then.with(Value::select(self, then.0, otherwise.beside(then).0))
    }
}

impl<const S: bool> GpuFloat<S> {
    fn with(self, value: Value) -> Self {
        Self(value, self.1)
    }

    /// Two floats of half as many digits whose sum is this one. Their products are exact if one of
    /// the factors was split with `rounds`, which can overflow.
    fn halves(self, rounds: bool) -> [Self; 2] {
        let dropped = Self::FRACTION_BITS / 2 + 1;
        let bits = self.bits() + (u64::from(rounds) << (dropped - 1));
        let upper = self.with_bits(bits & (u64::MAX << dropped));
        [upper, self - upper]
    }

    /// The reciprocal of a positive number to 19 bits or more, from the instruction for `f32`s.
    fn estimated_recip(self) -> Self {
        let recip = |x: Value| x.like(1) / x;
        self.with(if S {
            recip(self.0)
        } else {
            float::widen_roughly(recip(float::narrow_roughly(self.0)))
        })
    }

    /// A device has a quick instruction for the extremes of `f32`s only.
    fn limited(
        self,
        extreme: BinaryFunction,
        limit: f64,
        is_kept: fn(Value, f64) -> Value,
    ) -> Self {
        self.with(match S {
            true => self.0.function_with(extreme, self.0.like(limit)),
            false => is_kept(self.0, limit).select(self.0, limit),
        })
    }
}

impl<const S: bool> Real for GpuFloat<S> {
    type Bits = Value;
    type Bool = Value;

    const IS_SINGLE: bool = S;
    const PREFERS_SHORT_CHAINS: bool = false;
    const TRUSTS_ANGLES: bool = false;

    fn like(self, number: f64) -> Self {
        self.with(self.0.like(number))
    }

    fn bits(self) -> Value {
        unsigned(self.0)
    }

    fn with_bits(self, bits: Value) -> Self {
        self.with(bits.bitcast(self.0.ty()))
    }

    fn abs(self) -> Self {
        self.with(self.exactly(|| self.0.function(UnaryFunction::Abs)))
    }

    fn floor(self) -> Self {
        self.with(self.0.unary(Unary::Floor))
    }

    fn sqrt(self) -> Self {
        self.with(self.0.unary(Unary::Sqrt))
    }

    fn at_most(self, limit: f64) -> Self {
        self.limited(BinaryFunction::Min, limit, Value::lt)
    }

    fn at_least(self, limit: f64) -> Self {
        self.limited(BinaryFunction::Max, limit, Value::gt)
    }

    /// Without a fused instruction, Dekker's method finds the error of the product.
    fn mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self {
        if self.1.fuses {
            return self.rough_mul_add(factor, term);
        }
        let (factor, term) = (factor.beside(self), term.beside(self));
        let ([a, a_low], [b, b_low]) = (self.halves(false), factor.halves(true));
        let product = self * factor;
        let error = (((a * b - product) + a_low * b) + a * b_low) + a_low * b_low;
        let [sum, sum_low] = product.two_sum(term);
        sum + (sum_low + error)
    }

    fn rough_mul_add(self, factor: impl Operand<Self>, term: impl Operand<Self>) -> Self {
        self.with(self.0.native_mul_add(factor.beside(self).0, term.beside(self).0))
    }

    fn over(self, divisor: Self) -> Self {
        if !self.1.fuses || S && self.1.is_fast {
            return self.exactly(|| self / divisor);
        }
        let mut inverse = divisor.estimated_recip();
        if !S {
            inverse = (-divisor).mul_add(inverse, 1.0).mul_add(inverse, inverse);
        }
        let quotient = self * inverse;
        (-divisor).mul_add(quotient, self).mul_add(inverse, quotient)
    }

    fn rough_recip(self) -> Self {
        if !self.1.fuses || S && self.1.is_fast {
            return self.like(1.0).over(self);
        }
        let inverse = self.estimated_recip();
        let error = (-self).mul_add(inverse, 1.0);
        if S { error } else { error.mul_add(error, error) }.mul_add(inverse, inverse)
    }

    fn lt(self, other: impl Operand<Self>) -> Value {
        self.0.lt(other.beside(self).0)
    }

    fn equals(self, other: impl Operand<Self>) -> Value {
        self.0.equals(other.beside(self).0)
    }

    fn is_within(self, limit: f64) -> Value {
        float::coarse_size(self.0).lt(float::coarse_size(self.0.like(limit)))
    }

    fn bits_are_below(bits: Value, limit: u64) -> Value {
        match !S && limit.trailing_zeros() >= 32 {
            true => (bits >> 32).convert(Type::U32).lt(limit >> 32),
            false => bits.lt(limit),
        }
    }

    fn is_odd(bits: Value) -> Value {
        (bits.convert(Type::U32) << 31).differs(0)
    }

    fn look_up<const N: usize>(self, table: &'static [[f64; N]], index: Value) -> [Self; N] {
        let ty = self.0.ty();
        let bits = table.as_flattened().iter().filter_map(|number| number.typed(ty).known_bits());
        let array = Array::constant(ty, bits.collect());
        let first = (index.convert(Type::U32) & (table.len() - 1)) * N;
        std::array::from_fn(|column| self.with(array.get(first + column)))
    }

    fn exactly<T>(self, compute: impl FnOnce() -> T) -> T {
        let precision = if self.1.is_fast { Precision::Approximate } else { Precision::Exact };
        ir::with_precision(precision, compute)
    }

    fn keeps_subnormals(self) -> bool {
        self.1.keeps_subnormals
    }

    fn emulates_subnormals(self) -> bool {
        self.1.emulates_subnormals
    }

    fn instruction(self, instruction: Instruction) -> Option<Self> {
        S.then(|| self.with(apply(instruction, self.0)))
    }

    fn accurate_exp2(self) -> Option<Self> {
        let is_usable = self.1.has_accurate_exp2 && !self.1.keeps_subnormals;
        is_usable.then(|| self.instruction(Instruction::Exp2))?
    }

    fn unless_rare<const N: usize>(
        is_usual: Value,
        usual: [Self; N],
        rare: impl FnOnce() -> [Self; N],
    ) -> [Self; N] {
        let results = ir::unless_rare(is_usual, usual.map(|it| it.0), || rare().map(|it| it.0));
        results.map(|result| usual[0].with(result))
    }
}
