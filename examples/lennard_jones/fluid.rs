//! Lennard-Jones particles in a periodic cube, in reduced units, moved by velocity Verlet.
//!
//! Each step sorts the particles into cells that are at least as wide as the cutoff, so that a
//! particle meets only those of 27 cells.

use wakeline::Result;
use wakeline::prelude::*;

use super::vector::Vector;

const DENSITY: f64 = 0.8442;
const TEMPERATURE: f64 = 1.44;
const CUTOFF: f64 = 2.5;
const TIME_STEP: f64 = 0.005;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Particle {
    pub position: Vector,
    pub velocity: Vector,
    pub force: Vector,
    /// Its half of the energy of each pair that it is in.
    pub potential: f64,
    cell: u32,
    /// How many particles came to the cell before it.
    slot: u32,
}

#[device]
#[derive(Clone, Copy)]
pub struct Cube {
    pub side: f64,
    /// How many cells lie along each side.
    cells: i32,
}

#[device]
impl Cube {
    fn wrap(self, Vector { x, y, z }: Vector) -> Vector {
        let wrap = |x: f64| x - self.side * (x / self.side).floor();
        Vector { x: wrap(x), y: wrap(y), z: wrap(z) }
    }

    fn coordinates(self, Vector { x, y, z }: Vector) -> [i32; 3] {
        let scale = self.cells as f64 / self.side;
        let coordinate = |x: f64| ((x * scale) as i32).min(self.cells - 1);
        [coordinate(x), coordinate(y), coordinate(z)]
    }

    fn cell(self, [x, y, z]: [i32; 3]) -> usize {
        ((z * self.cells + y) * self.cells + x) as usize
    }

    /// The coordinate inside the cube of a cell that may be just outside, and how far it is away.
    fn image(self, coordinate: i32) -> (i32, f64) {
        match coordinate {
            -1 => (self.cells - 1, -self.side),
            _ if coordinate == self.cells => (0, self.side),
            _ => (coordinate, 0.0),
        }
    }
}

/// For two particles that are near enough, the force over the distance, and a quarter of the
/// energy. The energy is shifted to be zero at the cutoff.
#[device]
pub fn pair(separation: Vector) -> Option<(f64, f64)> {
    const AT_CUTOFF: f64 = 1.0 / (CUTOFF * CUTOFF * CUTOFF * CUTOFF * CUTOFF * CUTOFF);
    const SHIFT: f64 = AT_CUTOFF * (1.0 - AT_CUTOFF);
    let square = separation.length_squared();
    if square >= CUTOFF * CUTOFF || square == 0.0 {
        return None;
    }
    let inverse = 1.0 / square;
    let sixth = inverse * inverse * inverse;
    Some((48.0 * sixth * (sixth - 0.5) * inverse, sixth.mul_add(sixth - 1.0, SHIFT)))
}

/// The particles of cell `c` are at `positions[starts[c]..starts[c + 1]]`.
#[device]
#[derive(Clone, Copy)]
struct CellList<'a> {
    starts: &'a [u32],
    positions: &'a [Vector],
}

/// Fills a face-centred cubic lattice of `units` unit cells along each side.
#[kernel]
fn place(i: usize, particle: &mut Particle, units: usize, cube: Cube, seed: u64) {
    const BASIS: [[f64; 3]; 4] =
        [[0.0, 0.0, 0.0], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]];
    let (unit, [x, y, z]) = (i / 4, BASIS[i % 4]);
    let along = |unit: usize, offset: f64| (unit % units) as f64 + offset + 0.25;
    let site =
        Vector { x: along(unit, x), y: along(unit / units, y), z: along(unit / units / units, z) };
    particle.position = site * (cube.side / units as f64);
    let mut rng = Rng::new(seed, i as u64);
    particle.velocity =
        Vector { x: rng.normal(), y: rng.normal(), z: rng.normal() } * TEMPERATURE.sqrt();
}

#[kernel]
fn drift(_i: usize, particle: &mut Particle, counts: Atomic<u32>, cube: Cube, dt: f64) {
    particle.velocity += particle.force * (dt / 2.0);
    particle.position = cube.wrap(particle.position + particle.velocity * dt);
    let cell = cube.cell(cube.coordinates(particle.position));
    particle.cell = cell as u32;
    particle.slot = counts.fetch_add(cell, 1);
}

#[kernel]
fn count(_cell: usize, count: &u32) -> u32 {
    *count
}

#[kernel]
fn enlist(i: usize, particle: &Particle, starts: &[u32], members: Scatter<u32>) {
    members.set((starts[particle.cell as usize] + particle.slot) as usize, i as u32);
}

/// Particles come to a cell in any order. Sorting them fixes the order of each sum of forces, and
/// so makes every run give the same bits.
#[kernel]
fn sort(_cell: usize, members: SegmentMut<u32>) {
    for unsorted in 1..members.len() {
        let mut at = unsorted;
        while at > 0 && members[at - 1] > members[at] {
            members.swap(at - 1, at);
            at -= 1;
        }
    }
}

#[kernel]
fn gather(_i: usize, sorted: &mut Particle, position: &mut Vector, member: &u32, all: &[Particle]) {
    *sorted = all[*member as usize];
    *position = sorted.position;
}

#[kernel]
fn interact(_i: usize, particle: &mut Particle, list: CellList<'_>, cube: Cube, dt: f64) {
    let [home_x, home_y, home_z] = cube.coordinates(particle.position);
    let (mut force, mut potential) = (Vector::ZERO, 0.0);
    for z in home_z - 1..home_z + 2 {
        for y in home_y - 1..home_y + 2 {
            for x in home_x - 1..home_x + 2 {
                let ((x, dx), (y, dy), (z, dz)) = (cube.image(x), cube.image(y), cube.image(z));
                let here = particle.position - Vector { x: dx, y: dy, z: dz };
                let cell = cube.cell([x, y, z]);
                let (first, end) = (list.starts[cell] as usize, list.starts[cell + 1] as usize);
                for &other in &list.positions[first..end] {
                    let separation = here - other;
                    if let Some((push, energy)) = pair(separation) {
                        force = separation.mul_add(push, force);
                        potential += energy;
                    }
                }
            }
        }
    }
    particle.force = force;
    particle.potential = 2.0 * potential;
    particle.velocity += force * (dt / 2.0);
}

#[kernel]
fn energy(_i: usize, particle: &Particle) -> f64 {
    particle.potential + particle.velocity.length_squared() / 2.0
}

pub struct Fluid<E: ExecutionSpace> {
    pub cube: Cube,
    /// In the order of their cells.
    pub particles: View<Particle, E>,
    spare: View<Particle, E>,
    list: CellListViews<E>,
    members: View<u32, E>,
}

impl<E: ExecutionSpace> Fluid<E> {
    /// A hot crystal of `4 * units^3` particles, which soon melts.
    pub fn new(exec: &E, units: usize, seed: u64) -> Result<Self> {
        let n = 4 * units.pow(3);
        let side = (n as f64 / DENSITY).cbrt();
        let cube = Cube { side, cells: (side / CUTOFF) as i32 };
        let cells = cube.cells.pow(3) as usize;
        let mut fluid = Self {
            cube,
            particles: exec.view("particles", n)?,
            spare: exec.view("spare particles", n)?,
            list: CellListViews {
                starts: exec.view("starts", cells + 1)?,
                positions: exec.view("positions", n)?,
            },
            members: exec.view("members", n)?,
        };
        exec.parallel_for("place", 0..n, place(&fluid.particles, units, cube, seed))?;
        // A step of no length finds the first forces.
        fluid.advance(exec, 0.0)?;
        Ok(fluid)
    }

    pub fn step(&mut self, exec: &E) -> Result<()> {
        self.advance(exec, TIME_STEP)
    }

    fn advance(&mut self, exec: &E, dt: f64) -> Result<()> {
        let Self { cube, particles, spare, list, members } = self;
        let CellListViews { starts, positions } = &*list;
        let (n, cells) = (particles.len(), starts.len() - 1);
        // `starts` first counts the particles of each cell, and is then scanned in place.
        exec.fill(starts, 0)?;
        exec.parallel_for("drift", 0..n, drift(particles, starts, *cube, dt))?;
        exec.parallel_scan("starts", 0..cells + 1, Sum, Exclusive(starts), count(starts))?;
        exec.parallel_for("enlist", 0..n, enlist(particles, starts, members))?;
        exec.parallel_for("sort", 0..cells, sort((members, starts)))?;
        exec.parallel_for("gather", 0..n, gather(spare, positions, members, particles))?;
        std::mem::swap(particles, spare);
        exec.parallel_for("interact", 0..n, interact(particles, &*list, *cube, dt))
    }

    /// Kinetic and potential, for each particle.
    pub fn energy(&self, exec: &E) -> Result<f64> {
        let n = self.particles.len();
        Ok(exec.parallel_reduce("energy", 0..n, Sum, energy(&self.particles))? / n as f64)
    }
}
