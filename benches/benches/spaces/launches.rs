//! What a launch costs when its kernel does next to nothing.

use std::time::Instant;

use wakeline::Result;
use wakeline::pipeline::Graph;
use wakeline::prelude::*;
use wakeline_benches::{Table, time};

use crate::case::{Case, of_view, weigh};
use crate::duel::row;
use crate::peer::Peer;

const TINY: usize = 256;
const LAUNCHES: usize = 1000;
const INDEPENDENT: usize = 64;

#[kernel]
fn bump(_i: usize, a: &mut f64) {
    *a += 1.0;
}

/// Reads other threads' elements, so a chain of these cannot fuse.
#[kernel]
fn reverse(i: usize, a: &mut f64, b: &[f64]) {
    *a = b[b.len() - 1 - i] + 1.0;
}

type Pair<E> = [View<f64, E>; 2];

fn pair<E: ExecutionSpace>(exec: &E) -> Result<Pair<E>> {
    Ok([exec.view("a", TINY)?, exec.view("b", TINY)?])
}

fn chain<E: ExecutionSpace>(
    exec: &E,
    views: &Pair<E>,
    nodes: usize,
    can_fuse: bool,
) -> Result<Graph<'static>> {
    let add = |chain: Pipeline<'static, _>, node: usize| match can_fuse {
        true => chain.parallel_for("bump", 0..TINY, bump(&views[0])),
        false => {
            chain.parallel_for("reverse", 0..TINY, reverse(&views[1 - node % 2], &views[node % 2]))
        }
    };
    (0..nodes).fold(exec.graph_scheduler().schedule(), add).instantiate()
}

fn direct(exec: &Gpu, launch: fn(&Gpu, &Pair<Gpu>, usize) -> Result<()>) -> Result<Case> {
    let views = pair(exec)?;
    let checksum = of_view(&views[0]);
    Ok(Case::on(exec, move |it| (0..LAUNCHES).try_for_each(|at| launch(it, &views, at)), checksum))
}

fn replayed(exec: &Gpu, can_fuse: bool) -> Result<Case> {
    let views = pair(exec)?;
    let mut graph = chain(exec, &views, LAUNCHES, can_fuse)?;
    Ok(Case::on(exec, move |_| graph.submit(), of_view(&views[0])))
}

fn independent(exec: &Gpu) -> Result<Case> {
    let views = (0..INDEPENDENT).map(|_| exec.view("part", TINY)).collect::<Result<Vec<_>>>()?;
    let kept = views.clone();
    let run = move |it: &Gpu| {
        (0..LAUNCHES)
            .try_for_each(|at| it.parallel_for("bump", 0..TINY, bump(&views[at % INDEPENDENT])))
    };
    Ok(Case::on(exec, run, |()| kept.iter().map(|view| weigh(&view.to_vec().unwrap())).sum()))
}

pub fn run(table: &Table, peer: &mut Peer, exec: &Gpu) -> Result<()> {
    let views = pair(exec)?;
    for (what, kernel) in [("first launch and fence", 0), ("second launch and fence", 1)] {
        let start = Instant::now();
        exec.parallel_for("reverse", 0..TINY, reverse(&views[kernel], &views[1 - kernel]))?;
        exec.fence("first")?;
        table.row(&[what, &time(start.elapsed().as_secs_f64()), "", ""]);
    }
    let mut row = |what, theirs, ours: &dyn Fn() -> Result<Case>| {
        row(table, peer, (what, LAUNCHES), (theirs, "f64", LAUNCHES), ours)
    };
    row("dependent", "launches_dependent", &|| {
        direct(exec, |it, views, at| {
            it.parallel_for("reverse", 0..TINY, reverse(&views[1 - at % 2], &views[at % 2]))
        })
    })?;
    row("independent", "launches_independent", &|| independent(exec))?;
    row("launch and fence", "launches_fenced", &|| {
        direct(exec, |it, views, _| {
            it.parallel_for("bump", 0..TINY, bump(&views[0])).and_then(|()| it.fence("each"))
        })
    })?;
    row("graph: build", "launches_built", &|| {
        let views = pair(exec)?;
        let checksum = of_view(&views[0]);
        Ok(Case::on(exec, move |it| chain(it, &views, LAUNCHES, false).map(drop), checksum))
    })?;
    row("replay, beside a stream", "launches_dependent", &|| replayed(exec, false))?;
    row("replay, beside a graph", "launches_graph_dependent", &|| replayed(exec, false))?;
    row("fused replay, beside a graph", "launches_graph_fusable", &|| replayed(exec, true))
}

/// Building must take the same time for each node, however many there are.
pub fn building<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let table =
        Table::new(&format!("Building a chain on {exec:?}"), &["nodes", "each", "each, fusable"]);
    let views = pair(exec)?;
    for nodes in [1000, 10_000, 100_000] {
        let each = |can_fuse| -> Result<_> {
            drop(chain(exec, &views, nodes, can_fuse)?);
            let start = Instant::now();
            let _graph = chain(exec, &views, nodes, can_fuse)?;
            Ok(time(start.elapsed().as_secs_f64() / nodes as f64))
        };
        table.row(&[nodes.to_string(), each(false)?, each(true)?]);
    }
    Ok(())
}
