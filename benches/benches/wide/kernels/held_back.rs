//! Ten kernels after RAJAPerf, PolyBench and Rodinia that were chosen and written without a look at
//! the compiler or at their speed.

use wakeline::prelude::*;

use crate::data::noise;
use crate::job::{EXACT, F32, F64, Group, Job, entry};

const GROUPS: usize = 32;
const MOMENTS: usize = 25;
const DIRECTIONS: usize = 64;

/// RAJAPerf's LTIMES: the moments of an angular flux.
#[kernel]
fn ltimes([z, g, m]: [usize; 3], phi: &mut f64, ell: Grid<f64, 2>, psi: Grid<f64, 3>) {
    let mut sum = 0.0;
    for d in 0..ell.extents()[1] {
        sum += ell[[m, d]] * psi[[z, g, d]];
    }
    *phi = sum;
}

#[device]
fn triple_product(a: [f64; 3], b: [f64; 3], c: [f64; 3]) -> f64 {
    a[0] * (b[1] * c[2] - b[2] * c[1])
        + a[1] * (b[2] * c[0] - b[0] * c[2])
        + a[2] * (b[0] * c[1] - b[1] * c[0])
}

/// RAJAPerf's VOL3D: the volume of a hexahedron from its eight corners.
#[kernel]
fn zone_volume(
    [i, j, k]: [usize; 3],
    volume: &mut f64,
    x: Grid<f64, 3>,
    y: Grid<f64, 3>,
    z: Grid<f64, 3>,
) {
    let corner = |c: usize| {
        let at = [i + c / 4, j + c / 2 % 2, k + c % 2];
        [x[at], y[at], z[at]]
    };
    let edge = |to: usize, from: usize| {
        let (p, q) = (corner(to), corner(from));
        [p[0] - q[0], p[1] - q[1], p[2] - q[2]]
    };
    let add = |a: [f64; 3], b: [f64; 3]| [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
    let first = triple_product(add(edge(7, 1), edge(6, 0)), edge(7, 2), edge(3, 0));
    let second = triple_product(edge(6, 0), add(edge(7, 2), edge(5, 0)), edge(7, 4));
    let third = triple_product(edge(7, 1), edge(5, 0), add(edge(7, 4), edge(3, 0)));
    *volume = (first + second + third) / 12.0;
}

/// RAJAPerf's INT_PREDICT: a weighted sum of ten streams.
#[kernel]
fn predictor(i: usize, out: &mut f64, px: Grid<f64, 2>, dm: [f64; 7], c0: f64) {
    *out = dm[6] * px[[12, i]]
        + dm[5] * px[[11, i]]
        + dm[4] * px[[10, i]]
        + dm[3] * px[[9, i]]
        + dm[2] * px[[8, i]]
        + dm[1] * px[[7, i]]
        + dm[0] * px[[6, i]]
        + c0 * (px[[4, i]] + px[[5, i]])
        + px[[2, i]];
}

// PolyBench's fdtd-2d: one step of Maxwell's equations, with a source along the first row.

#[kernel]
fn fdtd_ey([i, j]: [usize; 2], next: &mut f32, ey: &f32, hz: Grid<f32, 2>, source: f32) {
    *next = if i == 0 { source } else { *ey - 0.5 * (hz[[i, j]] - hz[[i - 1, j]]) };
}

#[kernel]
fn fdtd_ex([i, j]: [usize; 2], next: &mut f32, ex: &f32, hz: Grid<f32, 2>) {
    *next = *ex - 0.5 * (hz[[i, j]] - hz[[i, j - 1]]);
}

#[kernel]
fn fdtd_hz([i, j]: [usize; 2], next: &mut f32, hz: &f32, ex: Grid<f32, 2>, ey: Grid<f32, 2>) {
    *next = *hz - 0.7 * (ex[[i, j + 1]] - ex[[i, j]] + ey[[i + 1, j]] - ey[[i, j]]);
}

const LINE: usize = 250;

/// The row sweep of PolyBench's adi: a tridiagonal solve along each row.
#[kernel]
fn adi_sweep(i: usize, u: &mut [f64], p: &mut [f64], q: &mut [f64], v: Grid<f64, 2>, r: f64) {
    let (side, centre, last) = (-r / 2.0, 1.0 + r, u.len() - 1);
    p[0] = 0.0;
    q[0] = 1.0;
    for j in 1..last {
        let right = -side * v[[i - 1, j]] + (1.0 + 2.0 * side) * v[[i, j]] - side * v[[i + 1, j]];
        let pivot = side * p[j - 1] + centre;
        p[j] = -side / pivot;
        q[j] = (right - side * q[j - 1]) / pivot;
    }
    u[0] = 1.0;
    u[last] = 1.0;
    for j in (1..last).rev() {
        u[j] = p[j] * u[j + 1] + q[j];
    }
}

const GAMMA: f32 = 1.4;
const FACES: usize = 4;

#[device]
#[derive(Clone, Copy)]
struct Gas {
    /// Density, three momenta and energy.
    state: [f32; 5],
    velocity: [f32; 3],
    pressure: f32,
    /// The speed of the flow plus that of sound.
    wave_speed: f32,
}

#[device]
fn gas_in(cells: Grid<f32, 2>, cell: usize) -> Gas {
    let state: [f32; 5] = std::array::from_fn(|v| cells[[v, cell]]);
    let velocity = [state[1] / state[0], state[2] / state[0], state[3] / state[0]];
    let square = velocity[0] * velocity[0] + velocity[1] * velocity[1] + velocity[2] * velocity[2];
    let pressure = (GAMMA - 1.0) * (state[4] - 0.5 * state[0] * square);
    let wave_speed = square.sqrt() + (GAMMA * pressure / state[0]).sqrt();
    Gas { state, velocity, pressure, wave_speed }
}

#[device]
fn flux_through(gas: Gas, normal: [f32; 3]) -> [f32; 5] {
    let speed =
        gas.velocity[0] * normal[0] + gas.velocity[1] * normal[1] + gas.velocity[2] * normal[2];
    [
        gas.state[0] * speed,
        gas.state[1] * speed + gas.pressure * normal[0],
        gas.state[2] * speed + gas.pressure * normal[1],
        gas.state[3] * speed + gas.pressure * normal[2],
        (gas.state[4] + gas.pressure) * speed,
    ]
}

/// Turns an offset into a cell's number. One face in 32, and any past the ends, is a wall.
#[kernel]
fn connect_face([_face, i]: [usize; 2], other: &mut i32, cells: i32) {
    let cell = i as i32 + *other - 1000;
    *other = if *other % 32 == 0 || cell < 0 || cell >= cells { -1 } else { cell };
}

#[kernel]
fn raise_gas([v, _i]: [usize; 2], value: &mut f32) {
    if v == 0 {
        *value += 1.5;
    } else if v == 4 {
        *value += 4.0;
    }
}

/// Rodinia's CFD: the fluxes of the Euler equations on an unstructured mesh.
#[kernel]
fn euler_flux(
    i: usize,
    out: &mut [f32],
    cells: Grid<f32, 2>,
    neighbours: Grid<i32, 2>,
    normals: Grid<f32, 3>,
) {
    let own = gas_in(cells, i);
    let mut flux = [0.0_f32; 5];
    for face in 0..FACES {
        let normal = [normals[[0, face, i]], normals[[1, face, i]], normals[[2, face, i]]];
        let neighbour = neighbours[[face, i]];
        if neighbour >= 0 {
            let other = gas_in(cells, neighbour as usize);
            let area =
                (normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]).sqrt();
            let viscosity = -0.1 * area * (own.wave_speed + other.wave_speed);
            let (inner, outer) = (flux_through(own, normal), flux_through(other, normal));
            for v in 0..5 {
                flux[v] +=
                    viscosity * (own.state[v] - other.state[v]) + 0.5 * (inner[v] + outer[v]);
            }
        } else {
            for axis in 0..3 {
                flux[1 + axis] += normal[axis] * own.pressure;
            }
        }
    }
    for v in 0..5 {
        out[v] = flux[v];
    }
}

const PER_BOX: usize = 30;

/// Rodinia's lavaMD: the potential and force from the particles in a box and in those around it.
#[kernel]
fn lava_md(i: usize, out: &mut [f64], at: Grid<f64, 2>, charge: &[f64], side: usize, a2: f64) {
    let home = i / PER_BOX;
    let (bx, by, bz) = (home / (side * side), home / side % side, home % side);
    let (mut potential, mut fx, mut fy, mut fz) = (0.0, 0.0, 0.0, 0.0);
    for x in bx.saturating_sub(1)..(bx + 2).min(side) {
        for y in by.saturating_sub(1)..(by + 2).min(side) {
            for z in bz.saturating_sub(1)..(bz + 2).min(side) {
                let first = ((x * side + y) * side + z) * PER_BOX;
                for j in first..first + PER_BOX {
                    let dx = at[[i, 0]] - at[[j, 0]];
                    let dy = at[[i, 1]] - at[[j, 1]];
                    let dz = at[[i, 2]] - at[[j, 2]];
                    let term = charge[j] * (-a2 * (dx * dx + dy * dy + dz * dz)).exp();
                    potential += term;
                    fx += 2.0 * term * dx;
                    fy += 2.0 * term * dy;
                    fz += 2.0 * term * dz;
                }
            }
        }
    }
    out[0] = potential;
    out[1] = fx;
    out[2] = fy;
    out[3] = fz;
}

const RESIDUES: usize = 37;
const LETTERS: usize = 24;

/// Rodinia's Needleman-Wunsch, as the score of each of many short sequences against one query.
#[kernel]
fn alignment(
    _i: usize,
    score: &mut i32,
    sequence: Row<u8>,
    query: &[u8],
    similarity: Grid<i32, 2>,
    penalty: i32,
) {
    let mut row: [i32; RESIDUES + 1] = std::array::from_fn(|j| -(j as i32) * penalty);
    for &letter in query {
        let mut diagonal = row[0];
        row[0] -= penalty;
        for j in 1..=RESIDUES {
            let matched = diagonal + similarity[[letter as usize, sequence[j - 1] as usize]];
            diagonal = row[j];
            row[j] = matched.max(row[j] - penalty).max(row[j - 1] - penalty);
        }
    }
    *score = row[RESIDUES];
}

const FRAME: [usize; 2] = [480, 640];

/// The offsets of the pixels in a disc of radius 5.
fn disc() -> Vec<[i32; 2]> {
    let square = (-4..=4).flat_map(|y| (-4..=4).map(move |x| [y, x]));
    square.filter(|[y, x]| y * y + x * x < 25).collect()
}

/// Rodinia's particle filter: a particle's new weight, from the pixels in a disc around it.
#[kernel]
fn likelihood(
    i: usize,
    weight: &mut f64,
    ys: &[f64],
    xs: &[f64],
    frame: Grid<u8, 2>,
    disc: &[[i32; 2]],
) {
    let [height, width] = frame.extents();
    let (y, x) = (ys[i].round() as i32, xs[i].round() as i32);
    let mut sum = 0;
    for &[dy, dx] in disc {
        let row = (y + dy).clamp(0, height as i32 - 1);
        let column = (x + dx).clamp(0, width as i32 - 1);
        let pixel = frame[[row as usize, column as usize]] as i32;
        sum += (pixel - 100) * (pixel - 100) - (pixel - 228) * (pixel - 228);
    }
    *weight = (sum as f64 / 5000.0 / disc.len() as f64).exp();
}

const DIMENSIONS: usize = 34;

/// Rodinia's streamcluster: what a point would save if a centre were opened at `candidate`.
#[kernel]
fn cluster_gain(
    i: usize,
    points: Grid<f32, 2>,
    weight: &[f32],
    cost: &[f32],
    candidate: usize,
) -> f64 {
    let mut distance = 0.0;
    for d in 0..points.extents()[0] {
        let offset = points[[d, i]] - points[[d, candidate]];
        distance += offset * offset;
    }
    let saving = cost[i] - distance * weight[i];
    if saving > 0.0 { saving as f64 } else { 0.0 }
}

pub fn group<E: ExecutionSpace>() -> Group<E> {
    let entries = vec![
        entry("ltimes", [7, 350, 12_000], F64, |exec: &E, n| {
            let ell = noise(exec, [MOMENTS, DIRECTIONS], 1, -1.0..1.0)?;
            let psi = noise(exec, [n, GROUPS, DIRECTIONS], 2, 0.0..1.0)?;
            Job::writing(exec.view_nd("phi", [n, GROUPS, MOMENTS])?, move |exec, phi| {
                exec.parallel_for("", [0..n, 0..GROUPS, 0..MOMENTS], ltimes(phi, &ell, &psi))
            })
        }),
        entry("zone_volume", [13, 123, 291], F64, |exec, n| {
            let nodes = |seed| noise(exec, [n + 1; 3], seed, 0.0..1.0);
            let (x, y, z) = (nodes(1)?, nodes(2)?, nodes(3)?);
            Job::writing(exec.view_nd("volume", [n; 3])?, move |exec, volume| {
                exec.parallel_for("", [0..n, 0..n, 0..n], zone_volume(volume, &x, &y, &z))
            })
        }),
        entry("predictor", [1003, 1_500_007, 12_000_007], F64, |exec, n| {
            let px = noise(exec, [13, n], 1, -1.0..1.0)?;
            let dm = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7];
            Job::writing(exec.view("out", n)?, move |exec, out| {
                exec.parallel_for("", 0..n, predictor(out, &px, dm, 1.5))
            })
        }),
        entry("fdtd_2d", [45, 1900, 5400], F32, |exec, n| {
            let m = n + n / 5;
            let field = |seed| noise(exec, [n, m], seed, -1.0..1.0);
            let (ex, ey, hz) = (field(1)?, field(2)?, field(3)?);
            let (next_ex, next_ey) = (exec.view_nd("ex", [n, m])?, exec.view_nd("ey", [n, m])?);
            Job::writing(exec.view_nd("hz", [n, m])?, move |exec, next| {
                exec.parallel_for("", [0..n, 0..m], fdtd_ey(&next_ey, &ey, &hz, 0.25))?;
                exec.parallel_for("", [0..n, 1..m], fdtd_ex(&next_ex, &ex, &hz))?;
                exec.parallel_for("", [0..n - 1, 0..m - 1], fdtd_hz(next, &hz, &next_ex, &next_ey))
            })
        }),
        entry("adi_sweep", [45, 5000, 50_000], F64, |exec, n| {
            let v = noise(exec, [n, LINE], 1, 0.0..1.0)?;
            let (p, q) = (exec.view_nd("p", [n, LINE])?, exec.view_nd("q", [n, LINE])?);
            Job::writing(exec.view_nd("u", [n, LINE])?, move |exec, u| {
                exec.parallel_for("", 1..n - 1, adi_sweep(u, &p, &q, &v, 0.75))
            })
        }),
        entry("euler_flux", [1003, 232_536, 6_000_011], F32, |exec, n| {
            let cells = noise(exec, [5, n], 1, -0.5..0.5)?;
            exec.parallel_for("", [0..5, 0..n], raise_gas(&cells))?;
            let neighbours = noise(exec, [FACES, n], 2, 0.0..2000.0)?;
            exec.parallel_for("", [0..FACES, 0..n], connect_face(&neighbours, n as i32))?;
            let normals = noise(exec, [3, FACES, n], 3, -1.0..1.0)?;
            Job::writing(exec.view_nd("flux", [n, 5])?, move |exec, flux| {
                exec.parallel_for("", 0..n, euler_flux(flux, &cells, &neighbours, &normals))
            })
        }),
        entry("lava_md", [3, 6, 22], F64, |exec, side| {
            let n = side * side * side * PER_BOX;
            let (at, charge) = (noise(exec, [n, 3], 1, 0.0..1.0)?, noise(exec, [n], 2, 0.0..1.0)?);
            Job::writing(exec.view_nd("out", [n, 4])?, move |exec, out| {
                exec.parallel_for("", 0..n, lava_md(out, &at, &charge, side, 0.5))
            })
        }),
        entry("alignment", [203, 7000, 500_000], EXACT, |exec, n| {
            let sequences = noise(exec, [n, RESIDUES], 1, 0.0..LETTERS as f64)?;
            let query = noise(exec, [45], 2, 0.0..LETTERS as f64)?;
            let similarity = noise(exec, [LETTERS, LETTERS], 3, -5.0..9.0)?;
            Job::writing(exec.view("scores", n)?, move |exec, scores| {
                exec.parallel_for("", 0..n, alignment(scores, &sequences, &query, &similarity, 10))
            })
        }),
        entry("likelihood", [1003, 100_000, 2_000_000], F64, |exec, n| {
            let ys = noise(exec, [n], 1, 0.0..FRAME[0] as f64)?;
            let xs = noise(exec, [n], 2, 0.0..FRAME[1] as f64)?;
            let frame = noise(exec, FRAME, 3, 80.0..240.0)?;
            let disc = exec.view_from("disc", &disc())?;
            Job::writing(exec.view("weights", n)?, move |exec, weights| {
                exec.parallel_for("", 0..n, likelihood(weights, &ys, &xs, &frame, &disc))
            })
        }),
        entry("cluster_gain", [1003, 500_009, 6_000_011], F32, |exec, n| {
            let points = noise(exec, [DIMENSIONS, n], 1, 0.0..1.0)?;
            let (weight, cost) = (noise(exec, [n], 2, 0.5..1.5)?, noise(exec, [n], 3, 2.0..8.0)?);
            Ok(Job::reducing(move |exec: &E| {
                exec.parallel_reduce("", 0..n, Sum, cluster_gain(&points, &weight, &cost, n / 3))
            }))
        }),
    ];
    Group { name: "held_back", peer_source: include_str!("held_back.hpp"), entries }
}
