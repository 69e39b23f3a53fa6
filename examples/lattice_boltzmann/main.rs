//! A shear wave that decays in a channel, by D3Q19 lattice Boltzmann: views of rank 4, of `bool`
//! and of structs.

#[path = "../common/mod.rs"]
mod common;
mod lattice;

use std::f32::consts::PI;

use lattice::{Lattice, shear_wave};
use wakeline::prelude::*;

const EXTENTS: [usize; 3] = [2, 14, 24];
const VISCOSITY: f32 = 0.15;
const SPEED: f32 = 0.02;
const STEPS: usize = 30;

fn run<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    let mut lattice = Lattice::new(exec, EXTENTS, VISCOSITY, |at| shear_wave(at, EXTENTS, SPEED))?;
    let at_first = lattice.flow(exec)?;

    let (outcome, trace) = record_with(|| (0..STEPS).try_for_each(|_| lattice.step(exec)));
    outcome?;
    contains_exactly!(
        trace,
        [repeat(STEPS, [BeginParallelFor { name: "stream and collide" }, EndParallelFor])]
    );

    // By the Navier-Stokes equations, the wave keeps its shape and shrinks by this factor.
    let wave_numbers = [PI / (EXTENTS[1] - 2) as f32, 2.0 * PI / EXTENTS[2] as f32];
    let factor =
        (-VISCOSITY * STEPS as f32 * wave_numbers.iter().map(|k| k * k).sum::<f32>()).exp();
    let flow = lattice.flow(exec)?;
    let errors = flow.iter().zip(&at_first).flat_map(|(now, first)| {
        (0..3).map(|axis| (now.velocity[axis] - factor * first.velocity[axis]).abs() / SPEED)
    });
    let error = errors.fold(0.0, f32::max);
    assert!(error < 0.01, "the velocity is off by {error} of the first speed");
    let mass: f64 = flow.iter().map(|cell| f64::from(cell.density)).sum();
    assert!((mass / flow.len() as f64 - 1.0).abs() < 1e-5);
    println!("the wave has shrunk to {factor:.3} of its speed, to within {error:.4}");
    Ok(())
}

common::on_both_spaces!(run);

#[test]
fn each_assertion_can_fail() {
    common::assert_extra_caught(run, "contains_exactly! failed", BeginParallelFor::clone);
}
