//! Monte Carlo transport through a slab: random numbers, an enum with data, and `let else`.

#[path = "../common/mod.rs"]
mod common;
mod transport;

use transport::{Layer, Slab};
use wakeline::prelude::*;

const PARTICLES: usize = 20_000;

/// The share of the particles in each tally.
fn shares<E: ExecutionSpace>(exec: &E, layers: &[Layer]) -> wakeline::Result<Vec<f32>> {
    let slab = Slab::new(exec, layers)?;
    let (outcome, trace) = record_with(|| slab.irradiate(exec, PARTICLES, 1));
    outcome?;
    // There are no generators to allocate or to seed.
    contains_exactly!(trace, [BeginParallelFor { name: "transport" }, EndParallelFor]);
    let tallies = slab.tallies.to_vec()?;
    assert_eq!(tallies.iter().sum::<u32>() as usize, PARTICLES);
    Ok(tallies.into_iter().map(|tally| tally as f32 / PARTICLES as f32).collect())
}

fn assert_within_four_sigma(share: f32, chance: f32) {
    let sigma = (chance * (1.0 - chance) / PARTICLES as f32).sqrt();
    assert!((share - chance).abs() <= 4.0 * sigma, "{share} is not {chance}");
}

/// Chandrasekhar's result for a slab of endless depth: `1 - H(1) sqrt(1 - albedo)`. His function
/// `H` is found by iterating its integral equation.
fn exact_reflectance(albedo: f32) -> f32 {
    const POINTS: usize = 50;
    let cosines: [f32; POINTS] = std::array::from_fn(|k| (k as f32 + 0.5) / POINTS as f32);
    let improved = |h: &[f32; POINTS], at: f32| {
        let sum: f32 = cosines.iter().zip(h).map(|(cosine, h)| cosine * h / (at + cosine)).sum();
        1.0 / ((1.0 - albedo).sqrt() + albedo / 2.0 * sum / POINTS as f32)
    };
    let h = (0..20).fold([1.0; POINTS], |h, _| cosines.map(|at| improved(&h, at)));
    1.0 - improved(&h, 1.0) * (1.0 - albedo).sqrt()
}

fn run<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    let stack = |albedo, layers: [(f32, f32); 3]| {
        layers.map(|(thickness, free_path)| Layer { thickness, free_path, albedo })
    };

    // With no scattering, the beam fades by Beer and Lambert's law.
    let absorbers = stack(0.0, [(1.0, 2.0), (0.5, 0.5), (3.0, 4.0)]);
    let (found, mut beam) = (shares(exec, &absorbers)?, 1.0);
    for (layer, &absorbed) in absorbers.iter().zip(&found[1..]) {
        let passing = beam * (-layer.thickness / layer.free_path).exp();
        assert_within_four_sigma(absorbed, beam - passing);
        beam = passing;
    }
    assert_within_four_sigma(found[4], beam);

    // What a thick slab reflects depends only on its albedo.
    let reflected = shares(exec, &stack(0.8, [(0.5, 2.0), (0.5, 0.5), (100.0, 1.0)]))?[0];
    let exact = exact_reflectance(0.8);
    assert_within_four_sigma(reflected, exact);
    println!("{reflected:.4} of the particles were reflected, and theory says {exact:.4}");
    Ok(())
}

common::on_both_spaces!(run);

#[test]
fn each_assertion_can_fail() {
    common::assert_extra_caught(run, "contains_exactly! failed", BeginParallelFor::clone);
}
