//! Double-word arithmetic: a number kept as the unevaluated sum of two floats, which has about
//! twice the precision of one.
//!
//! These operations may lose a subnormal part, so their callers handle tiny arguments and results
//! separately.

use std::f64::consts;
use std::ops;

use super::bits::unsigned;
use super::float::fraction_bits;
use crate::ir::{self, Operand, Type, Value};

/// A real number as the nearest `f64`, and the error of that.
#[derive(Clone, Copy)]
pub struct PreciseConstant(f64, f64);

pub const LN_2: PreciseConstant = PreciseConstant(consts::LN_2, 2.319_046_813_846_299_6e-17);
pub const LOG2_E: PreciseConstant = PreciseConstant(consts::LOG2_E, 2.035_527_374_093_103_3e-17);
pub const LOG10_E: PreciseConstant = PreciseConstant(consts::LOG10_E, 1.098_319_650_216_765e-17);
pub const LOG10_2: PreciseConstant = PreciseConstant(consts::LOG10_2, -2.803_728_127_785_170_4e-18);
pub const HALF_PI: PreciseConstant = PreciseConstant(consts::FRAC_PI_2, 6.123_233_995_736_766e-17);
pub const TWO_THIRDS: PreciseConstant = PreciseConstant(2.0 / 3.0, 3.700_743_415_417_188e-17);

impl PreciseConstant {
    /// The leading `digits` binary digits, and the rest.
    pub const fn split(self, digits: u32) -> [f64; 2] {
        let leading =
            f64::from_bits(self.0.to_bits() & u64::MAX << (f64::MANTISSA_DIGITS - digits));
        [leading, self.0 - leading + self.1]
    }

    /// `N` floats that sum to this. All but the last end in `spare` zero bits, so that their
    /// products with integers of that many bits are exact.
    pub fn parts<const N: usize>(self, ty: Type, spare: u32) -> [Value; N] {
        let Self(mut high, mut low) = self;
        let dropped = fraction_bits(Type::F64) - fraction_bits(ty) + spare;
        std::array::from_fn(|k| {
            if k + 1 == N {
                return (high + low).typed(ty);
            }
            let part = f64::from_bits(high.to_bits() >> dropped << dropped);
            let rest = high - part;
            (high, low) = (rest + low, low - ((rest + low) - rest));
            part.typed(ty)
        })
    }

    pub fn two_float(self, ty: Type) -> TwoFloat {
        let [high, low] = self.parts(ty, 0);
        TwoFloat { high, low }
    }
}

/// The number `high + low`, where `low` is much the smaller.
#[derive(Clone, Copy)]
pub struct TwoFloat {
    pub high: Value,
    pub low: Value,
}

impl TwoFloat {
    pub fn of(x: Value) -> Self {
        Self { high: x, low: x.like(0) }
    }

    /// `a + b`, exactly.
    pub fn sum(a: Value, b: Value) -> Self {
        ir::approximately(|| {
            let high = a + b;
            let from_b = high - a;
            Self { high, low: (a - (high - from_b)) + (b - from_b) }
        })
    }

    /// `a * b`, almost exactly, without needing a fused multiply-add.
    pub fn product(a: Value, b: Value) -> Self {
        let halves = |x: Value| {
            let upper = (unsigned(x) & u64::MAX << (fraction_bits(x.ty()) / 2 + 1)).bitcast(x.ty());
            (upper, x - upper)
        };
        ir::approximately(|| {
            let (high, (a_upper, a_lower), (b_upper, b_lower)) = (a * b, halves(a), halves(b));
            let low = a_upper * b_upper - high + a_upper * b_lower + a_lower * b_upper;
            Self { high, low: low + a_lower * b_lower }
        })
    }

    /// Adds something small, and leaves `high` as the nearest float to the whole.
    pub fn plus_small(self, small: Value) -> Self {
        ir::approximately(|| {
            let low = self.low + small;
            let high = self.high + low;
            Self { high, low: low - (high - self.high) }
        })
    }

    pub fn rounded(self) -> Value {
        self.high + self.low
    }
}

impl ops::Add for TwoFloat {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        ir::approximately(|| Self::sum(self.high, other.high).plus_small(self.low + other.low))
    }
}

impl ops::Mul for TwoFloat {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let crossed = ir::approximately(|| self.high * other.low + self.low * other.high);
        Self::product(self.high, other.high).plus_small(crossed)
    }
}
