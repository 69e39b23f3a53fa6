//! `asin`, `acos`, `atan` and `atan2`.

use std::f64::consts::{FRAC_PI_2, PI};

use super::real::{Condition, Real, inlined};

inlined! {
    /// The arctangent of a number from 0 to 1.
    fn atan_to_one<R: Real>(t: R) -> R {
        let z = t * t;
        let terms = z.series(
            [
                -0.33333153, 0.19993769, -0.14211023, 0.1066588, -0.075519525, 0.04320879,
                -0.016366042, 0.0029202201,
            ],
            [
                -0.3333333333333186, 0.19999999999755289, -0.14285714271349456,
                0.11111110679139306, -0.09090901241495047, 0.07692212992460545,
                -0.06665860797929826, 0.05877309973818823, -0.05239241279860283,
                0.0467397312009854, -0.040926892395543764, 0.03406866058173489,
                -0.025827881107110387, 0.016979086867871106, -0.009185318898806487,
                0.0038563713397106974, -0.0011642127968904126, 0.00022305300010327112,
                -2.0261606680926766e-05,
            ],
        );
        t.unless_flushed((z * terms).rough_mul_add(t, t))
    }

    pub fn atan<R: Real>(x: R) -> R {
        let size = x.with_bits(x.size_bits());
        let is_steep = x.like(1.0).lt(size);
        let angle = atan_to_one(is_steep.select(size.at_most(1e18).rough_recip(), size));
        is_steep.select(x.like(FRAC_PI_2) - angle, angle).negated_by(x.bits())
    }

    pub fn atan2<R: Real>(y: R, x: R) -> R {
        let (rise, run) = (y.with_bits(y.size_bits()), x.with_bits(x.size_bits()));
        // Unlike a comparison of floats, this is right for subnormal numbers on every device.
        let is_steep = !R::bits_are_below(run.bits() - rise.bits(), R::SIGN_BIT);
        let (smaller, larger) = (is_steep.select(run, rise), is_steep.select(rise, run));
        let usual = [smaller, larger];
        let [dividend, divisor] =
            R::unless_rare(larger.is_positive_and_normal(), usual, #[inline(always)] || same_slope(usual));
        let slope = x.exactly(#[inline(always)] || dividend / divisor);

        let (angle, is_left) = (atan_to_one(slope), x.is_sign_negative());
        let turned = is_steep.select(x.like(FRAC_PI_2), PI) + (is_steep ^ is_left).select(-angle, angle);
        (is_steep | is_left).select(turned, angle).negated_by(y.bits())
    }

    /// Two numbers whose quotient is that of the sizes, but 0 for two zeros and 1 for two
    /// infinities. The larger is below normal, infinite or NaN.
    fn same_slope<R: Real>([smaller, larger]: [R; 2]) -> [R; 2] {
        let are_tiny = larger.is_below_normal();
        let dividend = are_tiny.select(smaller.lifted(), smaller.is_finite().select(smaller.like(0.0), 1.0));
        let divisor = are_tiny.select(larger.lifted().at_least(1e-30), larger.at_most(1.0));
        [larger.equals(larger).select(dividend, larger), divisor]
    }

    /// Whether `|x|` is above a half, and then `acos |x| / 2`, or otherwise `asin |x|`.
    fn small_arc<R: Real>(x: R) -> (R::Bool, R) {
        let size = x.abs();
        let (is_large, half_gap) = (x.like(0.5).lt(size), size.rough_mul_add(-0.5, 0.5));
        let z = is_large.select(half_gap, x * x);
        let sine = is_large.select(x.exactly(#[inline(always)] || half_gap.sqrt()), size);
        let terms = z.series(
            [0.16666754, 0.07495252, 0.045476045, 0.02415205, 0.042211916],
            [
                0.16666666666665383, 0.07500000000342945, 0.04464285682354364,
                0.030381959329270295, 0.022371753562047486, 0.017359770621240906,
                0.013884602482407665, 0.012173257369132233, 0.006510931670812612,
                0.019573731512383317, -0.01629385455370874, 0.03195884904756004,
            ],
        );
        (is_large, (z * terms).rough_mul_add(sine, sine))
    }

    pub fn asin<R: Real>(x: R) -> R {
        let (is_large, angle) = small_arc(x);
        x.unless_flushed(is_large.select(angle.rough_mul_add(-2.0, FRAC_PI_2), angle).negated_by(x.bits()))
    }

    pub fn acos<R: Real>(x: R) -> R {
        let (is_large, angle) = small_arc(x);
        let signed = angle.negated_by(x.bits());
        let outer = signed.rough_mul_add(2.0, x.lt(0.0).select(x.like(PI), 0.0));
        is_large.select(outer, x.like(FRAC_PI_2) - signed)
    }
}
