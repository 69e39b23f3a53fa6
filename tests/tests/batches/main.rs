//! The CPU's batches give what the native function gives. Each launch here is forced to use them, and
//! is compared with the kernel called as plain Rust.
//!
//! Every test of `both_spaces!` runs in batches too. These add the cases that only batches have. On a
//! processor with no batches they test the native path again.

mod faults;
mod floats;
mod generated;
mod memory;
mod native;
mod speculation;

use std::sync::LazyLock;

use wakeline::prelude::*;

/// With one thread, the first index that faults is the one that is reported.
fn alone() -> Cpu {
    static POOL: LazyLock<std::sync::Arc<rayon::ThreadPool>> =
        LazyLock::new(|| rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().into());
    Cpu::in_pool(POOL.clone())
}

/// Calls `launch`, all of whose `len` indices must run in batches. Also returns how many of them were
/// in a batch that had assumed something wrong.
#[track_caller]
fn batched<T>(len: usize, launch: impl FnOnce() -> wakeline::Result<T>) -> (T, usize) {
    let (result, count, refuted) =
        Cpu::forcing_batches(|tally| (launch(), tally.batched(), tally.refuted()));
    let result = result.unwrap();
    assert_eq!(count, if Cpu::has_batches() { len } else { 0 }, "the indices that ran in batches");
    (result, refuted)
}

/// Seeded numbers from -2 to 2.
fn reals(len: usize) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| 4.0 * random.f64() - 2.0).collect()
}
