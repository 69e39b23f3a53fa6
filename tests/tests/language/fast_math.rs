//! `fast_math` code stays near Rust's results, and keeps its faults. Other code is not touched.

use wakeline::ErrorKind;
use wakeline::prelude::*;

use crate::oracle::Random;

wakeline_tests::both_spaces!(
    arithmetic_stays_near_rusts,
    functions_stay_within_their_tolerances,
    other_types_keep_their_operators,
    faults_are_still_reported,
    the_default_neither_fuses_nor_regroups,
    a_helper_can_stay_exact,
    squares_and_whole_quotients_stay_right,
    an_update_of_a_struct_finds_its_place_first,
    functors_and_teams_take_the_option,
);

fn arithmetic_stays_near_rusts<E: ExecutionSpace>(exec: &E) {
    macro_rules! formulas {
        ($a:ident, $b:ident, $c:ident) => {
            [$a * $b + $c, $c + $a * $b, $a * $b - $c, $c - $a * $b, $a / $b, $c / $a.sqrt()]
        };
    }

    #[kernel(fast_math)]
    fn formulas<T: Float>(_i: usize, out: &mut [T; 9], x: &[T; 3]) {
        let [a, b, c] = *x;
        let mut updated = [c; 3];
        updated[0] += a * b;
        updated[1] -= a * b;
        updated[2] /= b;
        let [sum, difference, quotient] = updated;
        *out = [
            a * b + c,
            c + a * b,
            a * b - c,
            c - a * b,
            a / b,
            c / a.sqrt(),
            sum,
            difference,
            quotient,
        ];
    }

    fn check<T: Float, E: ExecutionSpace>(exec: &E) {
        let mut random = Random(5);
        let mut number = || (1.5 + random.within(0.5)).cast::<T>();
        let inputs = Vec::from_iter((0..500).map(|_| [number(), number(), number()]));
        let (x, out) = (exec.view_from("x", &inputs).unwrap(), exec.view("out", 500).unwrap());
        exec.parallel_for("", 0..500, formulas::<T, _>(&out, &x)).unwrap();
        for ([a, b, c], found) in inputs.into_iter().zip(out.to_vec().unwrap()) {
            let expected = formulas!(a, b, c).into_iter().chain([c + a * b, c - a * b, c / b]);
            for (found, expected) in found.into_iter().zip(expected) {
                assert!((found - expected).abs() <= T::EPSILON * 8.cast(), "{found}, {expected}");
            }
        }
    }
    check::<f32, _>(exec);
    check::<f64, _>(exec);
}

fn functions_stay_within_their_tolerances<E: ExecutionSpace>(exec: &E) {
    #[kernel(fast_math)]
    fn functions<T: Float>(_i: usize, out: &mut [T; 14], x: &T) {
        let (x, size, (sin, cos)) = (*x, x.abs() + T::EPSILON, x.sin_cos());
        let (small, large) = (x / 4.cast(), x * 3.cast());
        *out = [
            sin,
            cos,
            x.sin(),
            small.tan(),
            large.exp(),
            large.exp2(),
            x.cbrt(),
            size.ln(),
            size.log2(),
            size.log10(),
            large.tanh(),
            (size + T::ONE).powf(x),
            x.powf(2.cast()),
            x.atan2(size),
        ];
    }

    fn check<T: Float, E: ExecutionSpace>(exec: &E, circular: f64, others: f64) {
        let inputs = Vec::from_iter((-300..300).map(|n| (f64::from(n) * 0.0101).cast::<T>()));
        let (x, out) = (exec.view_from("x", &inputs).unwrap(), exec.view("out", 600).unwrap());
        exec.parallel_for("", 0..600, functions::<T, _>(&out, &x)).unwrap();
        for (x, found) in inputs.into_iter().zip(out.to_vec().unwrap()) {
            let [x, size, small, large] =
                [x, x.abs() + T::EPSILON, x / 4.cast(), x * 3.cast()].map(Number::cast::<f64>);
            let expected = [
                x.sin(),
                x.cos(),
                x.sin(),
                small.tan(),
                large.exp(),
                large.exp2(),
                x.cbrt(),
                size.ln(),
                size.log2(),
                size.log10(),
                large.tanh(),
                (size + 1.0).powf(x),
                x * x,
                x.atan2(size),
            ];
            for (at, (found, expected)) in found.into_iter().zip(expected).enumerate() {
                let tolerance = if at < 4 { circular } else { others } * expected.abs().max(1.0);
                assert!(
                    (found.cast::<f64>() - expected).abs() <= tolerance,
                    "{at} of {x}: {found}"
                );
            }
        }
    }
    check::<f32, _>(exec, 5e-4, 2e-6);
    check::<f64, _>(exec, 1e-15, 1e-14);
}

fn other_types_keep_their_operators<E: ExecutionSpace>(exec: &E) {
    #[device]
    #[derive(Clone, Copy)]
    struct Longest(f32);

    #[device]
    impl std::ops::Mul<f32> for Longest {
        type Output = f32;
        fn mul(self, other: f32) -> f32 {
            self.0.max(other)
        }
    }

    #[device]
    impl Longest {
        fn sin(&mut self) {
            self.0 += 4.0;
        }
    }

    #[kernel(fast_math)]
    fn mixed(i: usize, x: &[f32], n: usize) -> (usize, f32, f32) {
        let (mut count, mut total) = (i * n + n / n, 0.0);
        count -= i * i;
        for item in x.iter() {
            total += item * item / 2.0;
        }
        let mut longest = Longest(x[0]);
        longest.sin();
        (count, longest * x[1] + 1.0, total)
    }

    let x = exec.view_from("x", &[2.0, 4.0]).unwrap();
    let found = exec.parallel_reduce("", 2..3, (Sum, Sum, Sum), mixed(&x, 7));
    assert_eq!(found.unwrap(), (11, 7.0, 10.0));
}

fn faults_are_still_reported<E: ExecutionSpace>(exec: &E) {
    #[kernel(fast_math)]
    fn look_up(i: usize, x: &[f32], at: f32, by: usize) -> f32 {
        x[(at * at + at) as usize] * (i / by) as f32 + 1.0
    }

    let x = exec.view_from("x", &[1.0; 3]).unwrap();
    let run = |at, by| exec.parallel_reduce("", 0..2, Sum, look_up(&x, at, by));
    assert_eq!(run(1.0, 1).unwrap(), 3.0);
    for (at, by) in [(2.0, 1), (1e15, 1), (1.0, 0)] {
        assert_eq!(run(at, by).unwrap_err().kind(), ErrorKind::KernelFault);
    }
}

/// Its square is not a float, so a fused `x * x - x * x` is not zero.
const INEXACT: f32 = 1.0 + f32::EPSILON;

fn the_default_neither_fuses_nor_regroups<E: ExecutionSpace>(exec: &E) {
    #[kernel]
    fn lost(_i: usize, x: f32, square: f32, large: f32, by: f32) -> [f32; 3] {
        [x * x - square, (x + large) - large, 41.0 / by]
    }

    let found = exec.parallel_reduce("", 0..1, Sum, lost(INEXACT, INEXACT * INEXACT, 1e9, 41.0));
    assert_eq!(found.unwrap(), [0.0, 0.0, 1.0]);
}

#[test]
fn the_cpu_fuses_with_the_option() {
    #[kernel(fast_math)]
    fn kept(_i: usize, x: f32, square: f32, by: f32) -> [f32; 2] {
        [x * x - square, 41.0 / by]
    }

    let expected = [f32::EPSILON * f32::EPSILON, 1.0_f32.next_down()];
    assert_eq!(kept::call(0, INEXACT, INEXACT * INEXACT, 41.0), expected);
}

fn a_helper_can_stay_exact<E: ExecutionSpace>(exec: &E) {
    #[device(fast_math = false)]
    fn lost(x: f32, large: f32) -> f32 {
        (x + large) - large
    }

    #[kernel(fast_math)]
    fn draw(i: usize, out: &mut [f32; 2], x: f32, large: f32) {
        *out = [lost(x, large), Rng::new(7, i as u64).normal()];
    }

    let out = exec.view("out", 200).unwrap();
    exec.parallel_for("", 0..200, draw(&out, 1.0, 1e9)).unwrap();
    let expected = Vec::from_iter((0..200).map(|i| [0.0, Rng::new(7, i).normal::<f32>()]));
    assert_eq!(out.to_vec().unwrap(), expected);
}

fn functors_and_teams_take_the_option<E: ExecutionSpace>(exec: &E) {
    struct Scaled<E: ExecutionSpace> {
        x: View<f32, E>,
        by: f32,
    }
    struct Squares;

    #[device(fast_math)]
    fn square_plus(x: f32, term: f32) -> f32 {
        x * x + term
    }

    #[kernel(fast_math)]
    impl<E: ExecutionSpace> Scaled<E> {
        fn squares(_: Squares, _i: usize, team: Team, x: &[f32], by: f32) -> f32 {
            team.reduce(0..x.len(), Sum, |k| square_plus(x[k] / by, 1.0))
        }
    }

    let scaled = Scaled { x: exec.view_from("x", &[2.0, 4.0, 6.0]).unwrap(), by: 2.0 };
    assert_eq!(exec.parallel_reduce("", 0..1, Sum, scaled.kernel(Squares)).unwrap(), 17.0);
}

fn squares_and_whole_quotients_stay_right<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    #[kernel(fast_math)]
    fn both(i: usize, out: &mut [f32; 2], divisor: f32, exponent: f32) {
        let x = i as f32;
        *out = [(-x).powf(exponent), (x * divisor).div_euclid(divisor)];
    }

    let out = exec.view("out", 200)?;
    exec.parallel_for("", 0..200, both(&out, 41.0, 2.0))?;
    assert_eq!(out.to_vec()?, Vec::from_iter((0..200_u8).map(f32::from).map(|x| [x * x, x])));
    Ok(())
}

fn an_update_of_a_struct_finds_its_place_first<E: ExecutionSpace>(
    exec: &E,
) -> wakeline::Result<()> {
    #[device]
    #[derive(Clone, Copy)]
    struct Total(f32);

    #[device]
    impl std::ops::AddAssign<f32> for Total {
        fn add_assign(&mut self, term: f32) {
            self.0 += term;
        }
    }

    #[kernel(fast_math)]
    fn update(_i: usize, out: &mut [f32; 2], x: f32) {
        let (mut totals, mut k) = ([Total(0.0); 2], 0);
        totals[k] += x * {
            k += 1;
            2.0
        };
        *out = [totals[0].0, totals[k].0];
    }

    let out = exec.view("out", 1)?;
    exec.parallel_for("", 0..1, update(&out, 3.0))?;
    assert_eq!(out.to_vec()?, [[6.0, 0.0]]);
    Ok(())
}
