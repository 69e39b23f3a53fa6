//! `num_complex::Complex` gives that crate's results in a kernel.

use num_complex::{Complex, Complex32, Complex64};
use wakeline::prelude::*;
use wakeline_test_kernels::Function;

use crate::oracle::{Random, combinations, run};

wakeline_tests::both_spaces!(
    operators_give_the_same_bits,
    methods_agree_with_the_crate_s_own,
    complex_numbers_are_reduced_and_scanned,
);

fn inputs() -> Vec<[Complex64; 2]> {
    let parts = [0.0, -0.0, 2.0, -1.5, 710.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let mut random = Random(2);
    let random = (0..500).map(|_| [(); 4].map(|()| random.within(4.0)));
    let all = combinations(&parts).into_iter().chain(random);
    all.map(|[a, b, c, d]| [Complex::new(a, b), Complex::new(c, d)]).collect()
}

/// Defines a function of these expressions as device code, and compares it with the same ones as
/// plain Rust.
macro_rules! compare {
    ($exec:expr, $agree:expr, |$a:ident, $b:ident| [$count:literal; $($expression:expr),* $(,)?]) => {{
        let function = function!(|[$a, $b]: [Complex64; 2]| -> [Complex64; $count] { [$($expression),*] });
        for ([$a, $b], outputs) in inputs().into_iter().zip(outputs($exec, function)) {
            let expected = [$((stringify!($expression), $expression)),*];
            for (ours, (what, theirs)) in outputs.into_iter().zip(expected) {
                let is_same = |x: f64, y: f64| x.to_bits() == y.to_bits() || x.is_nan() && y.is_nan() || $agree(x, y, theirs);
                let agree = is_same(ours.re, theirs.re) && is_same(ours.im, theirs.im);
                assert!(agree, "{what} of {:?} and {:?} is {ours:?}, not {theirs:?}", $a, $b);
            }
        }
    }};
}

fn outputs<F: Function<Input = [Complex64; 2]>>(
    exec: &impl ExecutionSpace,
    _: F,
) -> Vec<F::Output> {
    run::<F>(exec, &inputs()).unwrap()
}

fn operators_give_the_same_bits<E: ExecutionSpace>(exec: &E) {
    compare!(exec, |_, _, _| false, |a, b| [21;
        a + b, a - b, a * b, a / b, -a, a + b.re, a - b.re, a * b.re, a / b.re, b.re + a, b.re - a,
        b.re * a, b.re / a, 2.0 * a * Complex::I, a.conj(), a.inv(), a.scale(b.re), a.unscale(b.im),
        Complex64::new(a.norm_sqr(), a.l1_norm()) + Complex::i(),
        { let mut z = a; z *= b; z /= a; z += 1.0; z -= b; z.im *= 3.0; z },
        if a == b || a.is_nan() { a } else if b.is_finite() { b } else { Complex::ONE },
    ]);
}

fn methods_agree_with_the_crate_s_own<E: ExecutionSpace>(exec: &E) {
    let is_near = |x: f64, y: f64, z: Complex64| {
        y != 0.0 && y.is_finite() && (x - y).abs() < 1e-14 * z.norm().max(1.0)
    };
    compare!(exec, is_near, |a, b| [7;
        a.exp(), a.ln(), a.sqrt(), a.powf(b.re), Complex::cis(a.re), Complex::from_polar(a.re, b.re),
        Complex::new(a.to_polar().0 + b.norm(), a.arg()),
    ]);
}

fn complex_numbers_are_reduced_and_scanned<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    #[kernel]
    fn each(i: usize, z: &[Complex32]) -> Complex32 {
        z[i]
    }

    let z = exec.view_from("z", &[Complex::new(1.0, 1.0); 8])?;
    assert_eq!(exec.parallel_reduce("", 0..8, Sum, each(&z))?, Complex::new(8.0, 8.0));
    exec.parallel_scan("", 0..8, Product, Inclusive(&z), each(&z))?;
    assert_eq!(z.to_vec()?, Vec::from_iter((1..=8).map(|n| Complex::new(1.0, 1.0).powi(n))));
    Ok(())
}
