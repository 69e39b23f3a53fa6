//! A 1-D heat solver, written once: check its answer, assert on how it ran, and time it.
//!
//! It computes in `f32`, which every GPU has.

mod common;

use std::f64::consts::PI;

use wakeline::prelude::*;

const CELLS: usize = 100_001;
const STEPS: usize = 2;
const RATE: f32 = 0.25;
/// The starting state is a sine with this many half waves.
const WAVES: f64 = 5001.0;

#[kernel]
fn diffuse(i: usize, next: &mut f32, now: &[f32], rate: f32) {
    *next = now[i] + rate * (now[i - 1] - 2.0 * now[i] + now[i + 1]);
}

#[kernel]
fn temperature(i: usize, now: &[f32]) -> f32 {
    now[i]
}

/// Gives the highest temperature after the last step.
fn solve<E: ExecutionSpace>(exec: &E, start: &[f32]) -> wakeline::Result<f32> {
    let _solve = region("solve");
    let (mut now, mut next) = (exec.view_from("even", start)?, exec.view("odd", CELLS)?);
    for _ in 0..STEPS {
        let _step = region("step");
        exec.parallel_for("diffuse", 1..CELLS - 1, diffuse(&next, &now, RATE))?;
        std::mem::swap(&mut now, &mut next);
    }
    exec.parallel_reduce("hottest", 0..CELLS, Max, temperature(&now))
}

/// How `solve` must run on the instance with this id.
fn check(trace: &wakeline::Trace, dev_id: u32) {
    contains_in_order!(trace, [
        PushRegion { name: "solve" },
        repeat(STEPS, [
            BeginParallelFor { name: "diffuse", dev_id, event_id: ?launch },
            EndParallelFor { event_id: ?launch },
        ]),
        BeginParallelReduce { name: "hottest" },
        BeginFence { cause: FenceCause::ReductionResult },
        PopRegion,
    ]);
    contains_times!(trace, BeginFence, 1);
    for step in trace.regions("step") {
        contains_none!(step, BeginDeepCopy | AllocateData);
    }
}

fn run<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    let angle = WAVES * PI / (CELLS - 1) as f64;
    let start: Vec<_> = (0..CELLS).map(|i| (angle * i as f64).sin() as f32).collect();
    let (hottest, trace) = record_with(|| solve(exec, &start));

    // Each step shrinks a sine by a known factor.
    let exact = (1.0 - 4.0 * RATE * (angle as f32 / 2.0).sin().powi(2)).powi(STEPS as i32);
    assert!((hottest? - exact).abs() < 1e-5);
    check(&trace, exec.id());
    println!("{trace}");

    let mut timer = exec.timer();
    timer.start();
    let (again, report) = profile(|| solve(exec, &start));
    timer.stop();
    println!("{report}\nhottest: {:.6}, in {:?}", again?, timer.elapsed()?);
    Ok(())
}

common::on_both_spaces!(run);

#[test]
fn each_assertion_can_fail() {
    let (_, trace) = record_with(|| solve(&Cpu::new(), &vec![0.0; CELLS]));
    common::assert_caught("contains_in_order! failed", || check(&trace, Cpu::new().id()));
    common::assert_extra_caught(run, "contains_times! failed", BeginFence::clone);
    let allocation = |_: &BeginParallelFor| AllocateData::default();
    common::assert_extra_caught(run, "contains_none! failed", allocation);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn on_the_least_of_gpus() {
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["--ignored", "--exact", "on_the_gpu"]);
    let hidden = "f64,atomics64,arithmetic,calibration,limits";
    let output = child.env("WAKELINE_HIDE", hidden).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
}
