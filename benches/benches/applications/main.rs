//! Passes over bytes and structs, random numbers and each example's step, beside the same code in
//! OpenMP and CUDA. Every side's result is checked.
//!
//! Words after `--` narrow the run: a space (`cpu`, `gpu`), cases (`bytes`, `multigrid`, ..) and
//! sizes.

#[path = "../../../examples/image_filter/filter.rs"]
mod filter;
#[path = "../../../examples/lennard_jones/fluid.rs"]
mod fluid;
#[path = "../../../examples/lattice_boltzmann/lattice.rs"]
mod lattice;
#[path = "../../../examples/multigrid/levels.rs"]
#[expect(dead_code, reason = "a step does not measure its residual")]
mod levels;
#[path = "../../../examples/breadth_first/search.rs"]
mod search;
#[path = "../../../examples/monte_carlo/transport.rs"]
mod transport;
#[path = "../../../examples/lennard_jones/vector.rs"]
mod vector;

#[path = "../spaces/case.rs"]
#[expect(dead_code, reason = "it has the other benchmark's inputs too")]
mod case;
#[path = "../spaces/choice.rs"]
mod choice;
#[path = "../spaces/peer.rs"]
mod peer;

mod passes;
mod steps;

use case::{Case, SPAN};
use choice::Choice;
use peer::{Peer, Source};
use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, time};

const ROUNDS: usize = 5;
const HEADERS: [Source; 2] = [
    ("applications.hpp", include_str!("peers/applications.hpp")),
    ("random.hpp", include_str!("peers/random.hpp")),
];

/// A row of the table for each size.
struct Work<E> {
    /// The name of the peer's case too.
    name: &'static str,
    /// The type of the peer's case, where it has two.
    ty: &'static str,
    sizes: [usize; 2],
    make: fn(&E, usize) -> wakeline::Result<Case>,
    /// How far the checksums may differ. The peers fuse multiplications and additions, and cuRAND
    /// puts its numbers in another order.
    tolerance: f64,
    yardstick: Yardstick,
}

/// A second peer, which is not the same code.
enum Yardstick {
    None,
    /// A copy of this many bytes for each element.
    Copy(usize),
    /// The peer's case of this name, whose result is the same.
    Variant(&'static str),
}

fn all_work<E: ExecutionSpace>() -> Vec<Work<E>> {
    let work = |name, sizes, make, tolerance| Work {
        name,
        ty: "",
        sizes,
        make,
        tolerance,
        yardstick: Yardstick::None,
    };
    let random = |name, ty, make| Work { ty, ..work(name, [4_000_000, 1 << 26], make, 3e-3) };
    vec![
        Work {
            yardstick: Yardstick::Copy(1),
            ..work("bytes", [10_000_019, 1 << 28], passes::bytes, 0.0)
        },
        Work {
            yardstick: Yardstick::Copy(size_of::<passes::Body>()),
            ..work("structs", [500_009, 1 << 24], passes::structs, 0.0)
        },
        random("uniform", "f32", passes::uniform::<f32, 4, E>),
        random("uniform", "f64", passes::uniform::<f64, 2, E>),
        random("normal", "f32", passes::normal::<f32, 4, E>),
        random("normal", "f64", passes::normal::<f64, 2, E>),
        work("lennard_jones", [20, 50], steps::lennard_jones, 1e-9),
        Work {
            yardstick: Yardstick::Variant("lattice_boltzmann_by_direction"),
            ..work("lattice_boltzmann", [64, 192], steps::lattice_boltzmann, 1e-4)
        },
        work("multigrid", [9, 12], steps::multigrid, 1e-9),
        work("breadth_first", [100_003, 4_000_037], steps::breadth_first, 0.0),
        work("image_filter", [1500, 6000], steps::image_filter, 0.0),
        work("monte_carlo", [100_003, 4_000_037], steps::monte_carlo, 1e-4),
    ]
}

fn compare<E: ExecutionSpace>(
    choice: &Choice,
    exec: &E,
    table: &Table,
    mut peer: Peer,
) -> wakeline::Result<()> {
    let all = all_work::<E>();
    let chosen = choice.among(&all.iter().map(|work| work.name).collect::<Vec<_>>());
    for work in all.iter().filter(|work| chosen.contains(&work.name)) {
        let ty = if work.ty.is_empty() { "f32" } else { work.ty };
        for (name, n) in choice.cases(&[work.name], &work.sizes) {
            let what = [name, work.ty, &n.to_string()].join(" ").replace("  ", " ");
            let (checksum, ours) = peer.set(name, ty, n, || (work.make)(exec, n));
            let mut ours = ours?;
            ours.assert_near(checksum, work.tolerance, &what);
            row(table, &what, &mut ours, &mut peer);
            match work.yardstick {
                Yardstick::None => {}
                Yardstick::Copy(size) => {
                    assert_eq!(peer.set("copy", ty, n * size, || ()).0, (n * size) as f64);
                    row(table, "  beside a copy", &mut ours, &mut peer);
                }
                Yardstick::Variant(name) => {
                    ours.assert_near(peer.set(name, ty, n, || ()).0, work.tolerance, name);
                    row(table, &format!("  beside {name}"), &mut ours, &mut peer);
                }
            }
        }
    }
    Ok(())
}

fn row(table: &Table, what: &str, ours: &mut Case, peer: &mut Peer) {
    let [ours, theirs] = interleaved(ROUNDS, [&mut || ours.time(), &mut || peer.time(SPAN)]);
    table.row(&[what.to_owned(), time(ours), time(theirs), format!("{:.2}", theirs / ours)]);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let choice = Choice::from_arguments();
    let spaces = choice.among(&["cpu", "gpu"]);
    if spaces.contains(&"cpu") {
        let (exec, peer) = (Cpu::new(), Peer::openmp(include_str!("peers/openmp.cpp"), &HEADERS)?);
        let title = format!("CPU, {} threads", exec.threads());
        compare(
            &choice,
            &exec,
            &Table::new(&title, &["case", "Wakeline", "OpenMP", "speed-up"]),
            peer,
        )?;
    }
    if spaces.contains(&"gpu") {
        match (Gpu::new(), Peer::cuda(include_str!("peers/cuda.cu"), &HEADERS, &["-lcurand"])) {
            (Ok(exec), Ok(peer)) => {
                let table =
                    Table::new(exec.device_name(), &["case", "Wakeline", "CUDA", "speed-up"]);
                compare(&choice, &exec, &table, peer)?;
            }
            (Err(cause), _) => println!("\nNo GPU benchmarks: {cause}"),
            (_, Err(cause)) => println!("\nNothing to set the GPU beside: {cause}"),
        }
    }
    Ok(())
}
