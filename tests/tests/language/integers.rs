//! Every integer operation, on the values where it wraps, saturates or panics.

use wakeline::prelude::*;

use crate::oracle::{Mismatches, agree, combinations};

wakeline_tests::both_spaces!(
    widened_integers_compare_with_constants_as_in_rust,
    operators_and_methods_match_rust,
    signed_and_unsigned_methods_match_rust,
    checked_methods_and_orderings_match_rust,
    numbers_and_their_bytes_convert,
    casts_between_integers_match_rust,
    usize_has_all_its_bits,
    clamped_sums_keep_all_their_bits,
    one_bit_of_a_wide_integer_multiplies,
    literals_get_the_types_that_rust_gives_them,
);

pub fn edges<T: Integer>() -> Vec<T> {
    let root = T::ONE << (T::BITS / 2);
    let small = [0, 1, 2, 7, -1, -7, T::BITS as i32 - 1, T::BITS as i32].map(Number::cast);
    let large = [root, root - T::ONE, T::GREATEST, T::LEAST, 0x8d2f_10c4_b3a7_6e59_u64.cast()];
    small.into_iter().chain(large).collect()
}

fn operators_and_methods_match_rust<E: ExecutionSpace>(exec: &E) {
    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($T:ty)*) => {$(
            let table = table!(|a, b: $T|
                a + b, a - b, a * b, a / b, a % b, a & b, a | b, a ^ b, !a, a << b, a >> b,
                a == b, a != b, a < b, a <= b, a > b, a >= b, a.min(b), a.max(b), a.clamp(2, b),
                a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg(),
                a.wrapping_div(b), a.wrapping_rem(b), a.div_euclid(b), a.rem_euclid(b),
                a.wrapping_shl(b as u32), a.wrapping_shr(b as u32), a.abs_diff(b),
                a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b),
                a.overflowing_add(b).1, a.overflowing_sub(b).1, a.overflowing_mul(b).1,
                a.pow(b as u32 % 70), a.pow(3), a.wrapping_pow(b as u32), a.ilog2(),
                a.count_ones(), a.count_zeros(), a.leading_zeros(), a.leading_ones(),
                a.trailing_zeros(), a.trailing_ones(), a.reverse_bits(), a.swap_bytes(),
                a.rotate_left(b as u32), a.rotate_right(b as u32), a / 7, a % 7, a / 8, a % 8,
            );
            wrong.compare_table(exec, &combinations::<$T, 2>(&edges()), table);
        )*};
    }
    #[allow(clippy::unnecessary_cast)]
    {
        check!(i32 u32 i64 u64);
    }
}

fn signed_and_unsigned_methods_match_rust<E: ExecutionSpace>(exec: &E) {
    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($Signed:ty, $Unsigned:ty;)*) => {$(
            let table = table!(|a: $Signed|
                -a, a.abs(), a.wrapping_abs(), a.unsigned_abs(), a.signum(), a.is_positive(),
                a.is_negative(), a / -1, a % -3,
            );
            wrong.compare_table(exec, &combinations::<$Signed, 1>(&edges()), table);
            let table = table!(|a, b: $Unsigned| a.div_ceil(b), a.is_multiple_of(b), a.is_power_of_two());
            wrong.compare_table(exec, &combinations::<$Unsigned, 2>(&edges()), table);
        )*};
    }
    check!(i32, u32; isize, usize;);
}

fn checked_methods_and_orderings_match_rust<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn word<T: Integer>(option: Option<T>) -> u64 {
        option.map_or(0xdead_beef, |number| number.cast())
    }

    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($T:ty: $own:ident($($argument:ty)?);)*) => {$(
            let table = table!(|a, b: $T|
                word(a.checked_add(b)), word(a.checked_sub(b)), word(a.checked_mul(b)),
                word(a.checked_div(b)), word(a.checked_rem(b)), word(a.checked_div_euclid(b)),
                word(a.checked_rem_euclid(b)), word(a.checked_neg()), word(a.checked_shl(b as u32)),
                word(a.checked_shr(b as u32)), word(a.checked_pow(b as u32)), word(a.checked_ilog2()),
                word(a.$own($(b as $argument)?)), a.cmp(&b).reverse() as i32,
                a.cmp(&b).then(a.cmp(&1)) as i32,
                {
                    let order = a.cmp(&b);
                    let tests = [order.is_lt(), order.is_le(), order.is_eq(), order.is_ne(), order.is_ge(), order.is_gt()];
                    tests.into_iter().fold(0, |bits, test| bits * 2 + u32::from(test))
                },
            );
            wrong.compare_table(exec, &combinations::<$T, 2>(&edges()), table);
        )*};
    }
    #[allow(clippy::unnecessary_cast)]
    {
        check! {
            i8: checked_abs(); u16: checked_add_signed(i16); i32: checked_abs();
            u32: checked_add_signed(i32); i64: checked_abs(); usize: checked_add_signed(isize);
        }
    }
}

fn numbers_and_their_bytes_convert<E: ExecutionSpace>(exec: &E) {
    let function = function!(|word: u64| -> [u64; 6] {
        let [a, b, c, d, ..] = word.to_le_bytes();
        [
            u64::from_be_bytes(f64::from_le_bytes(word.to_ne_bytes()).to_le_bytes()),
            i32::from_le_bytes([d, a, c, b]) as u64,
            f32::from_be_bytes([a, b, c, d]).to_bits().into(),
            i16::from_ne_bytes((word as i16).to_be_bytes()) as u64,
            i8::from_be_bytes([b]) as u64,
            u16::to_be_bytes(word as u16)[word as usize % 2].into(),
        ]
    });
    agree(exec, [0, 0x0123_4567_89ab_cdef, 0xfedc_ba98_7654_3210], function);
}

fn casts_between_integers_match_rust<E: ExecutionSpace>(exec: &E) {
    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($T:ty)*) => {$(
            let table = table!(|a: $T|
                a as i32, a as u32, a as i64, a as u64, a as isize, a as usize, a as f32, a as f64,
                (a > 1) as $T, a.cast::<f32>(), a.cast::<i64>(),
            );
            // Halfway between two floats, and just past: rounding twice gets the latter wrong.
            let ties = [24, 31, 53, 62, 63].map(|bit| (1_u64 << bit) + (1 << (bit - 24)));
            let near = ties.into_iter().flat_map(|tie| [tie, tie + 1, tie - 1]).map(Number::cast);
            let values: Vec<_> = edges().into_iter().chain(near).collect();
            wrong.compare_table(exec, &combinations::<$T, 1>(&values), table);
        )*};
    }
    #[allow(clippy::unnecessary_cast)]
    {
        check!(i32 u32 i64 u64);
    }
}

fn usize_has_all_its_bits<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn hash(i: usize, out: &mut usize, n: usize) {
        *out = (i * 2_654_435_761) % n;
    }

    let out = exec.view("out", 1000).unwrap();
    exec.parallel_for("hash", 0..1000, hash(&out, 1009)).unwrap();
    let expected: Vec<usize> = (0..1000).map(|i| (i * 2_654_435_761) % 1009).collect();
    assert_eq!(out.to_vec().unwrap(), expected);
}

#[allow(clippy::unnecessary_cast, clippy::char_lit_as_u8)]
fn literals_get_the_types_that_rust_gives_them<E: ExecutionSpace>(exec: &E) {
    let function = function!(|x: u32| -> [u64; 7] {
        let (defaulted, inferred, tenth) = (1, 1, 0.1);
        [
            3_000_000_000 as u32 as u64,
            (defaulted << x) as u64,
            inferred << x,
            (tenth as f32 as f64).to_bits(),
            (-2_147_483_648 + x as i32) as u64,
            !0 as u64,
            b'a' as u64 + u8::MAX as u64,
        ]
    });
    agree(exec, [0, 31], function);
}

/// NVIDIA's driver gets such a product wrong if it sees where the bit comes from.
fn one_bit_of_a_wide_integer_multiplies<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[a, b]: [u64; 2]| -> [u32; 11] {
        let (sum, low) = (a.wrapping_mul(3).wrapping_add(b), (b % 16) as u32);
        let mut cut = sum as u32;
        if a > b {
            cut = (sum >> 5) as u32;
        }
        let mut odd = 0;
        for k in a..10 {
            odd += (k % 2) as u32 * 28 + low;
        }
        [
            odd,
            (sum % 2) as u32 * 20 + low,
            ((a ^ b) & 1) as u32 * low,
            (b >> 40 & 1) as u32 * 12 + low,
            (a % 4 / 2 * 96) as u32 + low,
            ((a & 8) >> 3) as u32 * 7 + low,
            (a as u32 & 1) * 20 + low,
            (b as u8 % 2) as u32 * 36 + low,
            cut % 2 * 44 + low,
            (a as i64).rem_euclid(2) as u32 * 52 + low,
            ((b as i64 & 3) >> 1) as u32 * 60 + low,
        ]
    });
    agree(exec, combinations(&edges()), function);
}

/// NVIDIA's driver computes these in 32 bits if it recognises them.
#[allow(
    clippy::implicit_saturating_sub,
    clippy::implicit_saturating_add,
    clippy::manual_saturating_arithmetic
)]
fn clamped_sums_keep_all_their_bits<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[a, b]: [u64; 2]| -> [u64; 12] {
        let (sum, difference) = (a.wrapping_add(b), a.wrapping_sub(b));
        let (small_a, small_b) = (u64::from(a as u32), u64::from(b as u32));
        let mut turns = 0;
        for _ in b..a {
            turns += 1;
            if turns == 9 {
                break;
            }
        }
        [
            if a > b { a - b } else { 0 },
            if a != 0 { a - 1 } else { 0 },
            if difference > a { 0 } else { difference },
            if sum < a { u64::MAX } else { sum },
            if a > u64::MAX - b { u64::MAX } else { a + b },
            if a == u64::MAX { a } else { a + 1 },
            a.max(b) - b,
            a.min(!b) + b,
            small_a.saturating_add(small_b),
            small_a.saturating_sub(small_b),
            small_a.saturating_sub(b),
            turns,
        ]
    });
    agree(exec, combinations(&edges()), function);
}

fn widened_integers_compare_with_constants_as_in_rust<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn signed(x: i64) -> [u32; 4] {
        [(x < 0).into(), (x > -5).into(), (x <= 7).into(), (x >= 1 << 31).into()]
    }

    #[device]
    fn unsigned(x: u64) -> [u32; 4] {
        [(x < 7).into(), (x > 1 << 31).into(), (x <= 1 << 40).into(), (x == !0).into()]
    }

    let function = function!(|x: i32| -> [[u32; 4]; 4] {
        [signed(x as i64), signed(x as u32 as i64), unsigned(x as u64), unsigned(x as u32 as u64)]
    });
    crate::oracle::agree(exec, edges::<i32>(), function);
}
