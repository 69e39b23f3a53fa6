//! Casts from floats to integers on the CPU. They give what `as` gives.
//!
//! On x86, LLVM compiles `as` to a conversion and two comparisons with a conditional move each,
//! and does not vectorise it. Clamping the float first takes 30% off the time of a histogram, and
//! makes a loop that then vectorises five times as fast.

use std::hint::cold_path;

/// Whether [`ClampedFrom`] is the faster. Without optimisation it never is.
pub(crate) const IS_FASTER: bool = cfg!(all(target_arch = "x86_64", not(debug_assertions)));

/// Another way to compute `x as Self`.
pub trait ClampedFrom<F> {
    /// The same as `x as Self`.
    fn clamped_from(x: F) -> Self;
}

/// Converts `$x` to `$I`, or gives `$least` if it is less. Where the result is the greatest float
/// that fits, `$at_top` takes over, which is so rare that it may be slow.
macro_rules! clamped {
    ($x:ident: $F:ident as $I:ident, $least:expr, |$top:ident| $at_top:expr) => {{
        // `MAX as $F` is exact, or rounds up to a power of two.
        const IS_EXACT: bool = $I::MAX as $F as i128 == $I::MAX as i128;
        const TOP: $F = if IS_EXACT { $I::MAX as $F } else { ($I::MAX as $F).next_down() };
        let number = if $least != 0.0 && $x.is_nan() { 0.0 } else { $x };
        let raised = if number > $least { number } else { $least };
        // SAFETY: a comparison with NaN is false, so the operand is a number from `$least` to `TOP`.
        let whole: $I = unsafe { (if raised < TOP { raised } else { TOP }).to_int_unchecked() };
        if !IS_EXACT && whole == TOP as $I {
            cold_path();
            let $top = TOP;
            $at_top
        } else {
            whole as _
        }
    }};
}

macro_rules! casts {
    ($F:ident: $($T:ident)*) => {$(
        impl ClampedFrom<$F> for $T {
            #[inline(always)]
            fn clamped_from(x: $F) -> Self {
                #[inline(always)]
                fn directly(x: $F) -> $T {
                    clamped!(x: $F as $T, $T::MIN as $F, |top| if x > top { $T::MAX } else { top as $T })
                }
                // Before AVX-512, only the signed conversion to 64 bits is one instruction.
                if const { $T::MIN == 0 && $T::BITS == 64 } {
                    clamped!(x: $F as i64, 0.0, |_top| directly(x))
                } else {
                    directly(x)
                }
            }
        }
    )*};
}
casts!(f32: i8 u8 i16 u16 i32 u32 i64 u64 isize usize);
casts!(f64: i8 u8 i16 u16 i32 u32 i64 u64 isize usize);

// These let `Number::cast` treat all targets alike.
impl ClampedFrom<f64> for f32 {
    #[inline(always)]
    fn clamped_from(x: f64) -> Self {
        x as f32
    }
}

impl ClampedFrom<f64> for f64 {
    #[inline(always)]
    fn clamped_from(x: f64) -> Self {
        x
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each power of two of either sign, with its neighbours and those of the integer below it.
    macro_rules! assert_agrees {
        ($F:ident as $($I:ident)*) => {
            let powers = (-2..70).map(|exponent| $F::powi(2.0, exponent));
            let special = [0.0, $F::NAN, $F::INFINITY, $F::MAX, $F::MIN_POSITIVE];
            let edges = powers.flat_map(|x| [x, x - 1.0, x - 0.5, x + 1.0, 1.3 * x]).chain(special);
            for x in edges.flat_map(|x| [x.next_down(), x, x.next_up()]).flat_map(|x| [x, -x]) {
                $(assert_eq!($I::clamped_from(x), x as $I, "{x:e} as {}", stringify!($I));)*
            }
        };
    }

    #[test]
    fn every_cast_gives_what_as_gives() {
        assert_agrees!(f32 as i8 u8 i16 u16 i32 u32 i64 u64 isize usize);
        assert_agrees!(f64 as i8 u8 i16 u16 i32 u32 i64 u64 isize usize);
    }
}
