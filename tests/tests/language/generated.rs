//! Random programs on edge values, against the same text as plain Rust.

use wakeline::Result;
use wakeline::prelude::*;
use wakeline_test_kernels::generated::{Input, LEN, Output, Plain, Visitor, visit_all};
use wakeline_test_kernels::{Function, Word, evaluate};

use crate::oracle::{Mismatches, Random};
use crate::{floats, integers};

wakeline_tests::both_spaces!(random_programs_match_rust);

struct Comparison<'a, E> {
    exec: &'a E,
    inputs: Vec<Input>,
    wrong: Mismatches,
    runs: usize,
    returns: usize,
}

impl<E: ExecutionSpace> Visitor for Comparison<'_, E> {
    type Space = E;

    fn visit<F: Function<Input = Input, Output = Output>, K: Kernel<E>>(
        &mut self,
        plain: Plain,
        gather: impl Fn(&View<u64, E>, &View<u64, E>) -> K,
    ) {
        let Self { exec, inputs, wrong, .. } = self;
        let returning = wrong.compare_with::<F>(*exec, inputs, plain.source, plain.apply, agree);
        self.runs += self.inputs.len();
        self.returns += returning.len();
        if !returning.is_empty() {
            let inputs = Vec::from_iter(returning.into_iter().cycle().take(LEN));
            let wrong = in_graphs::<F, _, _>(self.exec, &inputs, &plain, gather);
            self.wrong.add(plain.source, &wrong.unwrap_or_else(|error| vec![error.to_string()]));
        }
    }
}

fn agree(found: &Output, expected: &Output) -> bool {
    /// The widest tolerance of any function. A device may flush a result that is too small.
    fn is_close<T: Float + Word>(found: u64, expected: u64, least_normal: T) -> bool {
        let is_tiny = |bits| T::decode(bits).abs() <= least_normal;
        found.abs_diff(expected) <= 4 || is_tiny(found) && is_tiny(expected)
    }

    found[0] == expected[0]
        && (1..3).all(|at| is_close(found[at], expected[at], f32::MIN_POSITIVE))
        && (3..5).all(|at| is_close(found[at], expected[at], f64::MIN_POSITIVE))
}

/// Runs the program and its kernel between writers of the view that this reads, fused and unfused.
fn in_graphs<F: Function<Input = Input, Output = Output>, E: ExecutionSpace, K: Kernel<E>>(
    exec: &E,
    inputs: &[Input],
    plain: &Plain,
    gather: impl Fn(&View<u64, E>, &View<u64, E>) -> K,
) -> Result<Vec<String>> {
    #[kernel]
    fn digests(i: usize, x: &mut u64, outputs: &[Output]) {
        *x = outputs[i][0] ^ i as u64;
    }

    let x = Vec::from_iter((0..).zip(inputs).map(|(i, &input)| (plain.apply)(input)[0] ^ i));
    let mut expected = vec![0; LEN];
    expected.iter_mut().enumerate().for_each(|(i, y)| (plain.gather)(i, y, &x));

    let (inputs, mut wrong) = (exec.view_from("inputs", inputs)?, Vec::new());
    for (how, scheduler) in
        [("fused", exec.graph_scheduler()), ("unfused", exec.graph_scheduler().unfused())]
    {
        let (outputs, x, y) =
            (exec.view("outputs", LEN)?, exec.view("x", LEN)?, exec.view("y", LEN)?);
        (scheduler.schedule())
            .parallel_for("", 0..LEN, evaluate::<F, _>(&outputs, &inputs))
            .parallel_for("", 0..LEN, digests(&x, &outputs))
            .parallel_for("", 0..LEN, gather(&y, &x))
            .fill(&x, 0)
            .sync_wait()?;
        wrong.extend((y.to_vec()? != expected).then(|| format!("the graph differs, {how}")));
    }
    Ok(wrong)
}

fn random_programs_match_rust<E: ExecutionSpace>(exec: &E) {
    let mut random = Random(4);
    let (narrow, wide) = (integers::edges::<i32>(), integers::edges::<i64>());
    // A device may flush an `f32` that gets too small.
    let mut reals = floats::edges::<f64>();
    reals.retain(|&x| x == 0.0 || x.is_nan() || x.abs() > 1e-3);
    let input = |_| {
        let [a, b] = [(); 2].map(|()| random.pick(&narrow).encode());
        let [c, d, e] = [(); 3].map(|()| random.pick(&wide).encode());
        [a, b, c, d, e, (random.pick(&reals) as f32).encode(), random.pick(&reals).encode()]
    };
    let mut comparison = Comparison {
        exec,
        inputs: (0..96).map(input).collect(),
        wrong: Mismatches::default(),
        runs: 0,
        returns: 0,
    };
    visit_all(&mut comparison);
    let Comparison { runs, returns, .. } = comparison;
    assert!(runs / 2 < returns && returns < runs, "{returns} of {runs} runs did not panic");
}
