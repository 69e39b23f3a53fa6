//! The float functions that are not exact stay within the manual's tolerances, over all floats.

use std::f64::consts::FRAC_PI_2;

use wakeline::prelude::*;
use wakeline_test_kernels::{Function, Word};

use crate::floats::{edges, is_subnormal};
use crate::oracle::{
    Mismatches, Random, agree, combinations, flushes_subnormals, run, table_inputs,
};

wakeline_tests::both_spaces!(
    functions_stay_within_their_tolerances,
    exact_results_are_exact,
    the_hardest_angle_is_reduced,
    the_angle_of_a_subnormal_point_is_found,
);

/// Special values, floats of every size, everyday ones, and those where some function is delicate.
fn operands<T: Float + Word>() -> Vec<[T; 2]> {
    let mut random = Random(3);
    let mut operands = combinations::<T, 2>(&edges());
    let largest_logarithm = T::decode(T::GREATEST.encode() - 1).ln().cast::<f64>();
    for _ in 0..1500 {
        operands.push([(); 2].map(|()| T::decode(random.word())));
        let near_one = 1.0 + random.within(1.0).powi(9);
        let base = random.within(3.0).abs();
        let right_angles = (random.within(1.0).powi(5) * 3e6).round() * FRAC_PI_2;
        let delicate = [
            [random.within(1.0), random.within(1.0)],
            [random.within(30.0), random.within(30.0).round()],
            [random.within(largest_logarithm * 1.1), random.within(8.0)],
            [random.within(1.0).powi(15), random.within(2.0)],
            [near_one, random.within(largest_logarithm) / near_one.ln()],
            [base, random.within(largest_logarithm) / base.ln()],
            [right_angles, 1.0],
        ];
        operands.extend(delicate.map(|pair| pair.map(Number::cast)));
    }

    operands
}

/// How many floats apart two results are. Special values and signs must be the same.
fn distance<T: Float + Word>(a: T, b: T) -> u64 {
    if a.is_nan() != b.is_nan() { u64::MAX } else { a.encode().abs_diff(b.encode()) }
}

/// A `table!`, and the same expressions outside device code, where they call the standard library.
macro_rules! with_references {
    (|$a:ident, $b:ident: $T:ty| $($expression:expr,)*) => {
        (table!(|$a, $b: $T| $($expression),*), |$a: $T, $b: $T| [$($expression),*])
    };
}

fn check<F, T: Float + Word, const ROWS: usize>(
    wrong: &mut Mismatches,
    exec: &impl ExecutionSpace,
    tolerance: u64,
    ((_, expressions), references): ((F, [&str; ROWS]), impl Fn(T, T) -> [T; ROWS]),
) where
    F: Function<Input = [u64; 4], Output = u64>,
{
    let (operands, flushes) = (operands::<T>(), flushes_subnormals::<T>(exec));
    let references: Vec<_> = operands.iter().map(|&[a, b]| references(a, b)).collect();
    for (row, expression) in expressions.iter().enumerate() {
        let outputs = run::<F>(exec, &table_inputs(&operands, row)).unwrap();
        let cases = operands
            .iter()
            .zip(&references)
            .zip(outputs)
            .map(|((&[a, b], expected), output)| [a, b, T::decode(output), expected[row]]);
        let is_flushed = |case: &[T; 4]| {
            let on_the_way =
                (2..5).map(|n| case[0].powi(n)).filter(|_| expression.contains("powi"));
            flushes && case.iter().copied().chain(on_the_way).any(is_subnormal)
        };
        let promised = cases.filter(|case| !is_flushed(case));
        let far = promised.filter(|case| distance(case[2], case[3]) > tolerance);
        let far =
            far.map(|[a, b, got, expected]| format!("{a:?}, {b:?} gave {got:?}, not {expected:?}"));
        wrong.add(
            &format!("`{expression}` for {}", std::any::type_name::<T>()),
            &far.collect::<Vec<_>>(),
        );
    }
}

fn functions_stay_within_their_tolerances<E: ExecutionSpace>(exec: &E) {
    let mut wrong = Mismatches::default();
    macro_rules! check {
        ($($T:ty)*) => {$(
            check::<_, $T, _>(&mut wrong, exec, 2, with_references!(|a, b: $T|
                a.exp(), a.exp2(), a.exp_m1(), a.ln(), a.log2(), a.ln_1p(), a.powf(b),
                a.sin(), a.cos(), a.cbrt(), a.hypot(b),
            ));
            check::<_, $T, _>(&mut wrong, exec, 4, with_references!(|a, b: $T|
                a.tan(), a.asin(), a.acos(), a.atan(), a.atan2(b), a.sinh(), a.cosh(), a.tanh(),
                a.asinh(), a.acosh(), a.atanh(), a.log(b), a.log10(), a.sin_cos().1, a.powi(b as i32 % 5),
            ));
        )*};
    }
    check!(f32 f64);
}

fn exact_results_are_exact<E: ExecutionSpace>(exec: &E) {
    macro_rules! check {
        ($($T:ty)*) => {$(
            let whole_numbers = function!(|n: u32| -> [$T; 6] {
                let x = n as $T;
                [
                    (-x).powf(3.0),
                    (x * x).powf(0.5),
                    x.exp2(),
                    x.exp2().log2(),
                    (10_u32.pow(n % 10) as $T).log10(),
                    (3.0 * x).hypot(4.0 * x),
                ]
            });
            agree(exec, 0..60, whole_numbers);
        )*};
    }
    check!(f32 f64);
}

fn the_hardest_angle_is_reduced<E: ExecutionSpace>(exec: &E) {
    fn error<F: Function<Input = f64, Output = f64>>(exec: &impl ExecutionSpace, _: F) -> u64 {
        // No `f64` is nearer to a multiple of pi/2.
        let angle = 6_381_956_970_095_103.0 * 2.0_f64.powi(797);
        distance(run::<F>(exec, &[angle]).unwrap()[0], -4.687_165_924_254_628e-19)
    }

    // The C library behind Rust's own `cos` can be 8 off here.
    assert!(error(exec, function!(|x: f64| -> f64 { x.cos() })) <= 8);
}

/// Also on a device that flushes subnormal `f32`s, where a plain quotient would be zero over zero.
fn the_angle_of_a_subnormal_point_is_found<E: ExecutionSpace>(exec: &E) {
    agree(
        exec,
        [[1e-45, 0.0], [-0.0, -1e-45]],
        function!(|at: [f32; 2]| -> f32 { at[0].atan2(at[1]) }),
    );
    agree(
        exec,
        [[5e-324, 0.0], [0.0, 5e-324]],
        function!(|at: [f64; 2]| -> f64 { at[0].atan2(at[1]) }),
    );
}
