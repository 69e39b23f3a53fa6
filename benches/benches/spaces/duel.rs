//! Rows that set Wakeline beside one peer.

use wakeline::Result;
use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, time};

use crate::case::{Case, SPAN};
use crate::peer::Peer;
use crate::{ROUNDS, kernels};

/// The peer's case, its type and its size.
pub type Theirs<'a> = (&'a str, &'a str, usize);

/// Times are divided by `per`.
pub fn row(
    table: &Table,
    peer: &mut Peer,
    (what, per): (&str, usize),
    (name, ty, n): Theirs<'_>,
    ours: impl FnOnce() -> Result<Case>,
) -> Result<()> {
    let (checksum, ours) = peer.set(name, ty, n, ours);
    let mut ours = ours?;
    ours.assert_agrees(checksum, what);
    let [ours, theirs] = interleaved(ROUNDS, [&mut || ours.time(), &mut || peer.time(SPAN)]);
    let ratio = format!("{:.2}", theirs / ours);
    table.row(&[what.to_owned(), time(ours / per as f64), time(theirs / per as f64), ratio]);
    Ok(())
}

pub fn pipelines<E: ExecutionSpace>(
    table: &Table,
    peer: &mut Peer,
    exec: &E,
    stream_len: usize,
) -> Result<()> {
    let (graph, direct) = (exec.graph_scheduler(), exec.scheduler());
    let stream = ("stream", "f64", stream_len);
    row(table, peer, ("five kernels, graph", 1), stream, || {
        kernels::stream(exec, &graph, stream_len)
    })?;
    row(table, peer, ("five kernels, direct", 1), stream, || {
        kernels::stream(exec, &direct, stream_len)
    })?;
    for n in [10_000, 10_000_000] {
        let (cg, per) = (("cg", "f64", n), kernels::CG_ITERATIONS);
        row(table, peer, (&format!("CG {n}, graph"), per), cg, || kernels::cg(exec, &graph, n))?;
        row(table, peer, (&format!("CG {n}, direct"), per), cg, || kernels::cg(exec, &direct, n))?;
    }
    Ok(())
}
