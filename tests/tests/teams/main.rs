//! Team kernels. Most tests are written once, and run on both spaces with teams of many sizes.

#[path = "../spaces/support.rs"]
#[allow(dead_code)]
mod support;

mod faults;
mod generated;
mod launches;
mod operands;
mod phases;
mod pipelines;
mod scratch;
mod tiles;
mod uniform;

use wakeline::kernel::Body;
use wakeline::{Bound, ExecutionSpace};

/// The default, one lane, and sizes below, at and above those of subgroups. Every device allows 128.
const SIZES: [Option<u32>; 7] = [None, Some(1), Some(2), Some(8), Some(32), Some(64), Some(128)];

/// Around the sizes of teams, and of what their lanes take at once.
const LENGTHS: [usize; 16] = [0, 1, 2, 7, 8, 9, 31, 32, 33, 127, 128, 129, 513, 1023, 1025, 2500];

fn sized<B: Body, E: ExecutionSpace>(kernel: Bound<B, E>, size: Option<u32>) -> Bound<B, E> {
    match size {
        Some(lanes) => kernel.team_size(lanes),
        None => kernel,
    }
}

fn random_words(len: usize, below: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| random.u32(..below)).collect()
}
