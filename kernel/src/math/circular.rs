//! `sin`, `cos` and `tan`.

use super::angle::Angle;
use super::real::{Condition, Real, inlined};

inlined! {
    /// The sine and cosine of an angle up to a little above pi/4 in size.
    fn near_zero<R: Real>(r: R) -> [R; 2] {
        let z = r * r;
        let odd = z.series(
            [-0.1666665, 0.008331829, -0.00019471472],
            [
                -0.16666666666666627, 0.008333333333321105, -0.00019841269828735437,
                2.75573133115449e-06, -2.505069733279826e-08, 1.5893206501904688e-10,
            ],
        );
        let even = z.series(
            [-0.5, 0.041666634, -0.0013886796, 2.4376901e-05],
            [
                -0.5, 0.04166666666666658, -0.001388888888887097, 2.480158728752799e-05,
                -2.755731379158747e-07, 2.087564749492354e-09, -1.1355744351361663e-11,
            ],
        );
        [(r * z).rough_mul_add(odd, r), z.rough_mul_add(even, 1.0)]
    }

    /// A caller that needs only one of the two leaves the rest to the compiler to remove.
    pub fn sin_cos<R: Real>(x: R) -> (R, R) {
        let Angle { rest, rounded } = Angle::of(x.abs());
        let ([sin, cos], count) = (near_zero(rest), rounded.bits());
        let (is_odd, to_sign) = (R::is_odd(count), R::SIGN_BIT.ilog2() - 1);
        let sine = is_odd.select(cos, sin).negated_by((count << to_sign) ^ x.bits());
        let cosine = is_odd.select(sin, cos).negated_by((count + 1) << to_sign);
        (x.unless_flushed(sine), cosine)
    }

    pub fn tan<R: Real>(x: R) -> R {
        let Angle { rest, rounded } = Angle::of(x.abs());
        let ([sin, cos], is_odd) = (near_zero(rest), R::is_odd(rounded.bits()));
        let size = sin.abs();
        let ratio = is_odd.select(cos, size).over(is_odd.select(size, cos));
        let sign = (rounded.bits() << R::SIGN_BIT.ilog2()) ^ sin.bits() ^ x.bits();
        x.unless_flushed(ratio.negated_by(sign))
    }
}
