//! A trace drops the checks and comparisons that the ranges of its indices decide. Random indices show
//! whether it drops too many.

use wakeline::prelude::*;
use wakeline_test_kernels::indices::{Visitor, visit_all};

wakeline_tests::both_spaces!(random_indices_compare_and_look_up_as_in_rust);

const X: [u32; 6] = [21, 22, 23, 24, 25, 26];

struct Comparison<'a, E> {
    exec: &'a E,
    inputs: Vec<[usize; 3]>,
}

impl<E: ExecutionSpace> Visitor for Comparison<'_, E> {
    type Space = E;

    fn visit<K: Kernel<E>>(
        &mut self,
        source: &str,
        plain: fn(usize, &mut [u32], &[usize; 3], &[u32]),
        kernel: impl Fn(&View<u32, E, 2>, &View<[usize; 3], E>, &View<u32, E>) -> K,
    ) {
        let Self { exec, inputs } = self;
        let out = exec.view_nd("out", [inputs.len(), 12]).unwrap();
        let (on_device, x) =
            (exec.view_from("inputs", inputs).unwrap(), exec.view_from("x", &X).unwrap());
        exec.parallel_for("", 0..inputs.len(), kernel(&out, &on_device, &x)).unwrap();
        for (i, (found, input)) in out.to_vec().unwrap().chunks(12).zip(inputs.iter()).enumerate() {
            let mut expected = [0; 12];
            plain(i, &mut expected, input, &X);
            for (at, line) in source.lines().skip(2).take(12).enumerate() {
                assert_eq!(found[at], expected[at], "i = {i}, [a, b, c] = {input:?}: {line}");
            }
        }
    }
}

fn random_indices_compare_and_look_up_as_in_rust<E: ExecutionSpace>(exec: &E) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut number = || {
        let near = random.choice([0, 0, 0, 0, 8, 1 << 31, 1 << 32, 1 << 63]).unwrap();
        random.usize(..16).wrapping_add(near).wrapping_sub(if random.bool() { 0 } else { 4 })
    };
    let inputs = (0..600).map(|_| [number(), number(), number()]).collect();
    visit_all(&mut Comparison { exec, inputs });
}
