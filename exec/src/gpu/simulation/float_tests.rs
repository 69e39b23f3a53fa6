//! The float code for devices that fuse gives Rust's results, whether they flush subnormal `f32`s or not.

use wakeline_kernel::ir::{self, Binary, Operation, Precision, Shader, Statement, Value};
use wakeline_kernel::{Binding, Body, Data, Float, Number, Program, device, kernel};

use super::floats::Thread;
use crate::gpu::limits::{Exact, Features};
use crate::gpu::spirv::tests::EVERYTHING;
use crate::gpu::{rewrite, shortcuts};

/// A device that only estimates the quotients and roots of `f32`s.
fn estimating(flushes: bool) -> Features {
    Features {
        exact_32: Exact { division: false, roots: false, subnormals: !flushes },
        ..EVERYTHING
    }
}

/// The shader of a kernel that takes two floats, and the values of its result.
fn traced<B: Body, T: Float>(features: &Features) -> (Shader, Vec<Value>) {
    let mut results = Vec::new();
    let shader = ir::build([1; 3], || {
        results = rewrite::traced(features, false, || {
            let arguments =
                [0, 8].map(|offset| Binding::Uniform(vec![ir::argument(T::TYPE, offset)]));
            Program::of::<B>().trace(&[Value::u64(0)], &arguments)
        });
    });
    (shader.unwrap(), results)
}

fn bits<T: Float>(x: T) -> u64 {
    let mut word = 0;
    Data::to_bits(&x, &mut |_, bits| word = bits);
    word
}

fn from_bits<T: Float>(bits: u64) -> T {
    <T as Data>::from_bits(&mut |_| bits)
}

/// Special values, numbers that are hard to round, everyday numbers, and those of every size.
fn operands<T: Float>() -> Vec<[T; 2]> {
    let infinity = bits(T::GREATEST);
    let least_normal = infinity & infinity.wrapping_neg();
    let extreme =
        [0, 1, least_normal, 3 * least_normal + 1, infinity - least_normal, infinity - 1, infinity];
    let special =
        extreme.map(from_bits).into_iter().chain([0.5, 1.0, 3.0, f64::NAN].map(Number::cast));
    let special = special.flat_map(|x: T| [x, -x]);
    let pairs = special.clone().flat_map(|a| special.clone().map(move |b| [a, b]));
    let mut state = 1_u64;
    let mut word = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        state ^ state >> 32
    };
    let seeded = (0..1500).map(|case| match case % 3 {
        0 => [(); 2].map(|()| from_bits(word())),
        1 => [(); 2].map(|()| (word() as i32 as f64 * 1e-9).cast()),
        _ => [(word() as i32 as f64 * 5e-8).cast(), from_bits(word())],
    });
    pairs.chain(shortcuts::hard_cases().map(|a| [a, a + T::ONE])).chain(seeded).collect()
}

fn check<B: Body, T: Float>(tolerance: u64, names: &[&str], expected: impl Fn(T, T) -> Vec<T>) {
    for flushes in [false, true] {
        let (shader, results) = traced::<B, T>(&estimating(flushes));
        let is_flushed = |x: T| flushes && size_of::<T>() == 4 && x.is_subnormal();
        for [a, b] in operands::<T>().into_iter().filter(|it| !it.iter().any(|&x| is_flushed(x))) {
            let arguments = [a, b].map(bits);
            let thread = Thread::run(&shader, &arguments, flushes);
            for ((name, &result), expected) in names.iter().zip(&results).zip(expected(a, b)) {
                let found = from_bits::<T>(thread.bits(result));
                let is_near = bits(found).abs_diff(bits(expected)) <= tolerance && !found.is_nan();
                assert!(
                    is_near
                        || found.is_nan() && expected.is_nan()
                        || is_flushed(expected * 0.75.cast()),
                    "`{name}` of {:?} is {:?}, not {:?}, if flushing is {flushes}",
                    [a, b].map(Number::cast::<f64>),
                    found.cast::<f64>(),
                    expected.cast::<f64>(),
                );
            }
        }
    }
}

/// Compares the expressions, as one kernel, with the standard library's results.
macro_rules! check {
    ($tolerance:literal, |$a:ident, $b:ident| $($expression:expr),* $(,)?) => {
        check!(f32, $tolerance, |$a, $b| $($expression),*);
        check!(f64, $tolerance, |$a, $b| $($expression),*);
    };
    ($T:ident, $tolerance:literal, |$a:ident, $b:ident| $($expression:expr),*) => {{
        const NAMES: &[&str] = &[$(stringify!($expression)),*];

        #[kernel]
        fn table(_i: usize, $a: $T, $b: $T) -> [$T; NAMES.len()] {
            [$($expression),*]
        }
        check::<table, $T>($tolerance, NAMES, |$a, $b| vec![$($expression),*]);
    }};
}

#[test]
fn quotients_roots_and_remainders_are_exact() {
    check!(0, |a, b| a / b, b / a, a.sqrt(), a / 49.0, a / -0.1, a / 1e35, a % b, a % 0.3);
    check!(0, |a, b| a / b, b / b, 1.0 / b, a.recip());
}

#[test]
fn rounding_and_extremes_are_exact() {
    check!(
        0,
        |a, b| a.floor(),
        a.ceil(),
        a.trunc(),
        a.round(),
        a.round_ties_even(),
        a.abs(),
        a.min(b) + 0.0,
        a.max(b) + 0.0
    );
}

#[test]
fn functions_stay_within_their_tolerances() {
    check!(
        2,
        |a, b| a.exp(),
        a.exp2(),
        a.exp_m1(),
        a.ln(),
        a.log2(),
        a.ln_1p(),
        a.powf(b),
        a.powf(2.0),
        a.sin(),
        a.cos(),
        b.cos(),
        a.cbrt(),
        a.hypot(b)
    );
    check!(
        4,
        |a, b| a.tan(),
        a.asin(),
        a.acos(),
        a.atan(),
        a.atan2(b),
        a.sinh(),
        a.cosh(),
        a.tanh(),
        a.asinh(),
        a.acosh(),
        a.atanh(),
        a.log10()
    );
}

fn has(block: &[Statement], test: impl Fn(Value, &Operation) -> bool) -> bool {
    ir::any(
        block,
        &|it| matches!(it, Statement::Define(value, operation) if test(*value, operation)),
    )
}

#[test]
fn a_divisor_that_a_loop_does_not_change_is_inverted_ahead_of_it() {
    macro_rules! divides_in_its_loop {
        ($($option:ident)?; |$sum:ident, $b:ident| $quotient:expr) => {{
            #[kernel($($option)?)]
            fn repeat(_i: usize, a: f64, $b: f64) -> f64 {
                let mut $sum = 1.0;
                while $sum < a {
                    $sum += $quotient;
                }
                $sum
            }
            let (shader, _) = traced::<repeat, f64>(&estimating(true));
            let is_division = |it: &Statement| matches!(it, Statement::Define(_, Operation::Binary(Binary::Div, ..)));
            ir::any(&shader.body, &|it| matches!(it, Statement::Loop(body) if body.iter().any(is_division)))
        }};
    }
    assert!(!divides_in_its_loop!(; |sum, b| sum / b));
    assert!(!divides_in_its_loop!(fast_math; |sum, b| sum / b));
    assert!(divides_in_its_loop!(; |sum, b| b / sum));
}

#[test]
fn helpers_follow_the_kernel_unless_they_say_otherwise() {
    #[device]
    fn plain(a: f32, b: f32) -> f32 {
        a * b
    }

    #[device(fast_math = false)]
    fn exact(a: f32, b: f32) -> f32 {
        a + b
    }

    #[device(fast_math)]
    fn fast(a: f32, b: f32) -> f32 {
        a - b
    }

    macro_rules! precisions {
        ($($option:ident)?) => {{
            #[kernel($($option)?)]
            fn calls(_i: usize, a: f32, b: f32) -> [f32; 3] {
                [exact(a, b), fast(a, b), plain(a, b)]
            }
            let (shader, _) = traced::<calls, f32>(&estimating(true));
            [Binary::Add, Binary::Mul, Binary::Sub].map(|op| {
                has(&shader.body, |value, operation| {
                    matches!(operation, Operation::Binary(it, ..) if *it == op)
                        && shader.precision_of(value) == Precision::Fast
                })
            })
        }};
    }
    assert_eq!(precisions!(), [false, false, true]);
    assert_eq!(precisions!(fast_math), [false, true, true]);
}
