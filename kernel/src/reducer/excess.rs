//! Computes the [excess](crate::checked) of sums and products, which tells whether an integer
//! result fits its type in whatever order it was joined.

use std::marker::PhantomData;

use wakeline_macros::device;

use crate::number::Number;

/// The excess of a product whose magnitude fits in the type's bits, but whose wrapped value has the
/// wrong sign.
const WRONG_SIGN: u32 = 1;
/// The excess of a product so large that only a factor of zero could make it fit again.
const TOO_LARGE: u32 = 2;

/// Each function takes two pairs of a wrapped value and its excess, and returns the excess of their
/// join.
pub(super) struct Excess<T>(PhantomData<T>);

#[device]
impl<T: Number> Excess<T> {
    /// How many times the sum has wrapped past the maximum, minus how many times past the minimum.
    ///
    /// In a subword type that count could itself wrap to zero. So there it sticks at
    /// [`LOST`](Self::LOST) once it leaves the type's range.
    pub fn of_sum((a, a_wraps): (T, T), (b, b_wraps): (T, T)) -> T {
        let sum: T = a.cast::<u64>().wrapping_add(b.cast()).cast();
        let wraps = i64::from((b > T::ZERO) & (sum < a)) - i64::from((b < T::ZERO) & (sum > a));
        let count = a_wraps.cast::<i64>().wrapping_add(b_wraps.cast()).wrapping_add(wraps);
        let kept: T = count.cast();
        let is_lost =
            (a_wraps == Self::LOST) | (b_wraps == Self::LOST) | (count != kept.cast::<i64>());
        if Self::IS_SUBWORD && is_lost { Self::LOST } else { kept }
    }

    const IS_SUBWORD: bool = T::TYPE.is_subword();
    const LOST: T = T::GREATEST;

    pub fn of_product(a: (T, T), b: (T, T)) -> T {
        let (a_magnitude, a_is_negative) = Self::magnitude_and_sign(a);
        let (b_magnitude, b_is_negative) = Self::magnitude_and_sign(b);
        let (magnitude, has_wrapped) = a_magnitude.overflowing_mul(b_magnitude);
        let (a_is_large, b_is_large) = (a.1 == TOO_LARGE.cast(), b.1 == TOO_LARGE.cast());
        let product: T = a.0.cast::<u64>().wrapping_mul(b.0.cast()).cast();
        if (a_magnitude == 0) & !a_is_large | (b_magnitude == 0) & !b_is_large {
            T::ZERO
        } else if a_is_large | b_is_large | has_wrapped | (magnitude > Self::MASK) {
            TOO_LARGE.cast()
        } else if (product < T::ZERO) != (a_is_negative != b_is_negative) {
            WRONG_SIGN.cast()
        } else {
            T::ZERO
        }
    }

    const MASK: u64 = u64::MAX >> (64 - 8 * size_of::<T>());

    fn magnitude_and_sign((product, excess): (T, T)) -> (u64, bool) {
        let is_negative = (product < T::ZERO) != (excess == WRONG_SIGN.cast());
        let bits: u64 = product.cast();
        (if is_negative { bits.wrapping_neg() } else { bits } & Self::MASK, is_negative)
    }
}
