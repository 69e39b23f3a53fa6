//! Every operation on 8- and 16-bit numbers, on the values where it wraps, rounds or panics.

use wakeline::prelude::*;

use crate::oracle::{Mismatches, Random, combinations, run};

wakeline_tests::both_spaces!(
    integer_operators_and_methods_match_rust,
    casts_match_rust,
    every_f16_widens_and_every_boundary_rounds_as_on_the_host,
    f16_operators_match_the_host,
);

fn edges<T: Integer>() -> Vec<T> {
    crate::integers::edges()
}

#[allow(clippy::unnecessary_cast)]
fn integer_operators_and_methods_match_rust<E: ExecutionSpace>(exec: &E) {
    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($T:ty)*) => {$(
            let table = table!(|a, b: $T|
                a + b, a - b, a * b, a / b, a % b, a & b, a | b, a ^ b, !a, a << b, a >> b, a < b,
                a == b, a.max(b), a.wrapping_add(b) / 2, a.wrapping_sub(b) / 2, a.wrapping_mul(b) / 2,
                a.wrapping_neg() / 2, a.wrapping_div(b), a.wrapping_rem(b), a.div_euclid(b),
                a.rem_euclid(b), a.wrapping_shl(b as u32), a.wrapping_shr(b as u32), a.abs_diff(b),
                a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.pow(3), a.ilog2(),
                a.count_ones(), a.count_zeros(), a.leading_zeros(), a.leading_ones(),
                a.trailing_zeros(), a.reverse_bits(), a.swap_bytes(), a.rotate_left(b as u32),
                a.rotate_right(b as u32), 1_u64 << (a & 63),
            );
            wrong.compare_table(exec, &combinations::<$T, 2>(&edges()), table);
        )*};
    }
    check!(i8 u8 i16 u16);
    let table = table!(|a: i8| -a, a.abs(), a.unsigned_abs(), a.signum(), a / -1);
    wrong.compare_table(exec, &combinations::<i8, 1>(&edges()), table);
    let table = table!(|a, b: u16| a.div_ceil(b), a.is_multiple_of(b), a.is_power_of_two());
    wrong.compare_table(exec, &combinations::<u16, 2>(&edges()), table);
}

#[allow(clippy::unnecessary_cast)]
fn casts_match_rust<E: ExecutionSpace>(exec: &E) {
    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($T:ty: $values:expr;)*) => {$(
            let table = table!(|a: $T|
                a as i8, a as u8, a as i16, a as u16, a as i32, a as u32, a as i64, a as u64,
                a as f32, a as f64, (a as i8 as i64) < 0,
            );
            wrong.compare_table(exec, &combinations::<$T, 1>(&$values), table);
        )*};
    }
    check! {
        i8: edges();
        u8: edges();
        i16: edges();
        u64: edges();
        f32: [0.9, -0.9, 127.5, -128.5, 255.9, 256.0, -40_000.0, 65_535.5, 1e30, f32::INFINITY];
    }
}

fn outputs<F: wakeline_test_kernels::Function>(
    exec: &impl ExecutionSpace,
    inputs: &[F::Input],
    _: F,
) -> Vec<[F::Output; 2]> {
    let outputs = run::<F>(exec, inputs).unwrap();
    outputs.into_iter().zip(inputs).map(|(output, &input)| [output, F::apply(input)]).collect()
}

fn every_f16_widens_and_every_boundary_rounds_as_on_the_host<E: ExecutionSpace>(exec: &E) {
    let all: Vec<_> = (0..=u16::MAX).map(f16::from_bits).collect();
    let widen = function!(|x: f16| -> u32 { f32::from(x).to_bits() });
    assert_eq!(outputs(exec, &all, widen).iter().find(|[a, b]| a != b), None);

    // Each `f16`, the tie above it, and the neighbours of both.
    let ties = all.windows(2).map(|pair| pair[0].to_f32().midpoint(pair[1].to_f32()));
    let more = [65_520.0, 1e30, 1e-30, f32::MIN_POSITIVE, -1e-40];
    let exact = all.iter().map(|x| x.to_f32()).chain(ties).chain(more);
    let inputs: Vec<_> = exact.flat_map(|x| [x.next_down(), x, x.next_up()]).collect();
    let narrow = function!(|x: f32| -> u16 { f16::from_f32(x).to_bits() });
    assert_eq!(outputs(exec, &inputs, narrow).iter().find(|[a, b]| a != b), None);
}

fn f16_operators_match_the_host<E: ExecutionSpace>(exec: &E) {
    let function = function!(|[a, b]: [f16; 2]| -> [f16; 16] {
        let mut sum = a;
        sum += f16::PI;
        let flags = u8::from(a < b) | u8::from(a == b) << 1 | u8::from(a >= b) << 2;
        let kinds =
            u8::from(a.is_nan()) | u8::from(a.is_finite()) << 1 | u8::from(a.is_infinite()) << 2;
        let signs = u8::from(a.is_sign_negative()) | u8::from(a.is_sign_positive()) << 1;
        [
            a + b,
            a - b,
            a * b,
            a / b,
            a % b,
            -a,
            sum,
            a * b + a,
            f16::from(flags),
            kinds.into(),
            signs.into(),
            a.min(b) + f16::ZERO,
            a.max(b) + f16::ZERO,
            a.copysign(b),
            f16::from_bits(a.to_bits() >> 1),
            f16::from_f32(a.to_f64() as f32 + b.to_f32()),
        ]
    });
    let special = [f16::ZERO, f16::NEG_ZERO, f16::ONE, f16::MAX, f16::INFINITY, f16::NAN];
    let mut random = Random(16);
    let pairs = (0..20_000).map(|_| [(); 2].map(|()| f16::from_bits(random.word() as u16)));
    let inputs: Vec<_> = combinations(&special).into_iter().chain(pairs).collect();
    for (input, [ours, hosts]) in inputs.iter().zip(outputs(exec, &inputs, function)) {
        let bits = |all: [f16; 16]| all.map(|x| (!x.is_nan()).then(|| x.to_bits()));
        assert_eq!(bits(ours), bits(hosts), "{input:?}");
    }
}
