//! Logarithms.

use std::hint::cold_path;

use super::{CpuFloat, inlined, polynomial};
use crate::arithmetic::two_float::{LN_2, LOG2_E, LOG10_2, LOG10_E};

/// `$tail` has the coefficients of `(2 atanh(s) / s - 2) / s^2` in `s^2`, for `|s|` up to 0.172.
macro_rules! logarithms {
    ($module:ident, $T:ident, $Bits:ident, $tail:tt) => {
        mod $module {
            use std::$T::consts;

            use super::*;

            const FRACTION_BITS: u32 = $T::MANTISSA_DIGITS - 1;
            /// The float whose last bit is worth one.
            const WHOLE: $T = (1_u64 << FRACTION_BITS) as $T;
            /// The product of two floats with this many digits is exact.
            const HALF_DIGITS: u32 = $T::MANTISSA_DIGITS / 2;

            /// The number `power * ln 2 + head - tail`. The first two terms are exact.
            #[derive(Clone, Copy)]
            struct Logarithm {
                power: $T,
                head: $T,
                tail: $T,
            }

            inlined! {
                /// `ln x`, for a positive and finite `x`. It splits `x` into `2^power * (1 + head)`
                /// with a small `head`, and uses `ln(1 + head) = 2 atanh(head / (2 + head))`.
                fn logarithm(x: $T) -> Logarithm {
                    const LEAST: $Bits = consts::FRAC_1_SQRT_2.to_bits();
                    const OFFSET: $T = WHOLE + ($T::MAX_EXP - 1) as $T;
                    let (normal, offset) = if x < $T::MIN_POSITIVE {
                        cold_path();
                        (x * WHOLE, const { OFFSET + FRACTION_BITS as $T })
                    } else {
                        (x, OFFSET)
                    };
                    // This carries into the exponent if the mantissa is above the root of two.
                    let bits = normal.to_bits().wrapping_add(const { $T::to_bits(1.0) - LEAST });
                    let power = $T::from_bits(bits >> FRACTION_BITS | const { WHOLE.to_bits() }) - offset;
                    let head = $T::from_bits((bits & const { (1 << FRACTION_BITS) - 1 }) + LEAST) - 1.0;

                    let (s, half_square) = (head / (2.0 + head), 0.5 * head * head);
                    let z = s * s;
                    let tail = (half_square - s * half_square) - s * z * polynomial!(z, $tail);
                    Logarithm { power, head, tail }
                }

                /// The value, plus something small.
                fn natural(of: Logarithm, small: $T) -> $T {
                    const PARTS: [f64; 2] = LN_2.split(HALF_DIGITS);
                    let small = of.power * const { PARTS[1] as $T } + small;
                    of.power * const { PARTS[0] as $T } + (of.head - (of.tail - small))
                }

                /// The logarithm to another base, given those of 2 and of e. Each is in two parts,
                /// of which the first has `HALF_DIGITS`.
                fn to_base(x: $T, of_two: [f64; 2], of_e: [f64; 2]) -> $T {
                    let Logarithm { power, head, tail } = logarithm(x);
                    const UPPER: $Bits = $Bits::MAX << ($T::MANTISSA_DIGITS - HALF_DIGITS);
                    let upper = $T::from_bits(head.to_bits() & UPPER);
                    let (whole, part) = (power * of_two[0] as $T, upper * of_e[0] as $T);
                    let sum = whole + part;
                    let mut small = ((whole - sum) + part) + upper * of_e[1] as $T;
                    if of_two[1] != 0.0 {
                        small += power * of_two[1] as $T;
                    }
                    let lower = ((head - upper) - tail) * (of_e[0] + of_e[1]) as $T;
                    with_special_cases(x, sum + (small + lower))
                }

                /// `result` if `x` is positive and finite, and otherwise what any logarithm of `x` is.
                fn with_special_cases(x: $T, result: $T) -> $T {
                    if x > 0.0 && x < $T::INFINITY {
                        return result;
                    }
                    cold_path();
                    if x == 0.0 { $T::NEG_INFINITY } else if x > 0.0 { x } else { $T::NAN }
                }
            }

            impl CpuFloat<$T> {
                inlined! {
                    pub fn ln(self) -> $T {
                        with_special_cases(self.0, natural(logarithm(self.0), -0.0))
                    }

                    pub fn ln_1p(self) -> $T {
                        let (x, sum) = (self.0, 1.0 + self.0);
                        let lost = x - (sum - 1.0);
                        let result = with_special_cases(sum, natural(logarithm(sum), lost / sum));
                        if x == 0.0 { x } else { result }
                    }

                    pub fn log2(self) -> $T {
                        to_base(self.0, [1.0, 0.0], const { LOG2_E.split(HALF_DIGITS) })
                    }

                    pub fn log10(self) -> $T {
                        to_base(self.0, const { LOG10_2.split(HALF_DIGITS) }, const { LOG10_E.split(HALF_DIGITS) })
                    }

                    pub fn log(self, base: $T) -> $T {
                        self.ln() / Self(base).ln()
                    }
                }
            }
        }
    };
}

logarithms!(single, f32, u32, [0.66666776, 0.3997754, 0.29871854]);
logarithms!(
    double,
    f64,
    u64,
    [
        0.6666666666666734,
        0.3999999999941435,
        0.28571428742468075,
        0.2222219856427264,
        0.1818356482202997,
        0.15314037058154584,
        0.1479609249113389
    ]
);
