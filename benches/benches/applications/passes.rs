//! Kernels that should run at the speed of memory: passes over bytes and structs, and random numbers.

use wakeline::Result;
use wakeline::prelude::*;

use crate::case::{Case, Real, of_view, weigh};

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Body {
    position: [f32; 3],
    charge: f32,
    cell: u32,
}

#[kernel]
fn brighten(_i: usize, out: &mut u8, level: &u8, by: u8) {
    *out = level.saturating_add(by);
}

#[kernel]
fn push(_i: usize, out: &mut Body, body: &Body, field: f32) {
    *out = *body;
    out.position[0] += field * body.charge;
}

#[kernel]
fn uniform_block<T: Float, const N: usize>(i: usize, block: &mut [T; N], seed: u64) {
    let mut rng = Rng::new(seed, i as u64);
    for k in 0..N {
        block[k] = rng.uniform();
    }
}

#[kernel]
fn normal_block<T: Float, const N: usize>(i: usize, block: &mut [T; N], seed: u64) {
    let mut rng = Rng::new(seed, i as u64);
    for k in 0..N {
        block[k] = rng.normal();
    }
}

pub fn bytes<E: ExecutionSpace>(exec: &E, n: usize) -> Result<Case> {
    let levels: Vec<_> = (0..n).map(|i| (i % 251) as u8).collect();
    let (levels, out) = (exec.view_from("levels", &levels)?, exec.view("out", n)?);
    let checksum = of_view(&out);
    Ok(Case::on(exec, move |it| it.parallel_for("", 0..n, brighten(&out, &levels, 40)), checksum))
}

pub fn structs<E: ExecutionSpace>(exec: &E, n: usize) -> Result<Case> {
    let body = |i| Body {
        position: [(i % 7) as f32, 1.0, 2.0],
        charge: (i % 5) as f32,
        cell: (i % 3) as u32,
    };
    let bodies = exec.view_from("bodies", &(0..n).map(body).collect::<Vec<_>>())?;
    let out = exec.view::<Body>("out", n)?;
    let (result, sum) =
        (out.clone(), |it: &Body| it.position.iter().sum::<f32>() + it.charge + it.cell as f32);
    let checksum = |()| weigh(&result.to_vec().unwrap().iter().map(sum).collect::<Vec<_>>());
    Ok(Case::on(exec, move |it| it.parallel_for("", 0..n, push(&out, &bodies, 2.0)), checksum))
}

fn mean_square<T: Real, const N: usize, E: ExecutionSpace>(
    blocks: View<[T; N], E>,
) -> impl FnOnce(()) -> f64 {
    move |()| {
        let numbers = blocks.to_vec().unwrap().into_flattened();
        numbers.iter().map(|&number| number.into().powi(2)).sum::<f64>() / numbers.len() as f64
    }
}

/// `N` numbers are one block of Philox.
pub fn uniform<T: Real, const N: usize, E: ExecutionSpace>(exec: &E, n: usize) -> Result<Case> {
    let blocks = exec.view("blocks", n / N)?;
    let checksum = mean_square(blocks.clone());
    Ok(Case::on(
        exec,
        move |it| it.parallel_for("", 0..n / N, uniform_block::<T, N, _>(&blocks, 1)),
        checksum,
    ))
}

pub fn normal<T: Real, const N: usize, E: ExecutionSpace>(exec: &E, n: usize) -> Result<Case> {
    let blocks = exec.view("blocks", n / N)?;
    let checksum = mean_square(blocks.clone());
    Ok(Case::on(
        exec,
        move |it| it.parallel_for("", 0..n / N, normal_block::<T, N, _>(&blocks, 1)),
        checksum,
    ))
}
