//! Particles and points: forces, Rodinia's k-means, and sums into shared cells.

use wakeline::prelude::*;

use crate::data::noise;
use crate::job::{EXACT, F32, F64, Group, Job, entry};

const NEIGHBOURS: usize = 40;
const FEATURES: usize = 12;

#[kernel]
fn all_pairs(i: usize, pull: &mut [f32], x: &[f32], y: &[f32], z: &[f32], mass: &[f32]) {
    let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
    for j in 0..mass.len() {
        let (dx, dy, dz) = (x[j] - x[i], y[j] - y[i], z[j] - z[i]);
        let squared = dx * dx + dy * dy + dz * dz + 0.01;
        let strength = mass[j] / (squared * squared.sqrt());
        ax += strength * dx;
        ay += strength * dy;
        az += strength * dz;
    }
    pull[0] = ax;
    pull[1] = ay;
    pull[2] = az;
}

/// An atom's neighbours are among the atoms that follow it.
#[kernel]
fn place_neighbour([i, _k]: [usize; 2], neighbour: &mut u32, n: u32) {
    *neighbour = (*neighbour + i as u32) % n;
}

#[kernel]
fn lennard_jones(i: usize, force: &mut [f64], near: Row<u32>, at: Grid<f64, 2>, cutoff: f64) {
    let mut sum = [0.0; 3];
    for &j in near.iter() {
        let d: [f64; 3] = std::array::from_fn(|axis| at[[i, axis]] - at[[j as usize, axis]]);
        let squared = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
        if squared < cutoff * cutoff {
            let inverse = 1.0 / (squared + 0.5);
            let sixth = inverse * inverse * inverse;
            let strength = 48.0 * sixth * (sixth - 0.5) * inverse;
            for axis in 0..3 {
                sum[axis] += strength * d[axis];
            }
        }
    }
    for axis in 0..3 {
        force[axis] = sum[axis];
    }
}

#[kernel]
fn nearest_centre(i: usize, nearest: &mut u32, points: &[f32], centres: &[f32], features: usize) {
    let (mut best, mut least) = (0, f32::MAX);
    for centre in 0..centres.len() / features {
        let mut distance = 0.0;
        for k in 0..features {
            let offset = points[i * features + k] - centres[centre * features + k];
            distance += offset * offset;
        }
        if distance < least {
            (best, least) = (centre, distance);
        }
    }
    *nearest = best as u32;
}

#[kernel]
fn histogram(i: usize, bins: Atomic<u32>, x: &[f32]) {
    bins.add((x[i] * bins.len() as f32) as usize, 1);
}

#[kernel]
fn deposit(i: usize, density: Atomic<f32>, cell: &[u32], charge: &[f32]) {
    density.add(cell[i] as usize, charge[i]);
}

pub fn group<E: ExecutionSpace>() -> Group<E> {
    let entries = vec![
        entry("all_pairs", [203, 2500, 30_000], F32, |exec: &E, n| {
            let (x, y) = (noise(exec, [n], 1, -1.0..1.0)?, noise(exec, [n], 2, -1.0..1.0)?);
            let (z, mass) = (noise(exec, [n], 3, -1.0..1.0)?, noise(exec, [n], 4, 1.0..2.0)?);
            Job::writing(exec.view_nd("pull", [n, 3])?, move |exec, pull| {
                exec.parallel_for("", 0..n, all_pairs(pull, &x, &y, &z, &mass))
            })
        }),
        entry("lennard_jones", [1003, 50_000, 1_000_000], F64, |exec, n| {
            let near = noise(exec, [n, NEIGHBOURS], 1, 1.0..500.0)?;
            exec.parallel_for("", [0..n, 0..NEIGHBOURS], place_neighbour(&near, n as u32))?;
            let at = noise(exec, [n, 3], 2, 0.0..3.0)?;
            Job::writing(exec.view_nd("force", [n, 3])?, move |exec, force| {
                exec.parallel_for("", 0..n, lennard_jones(force, &near, &at, 2.5))
            })
        }),
        // One rounding can decide between two centres.
        entry("nearest_centre", [1003, 100_000, 3_000_000], 5e-3, |exec, n| {
            let points = noise(exec, [n * FEATURES], 1, 0.0..1.0)?;
            let centres = noise(exec, [20 * FEATURES], 2, 0.0..1.0)?;
            Job::writing(exec.view("nearest", n)?, move |exec, nearest| {
                exec.parallel_for("", 0..n, nearest_centre(nearest, &points, &centres, FEATURES))
            })
        }),
        entry("histogram", [1003, 8_000_000, 10_000_000], EXACT, |exec, n| {
            let x = noise(exec, [n], 1, 0.0..1.0)?;
            Job::writing(exec.view("bins", 256)?, move |exec, bins| {
                exec.fill(bins, 0)?;
                exec.parallel_for("", 0..n, histogram(bins, &x))
            })
        }),
        entry("deposit", [1003, 5_000_000, 20_000_000], F32, |exec, n| {
            let cell = noise(exec, [n], 1, 0.0..65_536.0)?;
            let charge = noise(exec, [n], 2, 0.0..1.0)?;
            Job::writing(exec.view("density", 65_536)?, move |exec, density| {
                exec.fill(density, 0.0)?;
                exec.parallel_for("", 0..n, deposit(density, &cell, &charge))
            })
        }),
    ];
    Group { name: "particles", peer_source: include_str!("particles.hpp"), entries }
}
