//! Molecular dynamics with cell lists: views of structs, a struct of views, atomics and segments.

#[path = "../common/mod.rs"]
mod common;
mod fluid;
mod vector;

use fluid::{Fluid, Particle, pair};
use vector::Vector;
use wakeline::prelude::*;

const STEPS: usize = 12;

fn momentum(particles: &[Particle]) -> Vector {
    particles.iter().fold(Vector::ZERO, |sum, particle| sum + particle.velocity)
}

/// The force from the nearest image of every particle, with no cells.
fn force_from_all(particle: &Particle, all: &[Particle], side: f64) -> Vector {
    let nearest = |x: f64| x - side * (x / side).round();
    let separations = all.iter().map(|other| particle.position - other.position);
    let separations = separations.map(|Vector { x, y, z }| Vector {
        x: nearest(x),
        y: nearest(y),
        z: nearest(z),
    });
    separations.filter_map(|it| Some(it * pair(it)?.0)).fold(Vector::ZERO, |sum, force| sum + force)
}

fn run<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    let mut fluid = Fluid::new(exec, 6, 1)?;
    let (first_energy, at_first) = (fluid.energy(exec)?, fluid.particles.to_vec()?);
    // The lattice sum of this crystal, with the shift for its 54 neighbours within the cutoff.
    assert!((at_first[0].potential - -6.332_812).abs() < 1e-6);

    let (outcome, trace) = record_with(|| (0..STEPS).try_for_each(|_| fluid.step(exec)));
    outcome?;
    // The cell list is rebuilt on the device, in the memory that it had.
    contains_none!(trace, BeginFence | AllocateData);
    contains_times!(trace, BeginParallelFor { name: "interact" }, STEPS);

    let (energy, particles) = (fluid.energy(exec)?, fluid.particles.to_vec()?);
    assert!((energy - first_energy).abs() < 5e-3, "{first_energy} became {energy}");
    assert!((momentum(&particles) - momentum(&at_first)).length_squared() < 1e-20);
    for particle in particles.iter().step_by(7) {
        let expected = force_from_all(particle, &particles, fluid.cube.side);
        assert!((particle.force - expected).length_squared() < 1e-18);
    }
    println!(
        "{} particles: the energy of each went from {first_energy:.5} to {energy:.5}",
        particles.len()
    );
    Ok(())
}

common::on_both_spaces!(run, F64);

#[test]
fn each_assertion_can_fail() {
    common::assert_extra_caught(run, "contains_none! failed", |_: &EndParallelScan| {
        BeginFence::default()
    });
    common::assert_extra_caught(run, "contains_times! failed", BeginParallelFor::clone);
}
