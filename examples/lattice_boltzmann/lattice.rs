//! The D3Q19 lattice Boltzmann method with BGK collisions, in a periodic box with solid cells.

use wakeline::Result;
use wakeline::prelude::*;

const DIRECTIONS: usize = 19;

/// The first is at rest, and each of the others is beside its opposite.
#[rustfmt::skip]
const VELOCITIES: [[isize; 3]; DIRECTIONS] = [
    [0, 0, 0],
    [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1],
    [1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0],
    [1, 0, 1], [-1, 0, -1], [1, 0, -1], [-1, 0, 1],
    [0, 1, 1], [0, -1, -1], [0, 1, -1], [0, -1, 1],
];

#[device]
fn opposite(q: usize) -> usize {
    match q {
        0 => 0,
        _ if q % 2 == 1 => q + 1,
        _ => q - 1,
    }
}

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Flow {
    pub density: f32,
    pub velocity: [f32; 3],
}

#[device]
impl Flow {
    fn of(populations: &[f32]) -> Self {
        let (mut density, mut momentum) = (0.0, [0.0; 3]);
        for q in 0..DIRECTIONS {
            density += populations[q];
            for axis in 0..3 {
                momentum[axis] += populations[q] * VELOCITIES[q][axis] as f32;
            }
        }
        let ([x, y, z], inverse) = (momentum, 1.0 / density);
        Self { density, velocity: [x * inverse, y * inverse, z * inverse] }
    }

    fn equilibrium(self, q: usize) -> f32 {
        let weight = match q {
            0 => 1.0 / 3.0,
            1..=6 => 1.0 / 18.0,
            _ => 1.0 / 36.0,
        };
        let ([x, y, z], [cx, cy, cz]) = (self.velocity, VELOCITIES[q]);
        let along = cx as f32 * x + cy as f32 * y + cz as f32 * z;
        weight * self.density * (1.0 + along * (3.0 + 4.5 * along) - 1.5 * (x * x + y * y + z * z))
    }
}

/// The coordinate that a step of `velocity` leads from, on a periodic axis.
#[device]
fn upstream(at: usize, velocity: isize, extent: usize) -> usize {
    match velocity {
        1 if at == 0 => extent - 1,
        1 => at - 1,
        -1 if at + 1 == extent => 0,
        -1 => at + 1,
        _ => at,
    }
}

#[kernel]
fn start(_at: [usize; 3], populations: &mut [f32], flow: &Flow) {
    for (q, population) in populations.iter_mut().enumerate() {
        *population = flow.equilibrium(q);
    }
}

#[kernel]
fn stream_and_collide(
    [i, j, k]: [usize; 3],
    next: &mut [f32],
    now: Grid<f32, 4>,
    solid: Grid<bool, 3>,
    rate: f32,
) {
    if solid[[i, j, k]] {
        return;
    }
    let [ni, nj, nk] = solid.extents();
    let mut arrived = [0.0; DIRECTIONS];
    for q in 0..DIRECTIONS {
        let [ci, cj, ck] = VELOCITIES[q];
        let (a, b, c) = (upstream(i, ci, ni), upstream(j, cj, nj), upstream(k, ck, nk));
        // What this cell sent towards a solid one bounces back.
        arrived[q] = if solid[[a, b, c]] { now[[i, j, k, opposite(q)]] } else { now[[a, b, c, q]] };
    }
    let flow = Flow::of(&arrived);
    for q in 0..DIRECTIONS {
        next[q] = arrived[q] + rate * (flow.equilibrium(q) - arrived[q]);
    }
}

#[kernel]
fn measure(_at: [usize; 3], flow: &mut Flow, populations: Row<f32>) {
    *flow = Flow::of(populations);
}

pub struct Lattice<E: ExecutionSpace> {
    now: View<f32, E, 4>,
    next: View<f32, E, 4>,
    solid: View<bool, E, 3>,
    flow: View<Flow, E, 3>,
    /// How far a collision moves each population towards equilibrium.
    rate: f32,
}

impl<E: ExecutionSpace> Lattice<E> {
    /// `cell` gives the first flow in each cell, or `None` for a solid one.
    pub fn new(
        exec: &E,
        extents: [usize; 3],
        viscosity: f32,
        cell: impl Fn([usize; 3]) -> Option<Flow>,
    ) -> Result<Self> {
        const AT_REST: Flow = Flow { density: 1.0, velocity: [0.0; 3] };
        let [ni, nj, nk] = extents;
        let cells = (0..ni * nj * nk).map(|at| cell([at / nk / nj, at / nk % nj, at % nk]));
        let (solid, flow): (Vec<_>, Vec<_>) =
            cells.map(|it| (it.is_none(), it.unwrap_or(AT_REST))).unzip();
        let lattice = Self {
            now: exec.view_nd("even", [ni, nj, nk, DIRECTIONS])?,
            next: exec.view_nd("odd", [ni, nj, nk, DIRECTIONS])?,
            solid: exec.view_from("solid", &solid)?.reshape(extents)?,
            flow: exec.view_from("flow", &flow)?.reshape(extents)?,
            rate: 1.0 / (3.0 * viscosity + 0.5),
        };
        exec.parallel_for("start", lattice.cells(), start(&lattice.now, &lattice.flow))?;
        exec.deep_copy(&lattice.next, &lattice.now)?;
        Ok(lattice)
    }

    fn cells(&self) -> [std::ops::Range<usize>; 3] {
        self.solid.extents().map(|extent| 0..extent)
    }

    pub fn step(&mut self, exec: &E) -> Result<()> {
        let kernel = stream_and_collide(&self.next, &self.now, &self.solid, self.rate);
        exec.parallel_for("stream and collide", self.cells(), kernel)?;
        std::mem::swap(&mut self.now, &mut self.next);
        Ok(())
    }

    /// The flow in each cell, in row-major order. Solid cells are at rest.
    pub fn flow(&self, exec: &E) -> Result<Vec<Flow>> {
        exec.parallel_for("measure", self.cells(), measure(&self.flow, &self.now))?;
        self.flow.to_vec()
    }
}

/// A flow between two walls across the second axis. It runs along the first axis, and its speed
/// is half a wave across the walls times a whole wave along the third axis.
pub fn shear_wave([_, j, k]: [usize; 3], [_, nj, nk]: [usize; 3], speed: f32) -> Option<Flow> {
    use std::f32::consts::PI;
    // A wall is halfway between a solid cell and a fluid one.
    let across = (PI * (j as f32 - 0.5) / (nj - 2) as f32).sin();
    let along = (2.0 * PI * k as f32 / nk as f32).cos();
    (1..nj - 1)
        .contains(&j)
        .then_some(Flow { density: 1.0, velocity: [speed * across * along, 0.0, 0.0] })
}
