//! `powf`, as `e^(y ln x)`. The product can be in the hundreds, and its absolute error is the result's
//! relative one. So the logarithm is kept as the sum of two floats.

use super::constants::{LN_2, TWO_THIRDS};
use super::exponential::{Exponential, higher_terms, reduced};
use super::logarithm::Parts;
use super::real::{Condition, Real, inlined};

inlined! {
    /// The logarithm of the mantissa is `2 s + 2 s^3 / 3 + ..`, where `s` is `f / (f + 2)` for the
    /// excess `f`. Each name that ends in `_low` is the error of the one without that ending.
    fn precise_ln<R: Real>(Parts { power, excess: f }: Parts<R>) -> [R; 2] {
        let inverse = (f + 2.0).rough_recip();
        let s = f * inverse;
        let twice = s + s;
        let s_low = (-s).mul_add(f, f - twice) * inverse;
        let [z, z_low] = s.two_product(s);
        let [cube, cube_low] = z.two_product(s);

        let [factor, factor_low] = const { TWO_THIRDS.split::<R>(0) };
        let sum = cube.rough_mul_add(factor, twice);
        let higher = z.series(
            [0.40000153, 0.28547087, 0.23419765],
            [
                0.4000000000000227, 0.2857142857009134, 0.22222222521443377, 0.18181784229819925,
                0.15386763843239187, 0.13256661968181563, 0.13197811018086644,
            ],
        );
        let low = cube.mul_add(factor, twice - sum);
        let low = z_low.rough_mul_add(s, cube_low).rough_mul_add(factor, low);
        let low = z.polynomial([2.0; 3]).rough_mul_add(s_low, low);
        let low = z.rough_mul_add(higher, factor_low).rough_mul_add(cube, low);

        let [ln_2, ln_2_low] = const { LN_2.split::<R>(11) };
        let [total, total_low] = (power * ln_2).ordered_two_sum(sum);
        total.ordered_two_sum(power.rough_mul_add(ln_2_low, low + total_low))
    }

    pub fn powf<R: Real>(x: R, y: R) -> R {
        let [ln, ln_low] = precise_ln(Parts::of(x.with_bits(x.size_bits())));
        let [product, product_low] = y.two_product(ln);
        let [rounded, head, negated] = reduced(product);
        let low = y.rough_mul_add(ln_low, product_low);
        let excess = negated.rough_mul_add(const { LN_2.split::<R>(11)[1] }, low);
        let rest = head + excess;
        // Rounding the small terms first leaves whole results, such as 3^4, exact.
        let mantissa = (rest * rest).rough_mul_add(higher_terms(rest), rest) + 1.0;
        let it = Exponential { rounded, mantissa };
        let is_usual = x.is_positive_and_normal() & product.is_within(Exponential::<R>::USUAL);
        it.usual().or_rarely(is_usual, #[inline(always)] || {
            let size = it.general(0, product, Exponential::<R>::EXTREME);
            x.exactly(#[inline(always)] || with_special_cases(x, y, size))
        })
    }

    /// `size` is `|x|^y` if `x` is finite and not zero, and `|x|^y` is not `1^inf`.
    fn with_special_cases<R: Real>(x: R, y: R, size: R) -> R {
        let is_ordinary = x.is_finite() & !x.is_zero();
        let extreme = (x.is_zero() ^ y.is_sign_negative()).select(x.like(0.0), f64::INFINITY);
        let size = x.abs().equals(1.0).select(x.like(1.0), is_ordinary.select(size, extreme));

        let (is_whole, half) = (y.floor().equals(y), y * 0.5);
        let is_negated = x.is_sign_negative() & is_whole & !half.floor().equals(half);
        let signed = is_negated.select(-size, size);
        let is_undefined = !x.equals(x) | !y.equals(y) | x.is_sign_negative() & is_ordinary & !is_whole;
        let result = is_undefined.select(x.like(f64::NAN), signed);
        (y.is_zero() | x.equals(1.0)).select(x.like(1.0), result)
    }
}
