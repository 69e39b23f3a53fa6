//! Inputs and checksums, which kernels compute where the data is. `peers/data.hpp` has the same.

use std::ops::{Add, Range};

use wakeline::Result;
use wakeline::kernel::Element;
use wakeline::prelude::*;

/// A number from 0 up to 1, with 24 bits.
#[device]
fn uniform(i: usize, seed: u32) -> f64 {
    let mut x = (i as u32).wrapping_add(seed.wrapping_mul(0x9e37_79b9));
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    (x >> 8) as f64 / 16_777_216.0
}

#[kernel]
fn draw<T: Number>(i: usize, value: &mut T, seed: u32, low: f64, width: f64) {
    *value = (low + width * uniform(i, seed)).cast();
}

#[kernel]
fn weigh<T: Number>(i: usize, value: &T) -> (f64, f64) {
    let term = (*value).cast::<f64>() * (uniform(i, 99) - 0.5);
    (term, term * term)
}

pub fn flat<T: Element, E: ExecutionSpace, const R: usize>(
    view: &View<T, E, R>,
) -> Result<View<T, E>> {
    view.reshape([view.len()])
}

/// Random numbers in `range`. Its ends should have few bits, so that the peer's are the same.
pub fn noise<T: Number + Element, E: ExecutionSpace, const R: usize>(
    exec: &E,
    extents: [usize; R],
    seed: u32,
    range: Range<f64>,
) -> Result<View<T, E, R>> {
    let view = exec.view::<T>("input", extents.iter().product())?;
    exec.parallel_for("", 0..view.len(), draw(&view, seed, range.start, range.end - range.start))?;
    view.reshape(extents)
}

/// A sum with random weights of either sign. Errors do not average out in it as in a plain sum: it
/// is off by about the length of the vector of errors.
#[derive(Clone, Copy)]
pub struct Checksum {
    pub sum: f64,
    squares: f64,
}

impl Checksum {
    pub fn of_value(value: f64) -> Self {
        Self { sum: value, squares: value * value }
    }

    pub fn of_view<T: Number + Element, E: ExecutionSpace>(
        exec: &E,
        view: &View<T, E>,
    ) -> Result<Self> {
        let (sum, squares) = exec.parallel_reduce("", 0..view.len(), (Sum, Sum), weigh(view))?;
        Ok(Self { sum, squares })
    }

    /// The error relative to the answer's length. It is NaN for an answer that is all zeros.
    pub fn distance_to(self, sum: f64) -> f64 {
        (self.sum - sum).abs() / self.squares.sqrt()
    }
}

impl Add for Checksum {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, squares: self.squares + other.squares }
    }
}
