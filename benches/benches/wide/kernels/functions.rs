//! Kernels that spend their time on float functions or on integer arithmetic.

use wakeline::kernel::Element;
use wakeline::prelude::*;

use crate::data::noise;
use crate::job::{EXACT, F32, F64, Group, Job, entry};

/// The normal distribution function, by the polynomial of Abramowitz and Stegun.
#[device]
fn normal_below<T: Float>(d: T) -> T {
    let k = T::ONE / (T::ONE + 0.231_641_9_f64.cast::<T>() * d.abs());
    let mut sum = T::ZERO;
    for factor in [1.330_274_429_f64, -1.821_255_978, 1.781_477_937, -0.356_563_782, 0.319_381_53] {
        sum = k * (factor.cast::<T>() + sum);
    }
    let tail = 0.398_942_280_4_f64.cast::<T>() * ((-0.5_f64).cast::<T>() * d * d).exp() * sum;
    if d > T::ZERO { T::ONE - tail } else { tail }
}

#[kernel]
fn black_scholes<T: Float>(
    i: usize,
    call: &mut T,
    spot: &[T],
    strike: &[T],
    years: &[T],
    rate: T,
    volatility: T,
) {
    let spread = volatility * years[i].sqrt();
    let drift = rate + 0.5_f64.cast::<T>() * volatility * volatility;
    let d1 = ((spot[i] / strike[i]).ln() + drift * years[i]) / spread;
    let discount = (-rate * years[i]).exp();
    *call = spot[i] * normal_below(d1) - strike[i] * discount * normal_below(d1 - spread);
}

fn options<T: Float + Element, E: ExecutionSpace>(exec: &E, n: usize) -> wakeline::Result<Job<E>> {
    let (spot, strike) = (noise(exec, [n], 1, 5.0..30.0)?, noise(exec, [n], 2, 1.0..100.0)?);
    let years = noise(exec, [n], 3, 0.25..10.0)?;
    let (rate, volatility) = (0.02_f64.cast::<T>(), 0.3_f64.cast::<T>());
    Job::writing(exec.view("call", n)?, move |exec, call| {
        exec.parallel_for("", 0..n, black_scholes(call, &spot, &strike, &years, rate, volatility))
    })
}

#[kernel]
fn fourier_series(i: usize, y: &mut f32, x: &[f32], a: &[f32], b: &[f32]) {
    let mut sum = 0.0;
    for k in 0..a.len() {
        let angle = k as f32 * x[i];
        sum += a[k] * angle.cos() + b[k] * angle.sin();
    }
    *y = sum;
}

#[kernel]
fn planckian(i: usize, w: &mut f64, x: &[f64], u: &[f64], v: &[f64]) {
    *w = x[i] / ((u[i] / v[i]).exp() - 1.0);
}

/// The haversine formula.
#[kernel]
fn great_circle(i: usize, km: &mut f64, latitude: &[f64], longitude: &[f64], from: [f64; 2]) {
    let north = (0.5 * (latitude[i] - from[0])).sin();
    let east = (0.5 * (longitude[i] - from[1])).sin();
    let chord = north * north + latitude[i].cos() * from[0].cos() * east * east;
    *km = 12_742.0 * chord.sqrt().asin();
}

#[kernel]
fn mandelbrot([i, j]: [usize; 2], count: &mut u32, pixel: f32, limit: u32) {
    let (cx, cy) = (j as f32 * pixel - 2.0, i as f32 * pixel - 1.25);
    let (mut x, mut y, mut turns) = (0.0_f32, 0.0_f32, 0);
    while turns < limit && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + cx, 2.0 * x * y + cy);
        turns += 1;
    }
    *count = turns;
}

/// Rounds of MurmurHash3's finaliser.
#[kernel]
fn hashing(i: usize, hash: &mut u32, keys: &[u32], rounds: u32) {
    let mut h = keys[i];
    for round in 0..rounds {
        h = h.wrapping_add(round);
        h = (h ^ (h >> 16)).wrapping_mul(0x85eb_ca6b);
        h = (h ^ (h >> 13)).wrapping_mul(0xc2b2_ae35);
        h ^= h >> 16;
    }
    *hash = h;
}

/// Follows a particle through a slab until it leaves or is absorbed.
#[kernel]
fn monte_carlo(i: usize, depth: &mut f32, seed: u64, thickness: f32, absorption: f32) {
    let mut rng = Rng::new(seed, i as u64);
    let (mut x, mut direction) = (0.0_f32, 1.0_f32);
    loop {
        x -= direction * (1.0 - rng.uniform::<f32>()).ln();
        if x < 0.0 || x > thickness || rng.uniform::<f32>() < absorption {
            break;
        }
        direction = 2.0 * rng.uniform::<f32>() - 1.0;
    }
    *depth = x;
}

pub fn group<E: ExecutionSpace>() -> Group<E> {
    let entries = vec![
        entry("black_scholes_f32", [1003, 600_000, 30_000_000], F32, options::<f32, E>),
        entry("black_scholes_f64", [1003, 400_000, 15_000_000], F64, options::<f64, E>),
        entry("fourier_series", [1003, 20_000, 2_000_000], F32, |exec, n| {
            let x = noise(exec, [n], 1, -3.0..3.0)?;
            let (a, b) = (noise(exec, [60], 2, -1.0..1.0)?, noise(exec, [60], 3, -1.0..1.0)?);
            Job::writing(exec.view("y", n)?, move |exec, y| {
                exec.parallel_for("", 0..n, fourier_series(y, &x, &a, &b))
            })
        }),
        entry("planckian", [1003, 1_500_000, 20_000_000], F64, |exec, n| {
            let (x, u) = (noise(exec, [n], 1, 0.0..1.0)?, noise(exec, [n], 2, 1.0..5.0)?);
            let v = noise(exec, [n], 3, 1.0..2.0)?;
            Job::writing(exec.view("w", n)?, move |exec, w| {
                exec.parallel_for("", 0..n, planckian(w, &x, &u, &v))
            })
        }),
        entry("great_circle", [1003, 200_000, 15_000_000], F64, |exec, n| {
            let latitude = noise(exec, [n], 1, -1.0..1.5)?;
            let longitude = noise(exec, [n], 2, -2.0..2.0)?;
            Job::writing(exec.view("km", n)?, move |exec, km| {
                exec.parallel_for("", 0..n, great_circle(km, &latitude, &longitude, [0.9, 0.1]))
            })
        }),
        // At the set's edge, one rounding changes the count.
        entry("mandelbrot", [45, 350, 4000], 0.08, |exec, n| {
            Job::writing(exec.view_nd("counts", [n, n])?, move |exec, counts| {
                exec.parallel_for("", [0..n, 0..n], mandelbrot(counts, 2.5 / n as f32, 200))
            })
        }),
        entry("hashing", [1003, 500_000, 20_000_000], EXACT, |exec, n| {
            let keys = noise(exec, [n], 1, 0.0..16_777_216.0)?;
            Job::writing(exec.view("hashes", n)?, move |exec, hashes| {
                exec.parallel_for("", 0..n, hashing(hashes, &keys, 20))
            })
        }),
        // One rounding can decide whether a particle leaves.
        entry("monte_carlo", [1003, 100_000, 5_000_000], 3e-3, |exec, n| {
            Job::writing(exec.view("depths", n)?, move |exec, depths| {
                exec.parallel_for("", 0..n, monte_carlo(depths, 7, 5.0, 0.1))
            })
        }),
    ];
    Group { name: "functions", peer_source: include_str!("functions.hpp"), entries }
}
