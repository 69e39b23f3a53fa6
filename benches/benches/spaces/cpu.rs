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
        for (name, n) in choice.cases(&KERNELS, &SIZES) {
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
        for (name, n) in choice.cases(&["triad", "dot"], &[100, 10_007, 1_000_003, 1 << 25]) {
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
    let ratio = format!("{:.2}", rayon.min(openmp) / ours);
    table.row(&[what, time(ours), time(rayon), time(openmp), ratio]);
    Ok(())
}
