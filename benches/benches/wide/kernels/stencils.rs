//! Stencils, after PolyBench, Rodinia's HotSpot and SRAD, and the examples.

use wakeline::prelude::*;

use crate::data::noise;
use crate::job::{EXACT, F32, F64, Group, Job, entry};

#[kernel]
fn convolution([i, j]: [usize; 2], out: &mut f32, image: Grid<f32, 2>, weights: Grid<f32, 2>) {
    let mut sum = 0.0;
    for di in 0..5 {
        for dj in 0..5 {
            sum += weights[[di, dj]] * image[[i + di - 2, j + dj - 2]];
        }
    }
    *out = sum;
}

#[kernel]
fn jacobi_2d([i, j]: [usize; 2], b: &mut f64, a: &[f64], n: usize) {
    let at = i * n + j;
    *b = 0.2 * (a[at] + a[at - 1] + a[at + 1] + a[at - n] + a[at + n]);
}

#[kernel]
fn heat_3d([i, j, k]: [usize; 3], b: &mut f64, a: Grid<f64, 3>) {
    let centre = a[[i, j, k]];
    *b = 0.125 * (a[[i + 1, j, k]] - 2.0 * centre + a[[i - 1, j, k]])
        + 0.125 * (a[[i, j + 1, k]] - 2.0 * centre + a[[i, j - 1, k]])
        + 0.125 * (a[[i, j, k + 1]] - 2.0 * centre + a[[i, j, k - 1]])
        + centre;
}

#[kernel]
fn periodic(cell: usize, out: &mut f32, u: &[f32], n: usize) {
    let (i, j) = (cell / n, cell % n);
    let (up, down) = ((i + n - 1) % n, (i + 1) % n);
    let (left, right) = ((j + n - 1) % n, (j + 1) % n);
    *out = u[up * n + j] + u[down * n + j] + u[i * n + left] + u[i * n + right] - 4.0 * u[cell];
}

#[kernel]
fn hotspot(
    [i, j]: [usize; 2],
    next: &mut f32,
    heat: Grid<f32, 2>,
    power: &f32,
    step: f32,
    [rx, ry, rz]: [f32; 3],
) {
    let [rows, columns] = heat.extents();
    let centre = heat[[i, j]];
    let vertical = heat[[i.saturating_sub(1), j]] + heat[[(i + 1).min(rows - 1), j]];
    let horizontal = heat[[i, j.saturating_sub(1)]] + heat[[i, (j + 1).min(columns - 1)]];
    let flow = (vertical - 2.0 * centre) / ry + (horizontal - 2.0 * centre) / rx;
    *next = centre + step * (*power + flow + (80.0 - centre) / rz);
}

/// The diffusion coefficient of speckle-reducing anisotropic diffusion.
#[kernel]
fn speckle([i, j]: [usize; 2], coefficient: &mut f32, image: Grid<f32, 2>, q0: f32) {
    let centre = image[[i, j]];
    let (north, south) = (image[[i - 1, j]] - centre, image[[i + 1, j]] - centre);
    let (west, east) = (image[[i, j - 1]] - centre, image[[i, j + 1]] - centre);
    let gradient = (north * north + south * south + west * west + east * east) / (centre * centre);
    let laplacian = (north + south + west + east) / centre;
    let scale = 1.0 + 0.25 * laplacian;
    let q = (0.5 * gradient - laplacian * laplacian / 16.0) / (scale * scale);
    *coefficient = (1.0 / (1.0 + (q - q0) / (q0 * (1.0 + q0)))).clamp(0.0, 1.0);
}

#[kernel]
fn sobel([i, j]: [usize; 2], edge: &mut u8, image: Grid<u8, 2>) {
    let at = |i: usize, j: usize| image[[i, j]] as i32;
    let across = at(i - 1, j + 1) + 2 * at(i, j + 1) + at(i + 1, j + 1)
        - (at(i - 1, j - 1) + 2 * at(i, j - 1) + at(i + 1, j - 1));
    let down = at(i + 1, j - 1) + 2 * at(i + 1, j) + at(i + 1, j + 1)
        - (at(i - 1, j - 1) + 2 * at(i - 1, j) + at(i - 1, j + 1));
    *edge = (across.abs() + down.abs()).min(255) as u8;
}

#[kernel]
fn red_black([i, j]: [usize; 2], u: InPlace<f64, 2>, f: &f64) {
    u.set(0.25 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]] + *f));
}

const VELOCITIES: [[i32; 2]; 9] =
    [[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]];
const WEIGHTS: [f32; 9] = {
    let (axis, diagonal) = (1.0 / 9.0, 1.0 / 36.0);
    [4.0 / 9.0, axis, axis, axis, axis, diagonal, diagonal, diagonal, diagonal]
};

/// D2Q9: pulls each population from its neighbour, and relaxes it.
#[kernel]
fn lattice_boltzmann([i, j]: [usize; 2], next: &mut [f32], old: Grid<f32, 3>, omega: f32) {
    let mut f = [0.0_f32; 9];
    let (mut density, mut ux, mut uy) = (0.0_f32, 0.0_f32, 0.0_f32);
    for q in 0..9 {
        let [cx, cy] = VELOCITIES[q];
        f[q] = old[[(i as i32 - cx) as usize, (j as i32 - cy) as usize, q]];
        density += f[q];
        ux += cx as f32 * f[q];
        uy += cy as f32 * f[q];
    }
    ux /= density;
    uy /= density;
    for q in 0..9 {
        let [cx, cy] = VELOCITIES[q];
        let cu = 3.0 * (cx as f32 * ux + cy as f32 * uy);
        let settled = WEIGHTS[q] * density * (1.0 + cu + 0.5 * cu * cu - 1.5 * (ux * ux + uy * uy));
        next[q] = f[q] + omega * (settled - f[q]);
    }
}

pub fn group<E: ExecutionSpace>() -> Group<E> {
    let entries = vec![
        entry("convolution", [45, 2000, 6000], F32, |exec: &E, n| {
            let image = noise(exec, [n, n], 1, 0.0..1.0)?;
            let weights = noise(exec, [5, 5], 2, -1.0..1.0)?;
            Job::writing(exec.view_nd("out", [n, n])?, move |exec, out| {
                exec.parallel_for("", [2..n - 2, 2..n - 2], convolution(out, &image, &weights))
            })
        }),
        entry("jacobi_2d", [45, 2800, 5600], F64, |exec, n| {
            let a = noise(exec, [n * n], 1, 0.0..1.0)?;
            Job::writing(exec.view_nd("b", [n, n])?, move |exec, b| {
                exec.parallel_for("", [1..n - 1, 1..n - 1], jacobi_2d(b, &a, n))
            })
        }),
        entry("heat_3d", [19, 200, 320], F64, |exec, n| {
            let a = noise(exec, [n, n, n], 1, 0.0..1.0)?;
            Job::writing(exec.view_nd("b", [n, n, n])?, move |exec, b| {
                exec.parallel_for("", [1..n - 1, 1..n - 1, 1..n - 1], heat_3d(b, &a))
            })
        }),
        entry("periodic", [45, 1500, 6001], F32, |exec, n| {
            let u = noise(exec, [n * n], 1, 0.0..1.0)?;
            Job::writing(exec.view("out", n * n)?, move |exec, out| {
                exec.parallel_for("", 0..n * n, periodic(out, &u, n))
            })
        }),
        entry("hotspot", [45, 2048, 6144], F32, |exec, n| {
            let heat = noise(exec, [n, n], 1, 60.0..100.0)?;
            let power = noise(exec, [n, n], 2, 0.0..1.0)?;
            Job::writing(exec.view_nd("next", [n, n])?, move |exec, next| {
                let kernel = hotspot(next, &heat, &power, 0.3, [3.0, 5.0, 70.0]);
                exec.parallel_for("", [0..n, 0..n], kernel)
            })
        }),
        entry("speckle", [45, 1502, 6002], F32, |exec, n| {
            let image = noise(exec, [n, n], 1, 1.0..3.0)?;
            Job::writing(exec.view_nd("coefficient", [n, n])?, move |exec, coefficient| {
                exec.parallel_for("", [1..n - 1, 1..n - 1], speckle(coefficient, &image, 0.05))
            })
        }),
        entry("sobel", [45, 4000, 9000], EXACT, |exec, n| {
            let image = noise(exec, [n, n], 1, 0.0..100.0)?;
            Job::writing(exec.view_nd("edges", [n, n])?, move |exec, edges| {
                exec.parallel_for("", [1..n - 1, 1..n - 1], sobel(edges, &image))
            })
        }),
        entry("red_black", [45, 2049, 5001], F64, |exec, n| {
            let f = noise(exec, [n, n], 2, 0.0..1.0)?;
            Job::writing(noise(exec, [n, n], 1, 0.0..1.0)?, move |exec, u| {
                exec.parallel_for("", Coloured::red([1..n - 1, 1..n - 1]), red_black(u, &f))
            })
        }),
        entry("lattice_boltzmann", [45, 800, 2500], F32, |exec, n| {
            let old = noise(exec, [n, n, 9], 1, 0.5..1.0)?;
            Job::writing(exec.view_nd("next", [n, n, 9])?, move |exec, next| {
                exec.parallel_for("", [1..n - 1, 1..n - 1], lattice_boltzmann(next, &old, 1.2))
            })
        }),
    ];
    Group { name: "stencils", peer_source: include_str!("stencils.hpp"), entries }
}
