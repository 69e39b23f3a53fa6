//! Kernels that many tests launch.

use wakeline::prelude::*;

#[kernel]
pub fn axpy(i: usize, y: &mut f64, x: &[f64], a: f64) {
    *y += a * x[i];
}

#[kernel]
pub fn dot(i: usize, x: &[f64], y: &[f64]) -> f64 {
    x[i] * y[i]
}

#[kernel]
pub fn number(i: usize, y: &mut u64) {
    *y = i as u64;
}

#[kernel]
pub fn add(_i: usize, y: &mut u64, amount: u64) {
    *y += amount;
}

#[kernel]
pub fn element<T: wakeline::kernel::Element>(i: usize, x: &[T]) -> T {
    x[i]
}

#[kernel]
pub fn position(i: usize) -> u64 {
    i as u64
}

/// Reads elements that other threads wrote, so a missing barrier or wait shows.
#[kernel]
pub fn reverse_plus_one(i: usize, y: &mut u64, x: &[u64]) {
    *y = x[x.len() - 1 - i] + 1;
}

#[kernel]
pub fn gather(_i: usize, y: &mut u64, x: &[u64], at: usize) {
    *y = x[at];
}

/// Composes maps `x -> a * x + b` over wrapping integers: exact, and not commutative.
pub struct Compose;

#[device]
impl Reducer<[u32; 2]> for Compose {
    fn identity() -> [u32; 2] {
        [1, 0]
    }

    fn join(first: [u32; 2], then: [u32; 2]) -> [u32; 2] {
        [then[0].wrapping_mul(first[0]), then[0].wrapping_mul(first[1]).wrapping_add(then[1])]
    }
}

/// Odd factors, so that no part of a product is ever lost.
#[kernel]
pub fn map_at(i: usize) -> [u32; 2] {
    [(i as u32).wrapping_mul(2_654_435_761) | 1, i as u32 ^ 0x5bd1]
}
