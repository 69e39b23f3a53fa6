//! Random team kernels, which `build.rs` writes.
//!
//! Six teams run each. Team `i` uses row `i` of `counts`, which has 4 elements, and 16 elements of
//! `marks`. `x` has 4 elements. Only the team whose number is `trap` can fault.

// They are nonsense on purpose.
#![allow(warnings, clippy::all)]

use std::num::Wrapping;

use wakeline::kernel::Body;
use wakeline::prelude::*;

use crate::indices::{mix, ranks};

/// What is done with each program. It gets the seed, the text, and the extents of the tile.
pub trait Visitor {
    /// Takes a kernel for the indices `0..6`.
    fn line<B: Line>(&mut self, seed: u64, source: &'static str, tile: [usize; 1]);

    /// Takes a kernel for the indices `[0..2, 0..3]`.
    fn plane<B: Plane>(&mut self, seed: u64, source: &'static str, tile: [usize; 2]);
}

/// A kernel with the parameters of [`line()`].
pub trait Line: Body<Params = <line as Body>::Params, Index = usize, Output = ()> {}

impl<B: Body<Params = <line as Body>::Params, Index = usize, Output = ()>> Line for B {}

/// A kernel with the parameters of [`plane()`].
pub trait Plane: Body<Params = <plane as Body>::Params, Index = [usize; 2], Output = ()> {}

impl<B: Body<Params = <plane as Body>::Params, Index = [usize; 2], Output = ()>> Plane for B {}

/// Shows the parameters of the programs of rank 1.
#[kernel]
pub fn line(
    i: usize,
    team: Team,
    own: &mut u32,
    row: &mut [u32],
    part: SegmentMut<u32>,
    tile: Tile<u32>,
    counts: Atomic<u32, 2>,
    marks: Scatter<u32>,
    x: &[u32],
    trap: usize,
) {
    *own = x[0];
}

/// Shows the parameters of the programs of rank 2.
#[kernel]
pub fn plane(
    at: [usize; 2],
    team: Team,
    own: &mut u32,
    row: &mut [u32],
    tile: Tile<u32, 2>,
    counts: Atomic<u32, 2>,
    marks: Scatter<u32>,
    x: &[u32],
    trap: usize,
) {
    *own = x[0];
}

/// Composes maps `x -> low * x + high` on 16 bits, so the order of the joins matters.
#[device]
#[derive(Clone, Copy)]
struct Compose;

#[device]
impl Reducer<u32> for Compose {
    fn identity() -> u32 {
        1
    }

    fn join(first: u32, then: u32) -> u32 {
        let (low, high) = (first.wrapping_mul(then), (first >> 16).wrapping_mul(then));
        low & 0xffff | high.wrapping_add(then >> 16) << 16
    }
}

#[device]
fn both((a, b): (u32, u32)) -> u32 {
    mix(a, b)
}

#[device]
fn sum_of_first(x: &[u32], count: usize) -> u32 {
    x[..count].iter().fold(0, |sum, &it| mix(sum, it))
}

#[device]
fn read_too_far(x: &[u32], is_due: bool) -> u32 {
    x[if is_due { 4 } else { 3 }]
}

#[device]
fn divide_by_zero(x: &[u32], is_due: bool) -> u32 {
    x[1] / u32::from(!is_due)
}

#[device]
fn assert_not(x: &[u32], is_due: bool) -> u32 {
    assert!(!is_due);
    x[2]
}

include!(concat!(env!("OUT_DIR"), "/teams.rs"));
