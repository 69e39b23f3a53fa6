//! Breadth-first search of a random graph: a struct of views, and `compare_exchange`.

#[path = "../common/mod.rs"]
mod common;
mod search;

use std::collections::VecDeque;

use search::{Search, UNREACHED, random_graph};
use wakeline::prelude::*;

const VERTICES: u32 = 20_000;
const SOURCE: u32 = 17;

fn depths_by_a_queue(starts: &[u32], targets: &[u32]) -> Vec<u32> {
    let mut depths = vec![UNREACHED; starts.len() - 1];
    let mut queue = VecDeque::from([(SOURCE as usize, 0)]);
    while let Some((vertex, depth)) = queue.pop_front() {
        if depths[vertex] == UNREACHED {
            depths[vertex] = depth;
            let edges = &targets[starts[vertex] as usize..starts[vertex + 1] as usize];
            queue.extend(edges.iter().map(|&target| (target as usize, depth + 1)));
        }
    }
    depths
}

fn run<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    let (starts, targets) = random_graph(VERTICES, 5, 1);
    let search = Search::new(exec, &starts, &targets)?;
    let (outcome, trace) = record_with(|| search.run(exec, SOURCE));
    outcome?;

    let depths = search.depths.to_vec()?;
    assert!(depths == depths_by_a_queue(&starts, &targets));
    let reached: Vec<_> = depths.into_iter().filter(|&depth| depth != UNREACHED).collect();
    let levels = reached.iter().max().map_or(0, |&deepest| deepest as usize + 1);
    // The host waits once for each level, and nothing is copied to it.
    contains_times!(trace, BeginFence, levels);
    contains_none!(trace, BeginDeepCopy { dst: Allocation { label: "Slice" } });
    println!("reached {} of {VERTICES} vertices in {levels} levels", reached.len());
    Ok(())
}

common::on_both_spaces!(run);

#[test]
fn each_assertion_can_fail() {
    common::assert_extra_caught(run, "contains_times! failed", BeginFence::clone);
    common::assert_extra_caught(run, "contains_none! failed", |_: &BeginFence| BeginDeepCopy {
        dst: Allocation { label: "Slice".into(), ..Allocation::default() },
        ..BeginDeepCopy::default()
    });
}
