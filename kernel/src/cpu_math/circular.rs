//! The sine, cosine and tangent of an `f32`, computed in `f64`.
//!
//! Those of an `f64` stay with the C library. Reducing a huge `f64` angle takes far longer than the
//! rest, and a vectorised loop would have to do it for every angle.

use std::hint::cold_path;

use super::{CpuFloat, inlined, polynomial};
use crate::arithmetic::trigonometry::TWO_OVER_PI;

/// Adding this to a number below 2^51 rounds it to a whole one, which is then in the sum's low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// The part of 1/pi that is in `count` binary digits, of which the first is worth `2^-first`.
const fn digits(first: u32, count: u32) -> f64 {
    let (mut sum, mut place) = (0.0, first + count);
    while place > first {
        place -= 1;
        let position = place + 62;
        let digit = TWO_OVER_PI[position as usize / 64] >> (63 - position % 64) & 1;
        sum += digit as f64 * f64::from_bits((1023 - place as u64) << 52);
    }
    sum
}

/// 1/pi in three parts, for angles from `2^exponent` up to 2^21 times that. It lacks the leading
/// digits that would only add whole turns. The product of an `f32` with either of the first two
/// parts is exact.
const fn inverse_pi(exponent: u32) -> [f64; 3] {
    let first = exponent - (f32::MANTISSA_DIGITS - 1);
    [digits(first, 29), digits(first + 29, 29), digits(first + 58, 53)]
}

/// An angle in half turns, as three terms. Whole turns may be left out.
#[derive(Clone, Copy)]
struct HalfTurns(f64, f64, f64);

inlined! {
    /// Payne and Hanek's reduction. It chooses the digits by comparisons, since a vector of loads
    /// from a table is slower.
    fn half_turns(angle: f32) -> HalfTurns {
        macro_rules! by_size {
            ($size:ident: $exponent:literal) => { const { inverse_pi($exponent) } };
            ($size:ident: $exponent:literal $next:literal $($rest:literal)*) => {
                if $size < const { (1_u128 << $next) as f64 } {
                    const { inverse_pi($exponent) }
                } else {
                    cold_path();
                    by_size!($size: $next $($rest)*)
                }
            };
        }
        let angle = angle as f64;
        let size = angle.abs();
        // The first choice lacks no digits, so it serves all smaller angles too.
        let [high, middle, low] = by_size!(size: 24 45 66 87 108);
        HalfTurns(angle * high, angle * middle, angle * low)
    }

    /// The sine of `angle + shift` half turns.
    fn sine(HalfTurns(high, middle, low): HalfTurns, shift: f64) -> f64 {
        let rounded = (high + middle + shift) + ROUNDER;
        // The terms cancel from the largest down, so that no digit of a small rest is lost.
        let rest = ((high - ((rounded - ROUNDER) - shift)) + middle) + low;
        let z = rest * rest;
        // This is `sin(pi * rest) / rest`, for `|rest|` up to 0.51.
        let ratio = polynomial!(
            z,
            [3.141592633083058, -5.167709137716268, 2.55005759455152, -0.5981570174956938, 0.07737568441796858]
        );
        f64::from_bits(rest.to_bits() ^ rounded.to_bits() << 63) * ratio
    }
}

impl CpuFloat<f32> {
    inlined! {
        pub fn sin(self) -> f32 {
            sine(half_turns(self.0), 0.0) as f32
        }

        pub fn cos(self) -> f32 {
            sine(half_turns(self.0), 0.5) as f32
        }

        pub fn sin_cos(self) -> (f32, f32) {
            let angle = half_turns(self.0);
            (sine(angle, 0.0) as f32, sine(angle, 0.5) as f32)
        }

        pub fn tan(self) -> f32 {
            let angle = half_turns(self.0);
            (sine(angle, 0.0) / sine(angle, 0.5)) as f32
        }
    }
}
