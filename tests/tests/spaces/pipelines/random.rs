//! Random graphs, run in every way and compared with a sequential reference.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use wakeline::prelude::*;
use wakeline::{ErrorKind, Result};

use crate::kernels::*;

const VIEWS: usize = 6;
const LEN: usize = 1100;

wakeline_tests::both_spaces!(
    every_scheduler_agrees_with_the_reference,
    happens_before_is_the_closure_of_the_shape
);

#[derive(Debug, Clone, Copy)]
enum Kind {
    Mix,
    MixShorter,
    Reverse,
    Scan,
    SumToFirst,
}

#[derive(Debug, Clone, Copy)]
struct Launch {
    kind: Kind,
    to: usize,
    from: usize,
}

#[derive(Debug, Clone)]
enum Shape {
    Launch(Launch),
    Chain(Vec<Shape>),
    Fork(Vec<Shape>),
}

fn shapes() -> impl Strategy<Value = Shape> {
    use Kind::*;
    let kinds =
        proptest::sample::select(&[Mix, Mix, Mix, MixShorter, Reverse, Scan, SumToFirst][..]);
    let launch = (kinds, 0..VIEWS, 1..VIEWS)
        .prop_map(|(kind, to, step)| Shape::Launch(Launch { kind, to, from: (to + step) % VIEWS }));
    let nested = launch.prop_recursive(2, 5, 2, |inner| {
        prop_oneof![
            vec(inner.clone(), 1..3).prop_map(Shape::Chain),
            vec(inner, 2..3).prop_map(Shape::Fork)
        ]
    });
    vec(nested, 1..5).prop_map(Shape::Chain)
}

#[kernel]
fn mix(i: usize, y: &mut u64, x: &[u64]) {
    *y = (*y * 31 + x[i]) % 1_000_003;
}

#[kernel]
fn small(i: usize, x: &[u64]) -> u64 {
    x[i] % 1000
}

/// The launches in order, and for each pair whether the first comes before the second.
#[derive(Default)]
struct Closure {
    launches: Vec<Launch>,
    before: Vec<Vec<usize>>,
}

impl Closure {
    /// Adds a shape after the launches `earlier`, and gives all that come before what follows it.
    fn add(&mut self, shape: &Shape, mut earlier: Vec<usize>) -> Vec<usize> {
        match shape {
            Shape::Launch(launch) => {
                self.before.push(earlier.clone());
                earlier.push(self.launches.len());
                self.launches.push(*launch);
                earlier
            }
            Shape::Chain(parts) => {
                parts.iter().fold(earlier, |earlier, part| self.add(part, earlier))
            }
            Shape::Fork(parts) => {
                parts.iter().flat_map(|part| self.add(part, earlier.clone())).collect()
            }
        }
    }

    /// Each pair in order, and whether the shape orders it.
    fn pairs(&self) -> impl Iterator<Item = (usize, usize, bool)> {
        let pairs =
            (0..self.launches.len()).flat_map(|later| (0..later).map(move |it| (it, later)));
        pairs.map(|(earlier, later)| (earlier, later, self.before[later].contains(&earlier)))
    }

    fn has_race(&self) -> bool {
        self.pairs().any(|(a, b, is_ordered)| {
            let (a, b) = (self.launches[a], self.launches[b]);
            !is_ordered && (a.to == b.to || a.to == b.from || a.from == b.to)
        })
    }

    fn run(&self, views: &mut [Vec<u64>]) {
        for &Launch { kind, to, from } in &self.launches {
            let (x, y) = (views[from].clone(), &mut views[to]);
            let sums = (0..LEN).scan(0, |sum, i| {
                *sum += small::call(i, &x);
                Some(*sum)
            });
            match kind {
                Kind::Mix => (0..LEN).for_each(|i| mix::call(i, &mut y[i], &x)),
                Kind::MixShorter => (7..LEN).for_each(|i| mix::call(i, &mut y[i], &x)),
                Kind::Reverse => (0..LEN).for_each(|i| reverse_plus_one::call(i, &mut y[i], &x)),
                Kind::Scan => *y = sums.collect(),
                Kind::SumToFirst => y[0] = sums.last().unwrap(),
            }
        }
    }
}

fn build<E: ExecutionSpace, S: RunsOn<E>>(
    shape: &Shape,
    schedulers: &[S],
    views: &[View<u64, E>],
    count: &mut usize,
) -> Pipeline<'static, S> {
    let start = schedulers[*count % schedulers.len()].schedule();
    let mut all = |parts: &[Shape]| {
        Vec::from_iter(parts.iter().map(|it| build(it, schedulers, views, count)))
    };
    match shape {
        Shape::Chain(parts) => all(parts).into_iter().fold(start, Pipeline::followed_by),
        Shape::Fork(parts) => when_all(all(parts)).followed_by(start),
        Shape::Launch(launch) => {
            let (name, y, x) = (count.to_string(), &views[launch.to], &views[launch.from]);
            *count += 1;
            match launch.kind {
                Kind::Mix => start.parallel_for(name, 0..LEN, mix(y, x)),
                Kind::MixShorter => start.parallel_for(name, 7..LEN, mix(y, x)),
                Kind::Reverse => start.parallel_for(name, 0..LEN, reverse_plus_one(y, x)),
                Kind::Scan => start.parallel_scan(name, 0..LEN, Sum, Inclusive(y), small(x)),
                Kind::SumToFirst => start.parallel_reduce_into(
                    name,
                    0..LEN,
                    Sum,
                    &y.subview(0..1).unwrap(),
                    small(x),
                ),
            }
        }
    }
}

fn check<E: ExecutionSpace>(
    exec: &E,
    schedulers: &[impl RunsOn<E>],
    shape: &Shape,
) -> Result<bool> {
    let mut closure = Closure::default();
    closure.add(shape, Vec::new());
    let mut expected =
        Vec::from_iter((1..=VIEWS as u64).map(|k| Vec::from_iter((0..LEN as u64).map(|i| i * k))));
    let views = expected.iter().map(|it| exec.view_from("view", it)).collect::<Result<Vec<_>>>()?;
    let graph = build(shape, schedulers, &views, &mut 0).instantiate();
    if closure.has_race() {
        assert_eq!(graph.unwrap_err().kind(), ErrorKind::Conflict);
        return Ok(false);
    }
    let mut graph = graph?;
    for _ in 0..2 {
        graph.submit()?;
        closure.run(&mut expected);
    }
    for (view, expected) in views.iter().zip(&expected) {
        assert!(view.to_vec()? == *expected);
    }
    Ok(true)
}

fn runner() -> TestRunner {
    let (cases, rng_seed) = (80, RngSeed::Fixed(6));
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    })
}

fn every_scheduler_agrees_with_the_reference<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (instances, ran) = (exec.partition::<3>()?, std::cell::Cell::new(0));
    let outcome = runner().run(&shapes(), |shape| {
        check(exec, &[exec.scheduler()], &shape)?;
        check(exec, &instances.each_ref().map(E::scheduler), &shape)?;
        check(exec, &[exec.graph_scheduler().unfused()], &shape)?;
        ran.set(ran.get() + usize::from(check(exec, &[exec.graph_scheduler()], &shape)?));
        Ok(())
    });
    outcome.unwrap();
    assert!((20..70).contains(&ran.get()), "{} of the shapes had no race", ran.get());
    Ok(())
}

fn happens_before_is_the_closure_of_the_shape<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let instances = exec.partition::<3>()?;
    let views = (0..VIEWS).map(|_| exec.view("view", LEN)).collect::<Result<Vec<_>>>()?;
    let unordered = std::cell::Cell::new(0);
    let outcome = runner().run(&shapes(), |shape| {
        let mut closure = Closure::default();
        closure.add(&shape, Vec::new());
        if closure.has_race() {
            return Ok(());
        }
        let (graph, direct) = ([exec.graph_scheduler()], instances.each_ref().map(E::scheduler));
        let as_graph =
            record(|| assert!(build(&shape, &graph, &views, &mut 0).sync_wait().is_ok()));
        let launched =
            record(|| assert!(build(&shape, &direct, &views, &mut 0).sync_wait().is_ok()));
        for (earlier, later, is_ordered) in closure.pairs() {
            let (a, b) = (earlier.to_string(), later.to_string());
            let (a, b) = (a.as_str(), b.as_str());
            let nodes = pattern![GraphAddNode { name: a }, GraphAddNode { name: b }];
            prop_assert_eq!(nodes.check_happens_before(&as_graph).is_ok(), is_ordered);
            prop_assert_eq!(nodes.check_concurrent(&as_graph).is_ok(), !is_ordered);
            unordered.set(unordered.get() + usize::from(!is_ordered));
            // An instance orders more than the shape does, but never less.
            let launches = pattern![
                BeginParallelFor { name: a }
                    | BeginParallelScan { name: a }
                    | BeginParallelReduce { name: a },
                BeginParallelFor { name: b }
                    | BeginParallelScan { name: b }
                    | BeginParallelReduce { name: b },
            ];
            prop_assert!(!is_ordered || launches.check_happens_before(&launched).is_ok());
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(unordered.get() > 0, "no shape had a fork");
    Ok(())
}
