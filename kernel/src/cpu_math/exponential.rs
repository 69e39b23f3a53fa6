//! Exponentials and hyperbolic functions.

use super::{CpuFloat, inlined, polynomial};
use crate::arithmetic::two_float::LN_2;

/// `$tail` has the coefficients of `(e^r - 1 - r) / r^2`, for `|r|` up to half of ln 2.
macro_rules! exponentials {
    ($module:ident, $T:ident, $tail:tt) => {
        mod $module {
            use std::$T::consts;

            use super::*;

            const FRACTION_BITS: u32 = $T::MANTISSA_DIGITS - 1;
            const BIAS: $T = ($T::MAX_EXP - 1) as $T;
            /// Adding this to a small number rounds it to a whole one, which is then in the sum's
            /// low bits with twice the exponent's bias.
            const ROUNDER: $T = (3_u64 << (FRACTION_BITS - 1)) as $T + 2.0 * BIAS;
            /// `2^LIMIT` overflows, and `2^-LIMIT` rounds to zero.
            const LIMIT: $T = BIAS + FRACTION_BITS as $T + 4.0;
            /// Beyond this, the smaller of `e^x` and 1 is lost when their difference is rounded.
            const LARGE: $T = (FRACTION_BITS + 3) as $T * consts::LN_2;
            /// The first part has so few digits that its product with any exponent is exact.
            const LN_2_PARTS: [f64; 2] = LN_2.split($T::MANTISSA_DIGITS - 11);

            /// The number `2^power * (1 + head + tail)`, where `rounded` is `ROUNDER + power`.
            #[derive(Clone, Copy)]
            struct Exponential {
                rounded: $T,
                head: $T,
                tail: $T,
            }

            inlined! {
                /// Unlike the standard `clamp`, this has no assertion. NaN stays NaN.
                fn clamp(x: $T, least: $T, greatest: $T) -> $T {
                    let x = if x < least { least } else { x };
                    if x > greatest { greatest } else { x }
                }

                /// `e^x`, for `|x|` up to `LIMIT * ln 2`.
                fn exponential(x: $T) -> Exponential {
                    let rounded = x * consts::LOG2_E + ROUNDER;
                    let power = rounded - ROUNDER;
                    let head = x - power * const { LN_2_PARTS[0] as $T };
                    let excess = power * const { LN_2_PARTS[1] as $T };
                    Exponential { rounded, head, tail: higher_terms(head - excess) - excess }
                }

                fn higher_terms(r: $T) -> $T {
                    r * r * polynomial!(r, $tail)
                }

                /// The value, divided by `2^halvings`. The power of two is applied in two halves,
                /// each a normal float, so that the product overflows and underflows as it should.
                fn halved(of: Exponential, halvings: $T) -> $T {
                    let bits = (of.rounded - halvings).to_bits();
                    let first = $T::from_bits(bits >> 1 << FRACTION_BITS);
                    let second = $T::from_bits((bits - (bits >> 1)) << FRACTION_BITS);
                    (1.0 + (of.head + of.tail)) * first * second
                }

                /// Half of the value less one, for a power from `2 - BIAS` to `BIAS + 1`. The whole
                /// of the greatest power of two would overflow.
                fn half_minus_one(of: Exponential) -> $T {
                    let bits = (of.rounded - const { BIAS + 1.0 }).to_bits();
                    let factor = $T::from_bits(bits << FRACTION_BITS);
                    ((factor - 0.5) + factor * of.head) + factor * of.tail
                }

                fn of_any(x: $T) -> Exponential {
                    exponential(clamp(x, const { -LIMIT * consts::LN_2 }, const { LIMIT * consts::LN_2 }))
                }

                /// `x` itself if `result` would round to it. This keeps subnormal numbers and the
                /// sign of zero.
                fn unless_tiny(x: $T, result: $T) -> $T {
                    if x.abs() < 1e-18 { x } else { result }
                }
            }

            impl CpuFloat<$T> {
                inlined! {
                    pub fn exp(self) -> $T {
                        halved(of_any(self.0), 0.0)
                    }

                    pub fn exp2(self) -> $T {
                        let x = clamp(self.0, -LIMIT, LIMIT);
                        let rounded = x + ROUNDER;
                        let head = (x - (rounded - ROUNDER)) * consts::LN_2;
                        halved(Exponential { rounded, head, tail: higher_terms(head) }, 0.0)
                    }

                    pub fn exp_m1(self) -> $T {
                        let x = clamp(self.0, -LARGE, const { (BIAS + 1.25) * consts::LN_2 });
                        unless_tiny(x, 2.0 * half_minus_one(exponential(x)))
                    }

                    pub fn sinh(self) -> $T {
                        let size = self.0.abs();
                        let growth = of_any(size);
                        let half = half_minus_one(growth);
                        let near_zero = half + half / (2.0 * half + 1.0);
                        let result = if size < LARGE { near_zero } else { halved(growth, 1.0) };
                        unless_tiny(size, result).copysign(self.0)
                    }

                    pub fn cosh(self) -> $T {
                        let half = halved(of_any(self.0.abs()), 1.0);
                        half + 0.25 / half
                    }

                    pub fn tanh(self) -> $T {
                        let size = self.0.abs();
                        let half = half_minus_one(exponential(clamp(2.0 * size, 0.0, 2.0 * LARGE)));
                        unless_tiny(size, half / (half + 1.0)).copysign(self.0)
                    }
                }
            }
        }
    };
}

exponentials!(single, f32, [0.49999997, 0.16666543, 0.0416672, 0.008366538, 0.0013882514]);
exponentials!(
    double,
    f64,
    [
        0.5000000000000006,
        0.16666666666666588,
        0.04166666666657657,
        0.008333333333389635,
        0.0013888888931630618,
        0.0001984126971890465,
        2.480150518907147e-5,
        2.7557407543230486e-6,
        2.7626073519184495e-7,
        2.5053807822481223e-8
    ]
);
