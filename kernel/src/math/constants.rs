//! Constants with more digits than an `f64` has.

use std::f64::consts;

use super::real::Real;

/// A real number as the nearest `f64`, and the error of that.
#[derive(Clone, Copy)]
pub struct PreciseConstant(f64, f64);

pub const LN_2: PreciseConstant = PreciseConstant(consts::LN_2, 2.319_046_813_846_299_6e-17);
pub const LOG2_E: PreciseConstant = PreciseConstant(consts::LOG2_E, 2.035_527_374_093_103_3e-17);
pub const LOG10_E: PreciseConstant = PreciseConstant(consts::LOG10_E, 1.098_319_650_216_765e-17);
pub const LOG10_2: PreciseConstant = PreciseConstant(consts::LOG10_2, -2.803_728_127_785_170_4e-18);
pub const TWO_THIRDS: PreciseConstant = PreciseConstant(2.0 / 3.0, 3.700_743_415_417_188e-17);

impl PreciseConstant {
    /// A leading part and the rest. As an `R`, the leading part ends in `spare` zero bits, so that
    /// its product with an integer of that many bits is exact.
    pub const fn split<R: Real>(self, spare: u32) -> [f64; 2] {
        let dropped = f64::MANTISSA_DIGITS - 1 - R::FRACTION_BITS + spare;
        let leading = f64::from_bits(self.0.to_bits() >> dropped << dropped);
        [leading, self.0 - leading + self.1]
    }
}

/// Three floats whose sum is pi/2. Each is the nearest to what the earlier ones leave.
pub const fn half_pi<R: Real>() -> [f64; 3] {
    match R::IS_SINGLE {
        true => {
            [consts::FRAC_PI_2 as f32 as f64, -4.371_138_828_673_793e-8, -1.715_124_510_005_882e-15]
        }
        false => [consts::FRAC_PI_2, 6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33],
    }
}

/// The binary digits of 2/pi: a word for the whole part, then enough for the largest `f64`.
pub const TWO_OVER_PI: [u64; 20] = [
    0x0000_0000_0000_0000,
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_6bab,
];
