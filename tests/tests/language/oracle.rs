//! Runs a function on a space and as plain Rust, and compares.

use std::panic::{AssertUnwindSafe, catch_unwind};

use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};
use wakeline_test_kernels::{Function, Word, evaluate};

/// A [`Function`] with this body.
macro_rules! function {
    (|$input:tt: $Input:ty| -> $Output:ty $body:block) => {{
        struct Written;

        #[device]
        impl wakeline_test_kernels::Function for Written {
            type Input = $Input;
            type Output = $Output;

            fn apply($input: $Input) -> $Output $body
        }
        Written
    }};
}

/// One function for many expressions in up to three operands, since each shader takes a while to
/// compile, and the expressions' text. The input's last word chooses the expression.
macro_rules! table {
    (|$($operand:ident),*: $T:ty| $($expression:expr),* $(,)?) => {{
        let function = function!(|input: [u64; 4]| -> u64 {
            use wakeline_test_kernels::Word;
            let mut position = 0;
            $(
                position += 1;
                let $operand = <$T>::decode(input[position - 1]);
            )*
            let mut row = 0;
            $(
                row += 1;
                if input[3] == row - 1 {
                    return ($expression).encode();
                }
            )*
            unreachable!()
        });
        (function, [$(stringify!($expression)),*])
    }};
}

pub fn run<F: Function>(exec: &impl ExecutionSpace, inputs: &[F::Input]) -> Result<Vec<F::Output>> {
    let outputs = exec.view("outputs", inputs.len())?;
    let kernel = evaluate::<F, _>(&outputs, &exec.view_from("inputs", inputs)?);
    exec.parallel_for("evaluate", 0..inputs.len(), kernel)?;
    outputs.to_vec()
}

/// Collects mismatches and fails with them when dropped, so that one run on a device shows all.
#[derive(Default)]
pub struct Mismatches(Vec<String>);

impl Drop for Mismatches {
    fn drop(&mut self) {
        assert!(self.0.is_empty() || std::thread::panicking(), "{}", self.0.join("\n"));
    }
}

impl Mismatches {
    pub fn add(&mut self, what: &str, cases: &[String]) {
        if !cases.is_empty() {
            let some: Vec<_> = cases.iter().step_by(cases.len().div_ceil(6)).cloned().collect();
            self.0.push(format!("{what}: {} wrong\n  {}", cases.len(), some.join("\n  ")));
        }
    }

    /// Each input must give the same output on the space as in Rust, or fault where Rust panics and
    /// for the same reason. Returns how many did not panic.
    pub fn compare<F: Function>(
        &mut self,
        exec: &impl ExecutionSpace,
        inputs: &[F::Input],
        what: &str,
    ) -> usize {
        self.compare_with::<F>(exec, inputs, what, F::apply, PartialEq::eq).len()
    }

    /// The same, with another oracle and test of outputs. Returns the inputs that did not panic.
    pub fn compare_with<F: Function>(
        &mut self,
        exec: &impl ExecutionSpace,
        inputs: &[F::Input],
        what: &str,
        oracle: fn(F::Input) -> F::Output,
        agree: fn(&F::Output, &F::Output) -> bool,
    ) -> Vec<F::Input> {
        let (mut returning, mut expected, mut wrong) = (Vec::new(), Vec::new(), Vec::new());
        for &input in inputs {
            match catch_unwind(AssertUnwindSafe(|| oracle(input))) {
                Ok(output) => {
                    returning.push(input);
                    expected.push(output);
                }
                Err(panic) => {
                    let text = panic.downcast_ref::<String>().map(String::as_str);
                    let reason = reason(text.or(panic.downcast_ref().copied()).expect("a message"));
                    let outcome = run::<F>(exec, &[input]);
                    if !outcome.as_ref().is_err_and(|error| {
                        error.kind() == ErrorKind::KernelFault
                            && reason.iter().any(|words| error.to_string().contains(words))
                    }) {
                        wrong.push(format!(
                            "{input:x?} gave {outcome:x?}, not the fault {reason:?}"
                        ));
                    }
                }
            }
        }
        match run::<F>(exec, &returning) {
            Ok(outputs) => {
                for ((input, output), expected) in returning.iter().zip(outputs).zip(expected) {
                    if !agree(&output, &expected) {
                        wrong.push(format!("{input:x?} gave {output:x?}, not {expected:x?}"));
                    }
                }
            }
            Err(error) => wrong.push(error.to_string()),
        }
        self.add(what, &wrong);
        returning
    }

    /// Compares each expression of a `table!`.
    pub fn compare_table<F, T: Word, const OPERANDS: usize, const ROWS: usize>(
        &mut self,
        exec: &impl ExecutionSpace,
        operands: &[[T; OPERANDS]],
        (_, expressions): (F, [&str; ROWS]),
    ) where
        F: Function<Input = [u64; 4], Output = u64>,
    {
        for (row, expression) in expressions.iter().enumerate() {
            let what = format!("`{expression}` for {}", std::any::type_name::<T>());
            let returns = self.compare::<F>(exec, &table_inputs(operands, row), &what);
            assert!(returns > 0, "{what} always panics");
        }
    }
}

/// Ways to say why Rust panicked. The GPU reports no values.
fn reason(message: &str) -> Vec<String> {
    let words = message.split([':', '.']).next().unwrap_or(message).to_owned();
    let is_about_a_range = message.starts_with("range") || message.starts_with("slice index");
    [words].into_iter().chain(is_about_a_range.then(|| "range out of bounds".into())).collect()
}

/// Compares a function of which at least one input must return.
#[track_caller]
pub fn agree<F: Function>(
    exec: &impl ExecutionSpace,
    inputs: impl IntoIterator<Item = F::Input>,
    _: F,
) {
    let inputs: Vec<_> = inputs.into_iter().collect();
    assert!(Mismatches::default().compare::<F>(exec, &inputs, "the function") > 0);
}

pub fn table_inputs<T: Word, const N: usize>(operands: &[[T; N]], row: usize) -> Vec<[u64; 4]> {
    let input = |operands: &[T; N]| {
        std::array::from_fn(|at| operands.get(at).map_or(row as u64, |operand| operand.encode()))
    };
    operands.iter().map(input).collect()
}

/// Every way to choose `N` of the values, with repeats.
pub fn combinations<T: Copy, const N: usize>(values: &[T]) -> Vec<[T; N]> {
    let count = values.len();
    let nth = |n: usize| std::array::from_fn(|at| values[n / count.pow(at as u32) % count]);
    (0..count.pow(N as u32)).map(nth).collect()
}

/// Seeded random numbers.
pub struct Random(pub u64);

impl Random {
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// From `-bound` to `bound`.
    pub fn within(&mut self, bound: f64) -> f64 {
        self.word() as i64 as f64 / i64::MAX as f64 * bound
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.word() as usize % choices.len()]
    }
}

/// Vulkan lets a device treat subnormal `f32`s as zero. Such a device is tested without them.
pub fn flushes_subnormals<T: Float>(exec: &impl ExecutionSpace) -> bool {
    fn half_of_least<F: Function<Input = f32, Output = f32>>(
        exec: &impl ExecutionSpace,
        _: F,
    ) -> f32 {
        run::<F>(exec, &[f32::MIN_POSITIVE]).unwrap()[0]
    }
    size_of::<T>() == 4 && half_of_least(exec, function!(|x: f32| -> f32 { x * 0.5 })) == 0.0
}

/// Runs the GPU's tests whose names have one of these parts, in a child with these variables.
pub fn run_again(names: &[&str], variables: &[(&str, &str)]) {
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let output =
        again.arg("--ignored").args(names).envs(variables.iter().copied()).output().unwrap();
    let [report, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let has_run = names.iter().all(|name| report.contains(&format!("test {name}")));
    assert!(output.status.success() && has_run, "with {variables:?}:\n{report}{errors}");
}
