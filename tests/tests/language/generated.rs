//! Random expressions and control flow, on edge values.

use wakeline::prelude::*;
use wakeline_test_kernels::generated::{Visitor, visit_all};
use wakeline_test_kernels::{Function, Word};

use crate::oracle::{Mismatches, Random};
use crate::{floats, integers};

wakeline_tests::both_spaces!(random_programs_match_rust);

struct Comparison<'a, E> {
    exec: &'a E,
    inputs: Vec<[u64; 7]>,
    wrong: Mismatches,
    runs: usize,
    returns: usize,
}

impl<E: ExecutionSpace> Visitor for Comparison<'_, E> {
    fn visit<F: Function<Input = [u64; 7], Output = u64>>(&mut self, source: &str) {
        self.runs += self.inputs.len();
        self.returns += self.wrong.compare::<F>(self.exec, &self.inputs, source);
    }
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
