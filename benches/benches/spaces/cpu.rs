//! The CPU space beside rayon and OpenMP.

use wakeline::Result;
use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, time};

use crate::case::{Case, Real, SPAN};
use crate::peer::Peer;
use crate::{Choice, KERNELS, ROUNDS, duel, kernels, rayon_peer};

const SIZES: [usize; 7] = [100, 1000, 10_007, 100_003, 1_000_003, 5_000_011, 1 << 25];

pub fn run(choice: &Choice, peer: &mut Peer) -> Result<()> {
    let exec = Cpu::new();
    let title = |what| format!("CPU, {} threads: {what}", exec.threads());
    let columns = ["case", "Wakeline", "rayon", "OpenMP", "speed-up"];
    if choice.has("kernels") {
        let table = Table::new(&title("kernels"), &columns);
        let sizes = if cfg!(debug_assertions) { &SIZES[..4] } else { &SIZES };
        for (name, n) in choice.cases(&KERNELS, sizes) {
            row::<f32>(&table, peer, name, n, || {
                kernels::kernel_case::<f32, _>(&exec, name, n, false)
            })?;
            row::<f64>(&table, peer, name, n, || {
                kernels::kernel_case::<f64, _>(&exec, name, n, false)
            })?;
        }
    }
    if choice.has("closures") {
        let table = Table::new(&title("closures"), &columns);
        let sizes = [100, 10_007, 1_000_003, 1 << 25];
        let sizes = if cfg!(debug_assertions) { &sizes[..2] } else { &sizes };
        for (name, n) in choice.cases(&["triad", "dot"], sizes) {
            row::<f64>(&table, peer, name, n, || kernels::closure_case(&exec, name, n))?;
        }
    }
    if choice.has("graphs") {
        let table = Table::new(&title("pipelines"), &["case", "Wakeline", "OpenMP", "speed-up"]);
        duel::pipelines(&table, peer, &exec, 1 << 25)?;
    }
    Ok(())
}

fn row<T: Real>(
    table: &Table,
    peer: &mut Peer,
    name: &str,
    n: usize,
    ours: impl FnOnce() -> Result<Case>,
) -> Result<()> {
    let what = format!("{name} {} {n}", T::NAME);
    let (checksum, cases) =
        peer.set(name, T::NAME, n, || (ours(), rayon_peer::kernel_case::<T>(name, n)));
    let (mut ours, mut rayon) = (cases.0?, cases.1);
    ours.assert_agrees(checksum, &what);
    rayon.assert_agrees(checksum, &what);
    let [ours, rayon, openmp] =
        interleaved(ROUNDS, [&mut || ours.time(), &mut || rayon.time(), &mut || peer.time(SPAN)]);
    // The C++ is always optimised, so a debug build has rayon alone for a peer.
    let best = if cfg!(debug_assertions) { rayon } else { rayon.min(openmp) };
    let ratio = format!("{:.2}", best / ours);
    table.row(&[what, time(ours), time(rayon), time(openmp), ratio]);
    Ok(())
}
