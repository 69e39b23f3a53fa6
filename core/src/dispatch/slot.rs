//! Gives each running thread a small number, its *slot*, which a later thread uses again.
//!
//! A recording has a lane for each slot, and so needs none for each thread that ever ran.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Threads that find every slot taken, or that are exiting, share this number.
pub(super) const SHARED: usize = 1024;

static IS_TAKEN: [AtomicBool; SHARED] = [const { AtomicBool::new(false) }; SHARED];

/// The first free slot.
pub(super) fn take() -> usize {
    let is_won = |taken: &AtomicBool| !taken.load(Relaxed) && !taken.swap(true, Acquire);
    IS_TAKEN.iter().position(is_won).unwrap_or(SHARED)
}

pub(super) fn give_back(slot: usize) {
    if let Some(taken) = IS_TAKEN.get(slot) {
        taken.store(false, Release);
    }
}
