//! Particles that enter a stack of flat layers head on, and are scattered evenly in all directions
//! or absorbed.

use wakeline::Result;
use wakeline::prelude::*;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Layer {
    pub thickness: f32,
    /// The mean distance between two collisions.
    pub free_path: f32,
    /// The chance that a collision scatters the particle.
    pub albedo: f32,
}

#[device]
#[derive(Clone, Copy)]
enum Fate {
    Reflected,
    Absorbed { layer: usize },
    Transmitted,
}

#[device]
fn follow(layers: &[Layer], rng: &mut Rng) -> Fate {
    // The depth is within the layer, and the cosine is that of the angle to straight down.
    let (mut layer, mut depth, mut cosine) = (0, 0.0, 1.0);
    while layer < layers.len() {
        let Layer { thickness, free_path, albedo } = layers[layer];
        depth -= cosine * free_path * (1.0 - rng.uniform::<f32>()).ln();
        // A flight has no memory, so one that reaches a boundary can start afresh there.
        if depth > thickness {
            (layer, depth) = (layer + 1, 0.0);
        } else if depth < 0.0 {
            let Some(above) = layer.checked_sub(1) else { return Fate::Reflected };
            (layer, depth) = (above, layers[above].thickness);
        } else if rng.uniform::<f32>() < albedo {
            cosine = 2.0 * rng.uniform::<f32>() - 1.0;
        } else {
            return Fate::Absorbed { layer };
        }
    }
    Fate::Transmitted
}

#[kernel]
fn transport(particle: usize, layers: &[Layer], tallies: Atomic<u32>, seed: u64) {
    let tally = match follow(layers, &mut Rng::new(seed, particle as u64)) {
        Fate::Reflected => 0,
        Fate::Absorbed { layer } => 1 + layer,
        Fate::Transmitted => 1 + layers.len(),
    };
    tallies.add(tally, 1);
}

pub struct Slab<E: ExecutionSpace> {
    layers: View<Layer, E>,
    /// How many particles were reflected, absorbed in each layer, and transmitted.
    pub tallies: View<u32, E>,
}

impl<E: ExecutionSpace> Slab<E> {
    pub fn new(exec: &E, layers: &[Layer]) -> Result<Self> {
        Ok(Self {
            layers: exec.view_from("layers", layers)?,
            tallies: exec.view("tallies", layers.len() + 2)?,
        })
    }

    /// Adds to the tallies.
    pub fn irradiate(&self, exec: &E, particles: usize, seed: u64) -> Result<()> {
        exec.parallel_for("transport", 0..particles, transport(&self.layers, &self.tallies, seed))
    }
}
