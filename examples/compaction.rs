//! Stream compaction: a scan numbers the elements to keep, and a scatter moves them.

mod common;

use wakeline::prelude::*;

#[device]
fn is_kept(value: i32) -> bool {
    value % 3 == 0 && value > 0
}

#[kernel]
fn flag(_i: usize, value: &i32) -> u32 {
    is_kept(*value) as u32
}

#[kernel]
fn gather(_i: usize, value: &i32, kept_so_far: &u32, kept: Scatter<i32>) {
    if is_kept(*value) {
        kept.set(*kept_so_far as usize - 1, *value);
    }
}

fn compact<E: ExecutionSpace>(exec: &E, values: &View<i32, E>) -> wakeline::Result<View<i32, E>> {
    let n = values.len();
    let kept_so_far = exec.view("kept so far", n)?;
    exec.parallel_scan("number", 0..n, Sum, Inclusive(&kept_so_far), flag(values))?;
    let count = kept_so_far.subview(n.saturating_sub(1)..n)?.to_vec()?.pop().unwrap_or(0);
    let kept = exec.view("kept", count as usize)?;
    exec.parallel_for("gather", 0..n, gather(values, &kept_so_far, &kept))?;
    Ok(kept)
}

/// Only the count comes back to the host, and the result takes no more room than it needs.
fn check(trace: &wakeline::Trace, kept: u64) {
    contains_in_order!(
        trace,
        [
            BeginParallelScan { name: "number" },
            BeginDeepCopy { src: Allocation { size: 4 } },
            AllocateData { alloc: Allocation { label: "kept", size: 4 * kept } },
            BeginParallelFor { name: "gather" },
        ]
    );
    contains_times!(trace, BeginFence, 1);
}

fn run<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    let values: Vec<_> = (0..200_000).map(|i| i * 7919 % 1001 - 500).collect();
    let view = exec.view_from("values", &values)?;
    let (kept, trace) = record_with(|| compact(exec, &view));

    let expected: Vec<_> = values.into_iter().filter(|&value| is_kept(value)).collect();
    assert!(kept?.to_vec()? == expected);
    check(&trace, expected.len() as u64);
    println!("kept {} of {}", expected.len(), view.len());
    Ok(())
}

common::on_both_spaces!(run);

#[test]
fn each_assertion_can_fail() {
    let exec = Cpu::new();
    let values = exec.view_from("values", &[3, 4, 6]).unwrap();
    let (_, trace) = record_with(|| compact(&exec, &values));
    check(&trace, 2);
    common::assert_caught("contains_in_order! failed", || check(&trace, 3));
    common::assert_extra_caught(run, "contains_times! failed", BeginFence::clone);
}
