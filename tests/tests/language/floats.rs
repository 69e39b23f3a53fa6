//! The float operations that are exact, bit for bit.

use wakeline::prelude::*;
use wakeline_test_kernels::{Function, Word};

use crate::oracle::{Mismatches, Random, agree, combinations, flushes_subnormals, table_inputs};

wakeline_tests::both_spaces!(
    exact_operations_match_rust,
    roundings_match_rust_at_every_size,
    results_near_ties_and_near_underflow_are_rounded_once,
    mul_add_rounds_once,
    casts_saturate,
    algebra_is_not_rewritten,
    compensated_sums_keep_their_error_term,
);

pub fn edges<T: Float + Word>() -> Vec<T> {
    let ordinary = [
        0.0,
        0.1,
        0.49999999999999994,
        0.5,
        1.0,
        1.25,
        2.0,
        2.5,
        3.0,
        3.5,
        1e10,
        4503599627370497.0,
    ];
    let largest = T::decode(T::GREATEST.encode() - 1);
    let tiny =
        [1, 0x12_3456, T::GREATEST.encode() & T::GREATEST.encode().wrapping_neg()].map(T::decode);
    let positive = ordinary.map(Number::cast).into_iter().chain(tiny).chain([largest, T::GREATEST]);
    positive.flat_map(|x| [x, -x]).chain([T::NAN]).collect()
}

pub fn is_subnormal<T: Float>(x: T) -> bool {
    x != T::ZERO && x.is_finite() && !x.is_normal()
}

/// Compares a table, less the cases that a device may flush to zero.
fn compare_where_promised<F, T: Float + Word, const N: usize, const ROWS: usize>(
    wrong: &mut Mismatches,
    exec: &impl ExecutionSpace,
    operands: &[[T; N]],
    (_, expressions): (F, [&str; ROWS]),
) where
    F: Function<Input = [u64; 4], Output = u64>,
{
    let flushes = flushes_subnormals::<T>(exec);
    for (row, expression) in expressions.iter().enumerate() {
        let mut inputs = table_inputs(operands, row);
        let is_flushed = |word: u64| is_subnormal(T::decode(word));
        if flushes {
            inputs.retain(|input| {
                let [a, b] = [0, 1].map(|at| T::decode(input[at]));
                let on_the_way = [a * b, a % b].map(T::encode);
                !input[..N]
                    .iter()
                    .copied()
                    .chain(on_the_way)
                    .chain([F::apply(*input)])
                    .any(is_flushed)
            });
        }
        let what = format!("`{expression}` for {}", std::any::type_name::<T>());
        assert!(wrong.compare::<F>(exec, &inputs, &what) > 0);
    }
}

fn exact_operations_match_rust<E: ExecutionSpace>(exec: &E) {
    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($T:ty)*) => {$(
            let mut random = Random(1);
            let mut operands = combinations::<$T, 2>(&edges());
            operands.extend((0..500).map(|_| [(); 2].map(|()| <$T>::decode(random.word()))));
            operands.extend((0..500).map(|_| [(); 2].map(|()| random.within(100.0).cast::<$T>())));
            // Which zero `min` and `max` give is open, so zero is added to them.
            let numbers = table!(|a, b: $T|
                a + b, a - b, a * b, a / b, a % b, -a, a.abs(), a.signum(), a.copysign(b),
                a.floor(), a.ceil(), a.trunc(), a.fract(), a.round(), a.round_ties_even(),
                a.sqrt(), a.recip(), a.min(b) + 0.0, a.max(b) + 0.0, a.clamp(-1.0, 2.0),
                a.div_euclid(b), a.rem_euclid(b), a.powi(2), a.powi(0), a.to_degrees(),
                a.next_up(), a.next_down(), a.midpoint(b),
                a.to_radians(), <$T>::from_bits(a.to_bits() ^ 1 << 22),
            );
            compare_where_promised(&mut wrong, exec, &operands, numbers);
            let questions = table!(|a, b: $T|
                a == b, a != b, a < b, a <= b, a > b, a >= b, a.is_nan(), a.is_finite(),
                a.is_infinite(), a.is_normal(), a.is_sign_negative(), a.is_sign_positive(),
                a.clamp(0.5, b) < 1.0, a.partial_cmp(&b).map_or(7, |order| order as i32),
            );
            let mut values = edges::<$T>();
            values.retain(|&x| x.abs() != 0.1 && x.abs() != 3.5 && !is_subnormal(x));
            wrong.compare_table(exec, &combinations::<$T, 2>(&values), questions);
            // These read only bits, so they hold for subnormal numbers on every device.
            let on_bits = table!(|a, b: $T| a.is_subnormal(), a.total_cmp(&b) as i32);
            wrong.compare_table(exec, &combinations::<$T, 2>(&edges()), on_bits);
        )*};
    }
    check!(f32 f64);
}

fn roundings_match_rust_at_every_size<E: ExecutionSpace>(exec: &E) {
    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($T:ty)*) => {$(
            let powers = (0..66).map(|bit| <$T>::powi(2.0, bit));
            let quarters = powers.flat_map(|x| (-6..=6).map(move |n| x + n as $T / 4.0));
            let sizes = quarters.chain([0.3, 3.5, 20_000_000.75_f64.cast()]).filter(|&x| x != 0.0);
            let near = sizes.flat_map(|x| [x.next_down(), x, x.next_up()]).chain([0.0]);
            let values: Vec<_> = near.flat_map(|x| [[x], [-x]]).collect();
            let table = table!(|a: $T|
                a.floor(), a.ceil(), a.trunc(), a.fract(), a.round(), a.round_ties_even(),
                a.div_euclid(1.0), a.div_euclid(-2.0), a.signum().powf(a),
            );
            wrong.compare_table(exec, &values, table);
        )*};
    }
    check!(f32 f64);
}

/// Lavapipe compiles a shader differently for each set of vector instructions, and Mesa can be told
/// to ignore the newer sets. Other drivers ignore the variable.
#[test]
#[ignore = "needs a Vulkan driver"]
#[cfg(target_arch = "x86_64")]
fn floats_are_right_on_lavapipe_with_older_processors() {
    let sets = [("avx", is_x86_feature_detected!("avx")), ("sse2", true)];
    for (newest, _) in sets.into_iter().filter(|&(_, is_present)| is_present) {
        // A cached shader may have been compiled for another set.
        run_again(&[("GALLIUM_OVERRIDE_CPU_CAPS", newest), ("MESA_SHADER_CACHE_DISABLE", "true")]);
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn floats_are_right_where_division_roots_and_subnormals_are_in_software() {
    run_again(&[("WAKELINE_HIDE", "arithmetic")]);
}

/// Runs the GPU's tests of floats in a child with these variables.
fn run_again(variables: &[(&str, &str)]) {
    crate::oracle::run_again(&["floats::gpu::", "accuracy::gpu::"], variables);
}

fn results_near_ties_and_near_underflow_are_rounded_once<E: ExecutionSpace>(exec: &E) {
    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($T:ty)*) => {$(
            let (mut random, mut operands) = (Random(5), Vec::new());
            for n in 1..3000 {
                let [a, b] = [(); 2].map(|()| random.within(4.0).cast::<$T>());
                let tiny = <$T>::MIN_POSITIVE * <$T>::powi(2.0, n % 140 - 70);
                let whole = n as $T;
                let (square, multiple) = (a * a, a * b);
                operands.extend([[whole * whole, whole], [square.next_up(), a], [square.next_down(), a]]);
                operands.extend([[multiple, b], [a * tiny, b], [a * tiny, b * tiny], [whole * tiny, 0.5]]);
                operands.push([(); 2].map(|()| <$T>::decode(random.word())));
            }
            let table = table!(|a, b: $T|
                a + b, a - b, a * b, a / b, a.sqrt(), a.floor(), if a < b { a } else { b },
                (a * 1e-3 + 1.0) as f32 as $T,
            );
            compare_where_promised(&mut wrong, exec, &operands, table);
        )*};
    }
    #[allow(clippy::unnecessary_cast)]
    {
        check!(f32 f64);
    }
}

fn mul_add_rounds_once<E: ExecutionSpace>(exec: &E) {
    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($T:ty)*) => {$(
            let mut random = Random(2);
            let mut operands = combinations::<$T, 3>(&edges());
            for _ in 0..3000 {
                let [a, b, c] = [(); 3].map(|()| <$T>::decode(random.word()));
                let near = random.within(4.0).cast::<$T>();
                operands.extend([[a, b, c], [a, b, -(a * b)], [a, near, a], [near, near, 1.0]]);
            }
            compare_where_promised(&mut wrong, exec, &operands, table!(|a, b, c: $T| a.mul_add(b, c), a * b + c));
        )*};
    }
    check!(f32 f64);
}

fn casts_saturate<E: ExecutionSpace>(exec: &E) {
    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($T:ty)*) => {$(
            let bounds = [31, 32, 63, 64].map(|bit| <$T>::powi(2.0, bit));
            let near = bounds.into_iter().flat_map(|x| [x.next_down(), x, x.next_up(), x - 0.5, x + 1.0]);
            let mut values: Vec<_> = near.chain([3e9, 5e9, 0.99]).flat_map(|x| [x, -x]).collect();
            values.extend(edges::<$T>().into_iter().filter(|&x| !is_subnormal(x)));
            let table = table!(|a: $T|
                a as i32, a as u32, a as i64, a as u64, a as isize, a as usize, a as f32, a as f64,
            );
            wrong.compare_table(exec, &combinations::<$T, 1>(&values), table);
        )*};
    }
    #[allow(clippy::unnecessary_cast)]
    {
        check!(f32 f64);
    }
}

#[allow(clippy::eq_op, clippy::zero_divided_by_zero, clippy::neg_cmp_op_on_partial_ord)]
fn algebra_is_not_rewritten<E: ExecutionSpace>(exec: &E) {
    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($T:ty)*) => {$(
            let table = table!(|a, b: $T|
                (a + b) - a, a - a, a / a, a * 0.0, a + 0.0, 0.0 - a, 0.0 / a, a / 0.0, a * -0.0,
                a * (1.0 - 1.0), a * 3.0 / 3.0, a / 10.0, a / 4.0, a / 0.125, a / -2.0, a / <$T>::INFINITY, (a + 1.0) + 1e-9, a * b - b * a,
                a + 1.0 / 0.0, a + 0.0 / 0.0, (a != a) as u32 as $T, !(a < b) as u32 as $T,
                if a < b { a } else { b }, if a >= 0.0 { a } else { -a }, a.sqrt().recip(),
            );
            compare_where_promised(&mut wrong, exec, &combinations::<$T, 2>(&edges()), table);
        )*};
    }
    check!(f32 f64);
}

fn compensated_sums_keep_their_error_term<E: ExecutionSpace>(exec: &E) {
    #[device]
    fn kahan<T: Float>(term: T) -> [T; 2] {
        let (mut sum, mut lost) = (T::ONE, T::ZERO);
        for _ in 0..1000 {
            let corrected = term - lost;
            let next = sum + corrected;
            lost = (next - sum) - corrected;
            sum = next;
        }
        [sum, lost]
    }

    assert!(kahan(1e-8_f32)[0] > 1.0 && kahan(1e-17_f64)[0] > 1.0);
    agree(exec, [1e-8, 0.1], function!(|term: f32| -> [f32; 2] { kahan(term) }));
    agree(exec, [1e-17, 0.1], function!(|term: f64| -> [f64; 2] { kahan(term) }));
}
