//! Random kernels, on ranges that start anywhere and on arguments that put indices out of range.

use std::panic::{AssertUnwindSafe, catch_unwind};

use wakeline::prelude::*;
use wakeline_test_kernels::lanes::{Launch, Plain, Views, Visitor, visit_all};

const LEN: usize = 400;
const ROW: usize = 19;

#[derive(Default)]
struct Comparison {
    /// How many indices were in launches that did not fault, and how many of those ran in batches.
    returned: usize,
    batched: usize,
}

impl Visitor for Comparison {
    fn visit(&mut self, source: &str, plain: Plain, launch: Launch) {
        let (exec, mut random) = (crate::alone(), fastrand::Rng::with_seed(7));
        let x = Vec::from_iter((0..4000).map(|_| random.u32(..) >> random.u32(..32)));
        let bytes = Vec::from_iter((0..701).map(|_| random.u8(..)));
        let reals = Vec::from_iter(crate::reals(3001).into_iter().map(|it| it as f32));
        for _ in 0..24 {
            let start = random.choice([0, 0, 1, 100, 250]).unwrap();
            let indices = start..random.usize(start..=LEN).max(random.usize(start..=LEN));
            let n = random
                .choice([0, 1, 5, 20, 130, 256, 333, 1000, 1 << 32, usize::MAX - 70])
                .unwrap();
            let s = random.choice([-200, -1, 0, 3, i32::MAX - 150, i32::MIN]).unwrap();
            let t = random.choice([-1.5, 0.0, 0.3, 200.0, f32::NAN]).unwrap();
            let mut own = Vec::from_iter((0..LEN).map(|_| [(); 3].map(|()| random.u32(..))));
            let mut rows = Vec::from_iter((0..LEN * ROW).map(|_| random.u32(..)));
            let views = Views {
                own: exec.view_from("own", &own).unwrap(),
                rows: exec.view_from("rows", &rows).unwrap().reshape([LEN, ROW]).unwrap(),
                x: exec.view_from("x", &x).unwrap(),
                bytes: exec.view_from("bytes", &bytes).unwrap(),
                reals: exec.view_from("reals", &reals).unwrap(),
            };
            let call = |i: usize| {
                plain(i, &mut own[i], &mut rows[i * ROW..][..ROW], &x, &bytes, &reals, n, s, t)
            };
            let expected = catch_unwind(AssertUnwindSafe(|| {
                indices.clone().map(call).fold(0, u64::wrapping_add)
            }));
            let (found, batched) = Cpu::forcing_batches(|tally| {
                (launch(&exec, indices.clone(), &views, (n, s, t)), tally.batched())
            });
            let case = format!("{indices:?}, n = {n}, s = {s}, t = {t}, {source}");
            match expected {
                Ok(sum) => {
                    assert_eq!(found.ok(), Some(sum), "{case}");
                    assert!(
                        views.own.to_vec().unwrap() == own && views.rows.to_vec().unwrap() == rows,
                        "{case}"
                    );
                    (self.returned, self.batched) =
                        (self.returned + indices.len(), self.batched + batched);
                }
                Err(panic) => {
                    let text = panic.downcast_ref::<String>().map(String::as_str);
                    let text = text.or(panic.downcast_ref().copied()).expect("a message");
                    assert!(
                        found.is_err_and(|error| error.to_string().contains(text)),
                        "{text}: {case}"
                    );
                }
            }
        }
    }
}

#[test]
fn random_kernels_match_plain_rust() {
    let mut comparison = Comparison::default();
    visit_all(&mut comparison);
    let Comparison { returned, batched } = comparison;
    println!("{batched} of {returned} indices ran in batches");
    assert!(returned > 10_000 && (!Cpu::has_batches() || batched > returned / 2));
}
