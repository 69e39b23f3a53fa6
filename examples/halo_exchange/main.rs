//! Heat on a plate whose rows are divided between MPI ranks. Before each step, neighbours send each
//! other their edge rows.
//!
//! ```text
//! cd examples/halo_exchange
//! cargo build --release && mpirun -n 2 target/release/halo_exchange
//! ```

#[cfg(test)]
mod tests;

use std::f64::consts::PI;

use mpi::collective::SystemOperation;
use mpi::point_to_point::send_receive_into;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use wakeline::prelude::*;
use wakeline::{GpuFeature, Result};

/// The rows of each rank, without the halo row above them and the one below.
const ROWS: usize = 40;
const COLUMNS: usize = 64;
const STEPS: usize = 25;
const RATE: f64 = 0.2;

#[derive(Event, Debug, Clone)]
struct Exchanged {
    with: i32,
}

#[kernel]
fn mode([i, j]: [usize; 2], u: &mut f64, rows_above: usize, angles: [f64; 2]) {
    *u = (angles[0] * (rows_above + i) as f64).sin() * (angles[1] * j as f64).sin();
}

#[kernel]
fn diffuse([i, j]: [usize; 2], next: &mut f64, u: Grid<f64, 2>) {
    let around = u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]];
    *next = u[[i, j]] + RATE * (around - 4.0 * u[[i, j]]);
}

#[kernel]
fn distance(_at: [usize; 2], u: &f64, start: &f64, factor: f64) -> f64 {
    (*u - factor * *start).abs()
}

struct Neighbour {
    rank: i32,
    /// Our row that it needs.
    edge: usize,
    /// Where we keep its row.
    halo: usize,
}

fn neighbours(world: &SimpleCommunicator) -> Vec<Neighbour> {
    let above = Neighbour { rank: world.rank() - 1, edge: 1, halo: 0 };
    let below = Neighbour { rank: world.rank() + 1, edge: ROWS, halo: ROWS + 1 };
    // Even ranks start below and odd ones above, so that all pairs exchange at once.
    let both = if world.rank() % 2 == 0 { [below, above] } else { [above, below] };
    both.into_iter().filter(|it| (0..world.size()).contains(&it.rank)).collect()
}

fn exchange<E: ExecutionSpace>(
    world: &SimpleCommunicator,
    neighbour: &Neighbour,
    u: &View<f64, E, 2>,
) -> Result<()> {
    let row = |i: usize| u.subview([i..i + 1, 0..COLUMNS]);
    let (mut ours, mut theirs) = ([0.0; COLUMNS], [0.0; COLUMNS]);
    row(neighbour.edge)?.copy_to(&mut ours)?;
    let process = world.process_at_rank(neighbour.rank);
    send_receive_into(&ours[..], &process, &mut theirs[..], &process);
    emit(Exchanged { with: neighbour.rank });
    row(neighbour.halo)?.copy_from(&theirs)
}

/// Each step moves one row each way for each neighbour, and waits for nothing else.
fn check(trace: &Trace, neighbours: usize) {
    let row = size_of::<[f64; COLUMNS]>() as u64;
    contains_exactly!(
        trace,
        [repeat(
            STEPS,
            [
                repeat(
                    neighbours,
                    [
                        BeginDeepCopy { src: Allocation { size: row } },
                        BeginFence { cause: FenceCause::ReadBack },
                        EndFence,
                        EndDeepCopy,
                        Exchanged,
                        BeginDeepCopy { dst: Allocation { size: row } },
                        EndDeepCopy,
                    ]
                ),
                BeginParallelFor { name: "diffuse" },
                EndParallelFor,
            ]
        )]
    );
}

fn run<E: ExecutionSpace>(
    exec: &E,
    world: &SimpleCommunicator,
    neighbours: &[Neighbour],
) -> Result<()> {
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    let interior = || [1..ROWS + 1, 1..COLUMNS - 1];
    let angles = [ranks * ROWS + 1, COLUMNS - 1].map(|steps| 3.0 * PI / steps as f64);
    let plate = |label| exec.view_nd::<f64, 2>(label, [ROWS + 2, COLUMNS]);
    let (start, mut now, mut next) = (plate("start")?, plate("even")?, plate("odd")?);
    exec.parallel_for("start", interior(), mode(&start, rank * ROWS, angles))?;
    exec.deep_copy(&now, &start)?;

    let (outcome, trace) = record_with(|| -> Result<()> {
        for _ in 0..STEPS {
            neighbours.iter().try_for_each(|neighbour| exchange(world, neighbour, &now))?;
            exec.parallel_for("diffuse", interior(), diffuse(&next, &now))?;
            std::mem::swap(&mut now, &mut next);
        }
        Ok(())
    });
    outcome?;

    // Each step shrinks this mode of the whole plate by a known factor.
    let factor = 1.0 - 4.0 * RATE * angles.iter().map(|it| (it / 2.0).sin().powi(2)).sum::<f64>();
    let distance = distance(&now, &start, factor.powi(STEPS as i32));
    let (ours, mut error) = (exec.parallel_reduce("error", interior(), Max, distance)?, 0.0);
    world.all_reduce_into(&ours, &mut error, SystemOperation::max());
    assert!(error < 1e-12, "the plate is off by {error}");
    check(&trace, neighbours.len());
    if rank == 0 {
        println!("{ranks} ranks took {STEPS} steps, and are off by at most {error:.1e}");
    }
    Ok(())
}

/// A GPU, if every rank has one. Otherwise those that do would wait for the rest for ever.
fn common_gpu(world: &SimpleCommunicator) -> Option<Gpu> {
    let (gpu, mut all_have_one) = (Gpu::new().ok().filter(|it| it.supports(GpuFeature::F64)), 0);
    world.all_reduce_into(&i32::from(gpu.is_some()), &mut all_have_one, SystemOperation::min());
    gpu.filter(|_| all_have_one == 1)
}

fn main() -> Result<()> {
    // Wakeline has threads of its own, which never call MPI.
    let (universe, _) =
        mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts once");
    let world = universe.world();
    run(&Cpu::new(), &world, &neighbours(&world))?;
    common_gpu(&world).map_or(Ok(()), |gpu| run(&gpu, &world, &neighbours(&world)))
}
