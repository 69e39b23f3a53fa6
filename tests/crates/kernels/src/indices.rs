//! Random kernels that compare and look up indices of known range, which `build.rs` writes.

// They are nonsense on purpose.
#![allow(warnings, clippy::all)]

use wakeline::prelude::*;

/// What is done with each program.
pub trait Visitor {
    /// Where it runs.
    type Space: ExecutionSpace;

    /// Line `n` of the kernel's statements sets element `n` of its row, for `n` below 12.
    fn visit<K: Kernel<Self::Space>>(
        &mut self,
        source: &str,
        plain: fn(usize, &mut [u32], &[usize; 3], &[u32]),
        kernel: impl Fn(
            &View<u32, Self::Space, 2>,
            &View<[usize; 3], Self::Space>,
            &View<u32, Self::Space>,
        ) -> K,
    );
}

#[device]
pub(crate) fn mix(a: u32, b: u32) -> u32 {
    (a ^ b.rotate_left(11)).wrapping_mul(0x9e37_79b1).rotate_left(13) ^ b
}

#[device]
fn compare(at: usize, with: usize) -> u32 {
    u32::from(at < with) + 32 * u32::from(at <= with) + 1024 * u32::from(at == with)
}

/// Changes if any comparison of `at` with a constant is folded to the wrong result.
#[device]
pub(crate) fn ranks(at: usize) -> u32 {
    compare(at, 0)
        + compare(at, 1)
        + compare(at, 2)
        + compare(at, 3)
        + compare(at, 4)
        + compare(at, 5)
        + compare(at, 6)
        + compare(at, 7)
        + compare(at, 9)
        + compare(at, 15)
        + compare(at, 32)
        + compare(at, 1 << 31)
        + compare(at, 0xffff_ffff)
}

/// `get` makes the same test as indexing, and lets the kernel go on if that fails.
#[device]
fn probe(at: usize, end: usize, x: &[u32]) -> u32 {
    let table = [11, 12, 13, 14];
    let found = mix(*x.get(at).unwrap_or(&1), *table.get(at).unwrap_or(&2));
    mix(found, ranks(at) + compare(at, end)) ^ at as u32
}

include!(concat!(env!("OUT_DIR"), "/indices.rs"));
