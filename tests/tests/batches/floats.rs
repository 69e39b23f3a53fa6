//! Every float function gives the native kernel's bits, and not just a close number.

use wakeline::Result;
use wakeline::prelude::*;
use wakeline_test_kernels::Word;

use crate::{batched, reals};

macro_rules! functions {
    (|$x:ident, $y:ident| $($expression:expr,)*) => {
        const EXPRESSIONS: &[&str] = &[$(stringify!($expression)),*];

        #[kernel]
        fn all<T: Float + Word>(_i: usize, out: &mut [u64], operands: &[T; 2]) {
            let ([$x, $y], mut at) = (*operands, 0);
            $(
                at += 1;
                out[at - 1] = ($expression).encode();
            )*
        }
    };
}
functions! {
    |x, y| x.min(y), x.max(y), x.lesser(y), x.greater(y), x.max(T::ZERO), T::ZERO.min(x), x.abs(), x % y,
    x.floor(), x.ceil(), x.trunc(), x.fract(), x.round(), x.round_ties_even(), x.signum(), x.recip(),
    x.div_euclid(y), x.rem_euclid(y), x.mul_add(y, x), x.sqrt(), x.hypot(y), x.powi(5), x.powi(-3),
    x.powi(y.cast::<i8>() as i32), x.cbrt(), x.powf(y), x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.ln_1p(),
    x.log2(), x.log10(), x.log(y), x.sinh(), x.cosh(), x.tanh(), x.sin(), x.cos(), (-x).sin(),
    (-x).cos(), y.sin_cos().0, y.sin_cos().1, x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(y),
    x.asinh(), x.acosh(), x.atanh(), x.midpoint(y), x.to_degrees(), x.next_up(),
}

fn agree<T: Float + Word>() -> Result<()> {
    let special =
        [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 1e-40, 1e-310, 1e30, -1e300, f64::INFINITY, f64::NAN];
    let ordinary = reals(40).into_iter().enumerate().map(|(at, x)| x * (1 << (at / 2)) as f64);
    let numbers = Vec::from_iter(ordinary.chain(special).map(Number::cast::<T>));
    let operands =
        Vec::from_iter(numbers.iter().flat_map(|&x| numbers.iter().map(move |&y| [x, y])));
    let (exec, len) = (Cpu::new(), operands.len());
    let out = exec.view_nd("out", [len, EXPRESSIONS.len()])?;
    batched(len, || {
        exec.parallel_for("", 0..len, all::<T, _>(&out, &exec.view_from("", &operands)?))
    });
    for (found, operands @ [x, y]) in out.to_vec()?.chunks(EXPRESSIONS.len()).zip(&operands) {
        let mut expected = vec![0; found.len()];
        all::call(0, &mut expected, operands);
        for (at, expression) in EXPRESSIONS.iter().enumerate() {
            assert_eq!(found[at], expected[at], "{expression} for {x} and {y}");
        }
    }
    Ok(())
}

#[test]
fn functions_of_singles_and_doubles_have_the_native_bits() -> Result<()> {
    agree::<f32>()?;
    agree::<f64>()
}

#[test]
fn fast_math_stays_close_to_the_exact_result() -> Result<()> {
    #[kernel(fast_math)]
    fn wave(i: usize, sum: &mut f64, x: &[f64], scale: f64) {
        for k in 0..9 {
            *sum += x[k] * (x[i] / scale).sin() - x[i] * x[k];
            *sum = x[k] * x[k] - *sum;
        }
    }

    let (exec, x) = (Cpu::new(), reals(100));
    let sums = exec.view("sums", 100)?;
    batched(100, || exec.parallel_for("", 0..100, wave(&sums, &exec.view_from("x", &x)?, 3.0)));
    for (found, own) in sums.to_vec()?.into_iter().zip(&x) {
        let step = |sum: f64, k: &f64| k * k - (sum + (k * (own / 3.0).sin() - own * k));
        assert!((found - x[..9].iter().fold(0.0, step)).abs() < 1e-9, "{found} for {own}");
    }
    Ok(())
}
