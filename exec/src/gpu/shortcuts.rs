//! The part of the [probe](super::probe) that finds which short forms of float operations are right
//! on a device.

use std::iter;

use wakeline_kernel::arithmetic::float::fraction_bits;
use wakeline_kernel::ir::{BinaryFunction, Instruction, Type, Unary, Value};
use wakeline_kernel::{Float, Number};

use super::limits::Shortcuts;
use super::rewrite::refined;

const SIMPLE: usize = 7;
pub(super) const RESULTS: usize = SIMPLE + 5;

/// The fractions of all the `f32`s whose reciprocals lie within 2^-43 of a tie, relative to their
/// size. One step of Newton's method on any estimate that Vulkan allows rounds all others right.
const HARD_DIVISORS: [u32; 64] = [
    0x00f686, 0x0164b0, 0x05018f, 0x06908f, 0x069913, 0x07cc45, 0x09bcb0, 0x0ae8f1, 0x0c1284,
    0x0efa43, 0x109909, 0x10ce81, 0x12abab, 0x14f105, 0x16dbcf, 0x186799, 0x19791b, 0x1beaaf,
    0x2013d1, 0x20ddd1, 0x224cf7, 0x26449f, 0x276b84, 0x2aaaac, 0x2b27b2, 0x2b8be1, 0x2d1367,
    0x2d1c3e, 0x2d8f69, 0x2e4f88, 0x317931, 0x31f990, 0x384a93, 0x4100c1, 0x423dc3, 0x466730,
    0x4698d0, 0x4cccd0, 0x4f7d05, 0x4fba38, 0x50ac19, 0x50dd0d, 0x525d25, 0x543d43, 0x5c23dd,
    0x5e86a9, 0x5e9bd0, 0x605475, 0x61368b, 0x625473, 0x6401c8, 0x658fd0, 0x6c7ec7, 0x6e4bc5,
    0x700ff1, 0x702a3b, 0x70ff0f, 0x7c3237, 0x7c62e2, 0x7e01ff, 0x7f44fe, 0x7ffffb, 0x7ffffd,
    0x7fffff,
];

/// Operands that a refined estimate gets wrong if it gets any wrong.
pub(super) fn hard_cases<T: Float>() -> impl Iterator<Item = T> {
    let divisors = HARD_DIVISORS.map(|fraction| f32::from_bits(1_f32.to_bits() | fraction).cast());
    // A tie is an odd number `m` with one bit more than a mantissa. A root is near it if `m^2` ends
    // in many zeros but for a small `k`. Hensel's lemma finds such an `m` one bit at a time.
    let digits = fraction_bits(T::TYPE) + 1;
    let ties = (-255..256_i128).step_by(8).flat_map(move |k| {
        let lift = |m: i128, bit: u32| m + (((m * m - k) >> bit & 1) << (bit - 1));
        let root = (3..digits + 2).fold(1, lift);
        [root, -root].map(|m| m & ((1 << digits) - 1) | 1 << digits)
    });
    divisors.into_iter().chain(ties.map(|m| ((m * m) as f64).cast()))
}

/// What the device computes from `[a, b, c]`.
pub(super) fn results([a, b, c]: [Value; 3]) -> [Value; RESULTS] {
    let apply = |instruction, x: Value| x.unary(Unary::Instruction(instruction));
    let mut results = [a; RESULTS];
    results[..SIMPLE].copy_from_slice(&[
        apply(Instruction::Abs, a),
        a.unary(Unary::Floor),
        apply(Instruction::Ceil, a),
        apply(Instruction::Trunc, c),
        apply(Instruction::RoundEven, c),
        a.function_with(BinaryFunction::Min, b),
        a.function_with(BinaryFunction::Max, b),
    ]);
    if a.ty() == Type::F32 {
        results[SIMPLE..].copy_from_slice(&[
            refined::root_32(a),
            refined::reciprocal(a)[1],
            apply(Instruction::Exp2, a),
            apply(Instruction::Exp2, c),
            apply(Instruction::Exp2, c * 0.0625),
        ]);
    } else {
        let (root, is_right) = refined::root_64(a);
        results[SIMPLE] = is_right.select(root, a.unary(Unary::Sqrt));
    }
    results
}

/// The operands of a case, and its [`results`].
pub(super) type Case<T> = ([T; 3], [T; RESULTS]);

pub(super) fn judge(
    narrow: &[Case<f32>],
    wide: &[Case<f64>],
    keeps_subnormals: [bool; 2],
) -> Shortcuts {
    let all = |holds: fn(f32, f32, &[f32]) -> bool| {
        narrow.iter().all(|([a, _, c], found)| holds(*a, *c, &found[SIMPLE..]))
    };
    Shortcuts {
        simple_32: simple_ones_are_right(narrow, keeps_subnormals[0]),
        simple_64: simple_ones_are_right(wide, keeps_subnormals[1]),
        quotients: all(|a, _, found| {
            !a.is_normal() || !a.recip().is_normal() || found[1] == a.recip()
        }),
        roots_32: roots_are_right(narrow),
        roots_64: roots_are_right(wide),
        exp2: all(|a, c, found| {
            iter::zip([a, c, c * 0.0625], &found[2..]).all(|(x, &y)| is_near_exp2(x, y))
        }),
    }
}

fn roots_are_right<T: Float>(cases: &[Case<T>]) -> bool {
    cases.iter().all(|([a, ..], found)| a.is_subnormal() || is_same(found[SIMPLE], a.sqrt()))
}

fn is_same<T: Float>(a: T, b: T) -> bool {
    a.total_cmp(&b).is_eq() || a.is_nan() && b.is_nan()
}

fn simple_ones_are_right<T: Float>(cases: &[Case<T>], keeps_subnormals: bool) -> bool {
    let is_tried = |it: &&Case<T>| keeps_subnormals || !it.0.iter().any(|x| x.is_subnormal());
    cases.iter().filter(is_tried).all(|&([a, b, c], found)| {
        let expected =
            [a.abs(), a.floor(), a.ceil(), c.trunc(), c.round_ties_even(), a.min(b), a.max(b)];
        // Which zero `min` and `max` give is open.
        let mut pairs = iter::zip(expected, found).enumerate();
        pairs
            .all(|(at, (expected, found))| is_same(found, expected) || at >= 5 && found == expected)
    })
}

/// Whether `found` is within about two units in the last place of `2^x`, and exact for a whole `x`.
fn is_near_exp2(x: f32, found: f32) -> bool {
    let expected = f64::from(x).exp2();
    let rounded = expected as f32;
    match () {
        () if x.is_nan() => found.is_nan(),
        () if rounded < f32::MIN_POSITIVE => found <= f32::MIN_POSITIVE,
        () if x == x.trunc() || rounded.is_infinite() => found == rounded,
        () => (f64::from(found) - expected).abs() <= 2.125 * f64::from(rounded.next_up() - rounded),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a perfect device finds, after `spoil` has changed it.
    fn judged(spoil: impl Fn(f32, &mut [f32; RESULTS])) -> [bool; 4] {
        let cases = hard_cases::<f32>().chain([0.0, -0.25, f32::NAN]).map(|a| {
            let (b, c) = (1.5, -a);
            let [exp2_a, exp2_c, exp2_small] = [a, c, c * 0.0625].map(f32::exp2);
            #[rustfmt::skip]
            let mut found = [
                a.abs(), a.floor(), a.ceil(), c.trunc(), c.round_ties_even(), a.min(b), a.max(b),
                a.sqrt(), a.recip(), exp2_a, exp2_c, exp2_small,
            ];
            spoil(a, &mut found);
            ([a, b, c], found)
        });
        let found = judge(&Vec::from_iter(cases), &[], [true; 2]);
        [found.simple_32, found.quotients, found.roots_32, found.exp2]
    }

    #[test]
    fn each_shortcut_is_refused_if_its_own_result_is_wrong() {
        let all_but = |wrong: usize| std::array::from_fn(|at| at != wrong);
        assert_eq!(judged(|_, _| ()), [true; 4]);
        assert_eq!(judged(|_, it| it[2] += 0.0), all_but(0));
        assert_eq!(judged(|a, it| it[5] = if 1.5 < a { 1.5 } else { a }), all_but(0));
        assert_eq!(judged(|_, it| it[10] *= 1.0 + 4.0 * f32::EPSILON), all_but(3));
    }

    #[test]
    fn the_hard_cases_catch_estimates_that_are_too_poor_to_refine() {
        let poor = |estimate: f32| estimate.next_down().next_down();
        let found = judged(|a, it| {
            let (estimate, inverse) = (poor(a.recip()), poor(a.sqrt().recip()));
            it[8] = (-a).mul_add(estimate, 1.0).mul_add(estimate, estimate);
            it[7] = (-a * inverse).mul_add(a * inverse, a).mul_add(inverse * 0.5, a * inverse);
        });
        assert_eq!(found, [true, false, false, true]);
    }

    #[test]
    fn the_hard_divisors_are_all_listed() {
        let is_hard = |b: &i64| (b * (((1 << 48) / b) | 1) - (1 << 48)).abs() <= 32;
        let fractions = (1 << 23..1 << 24).filter(is_hard).map(|b| b as u32 - (1 << 23));
        assert_eq!(Vec::from_iter(fractions), HARD_DIVISORS);
    }
}
