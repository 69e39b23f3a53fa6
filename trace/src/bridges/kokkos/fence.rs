//! Waits for the GPU on behalf of a Kokkos tool, so that the times which the tool takes include the
//! device's work.
//!
//! Such a fence emits no event. An event would change the count of fences and would order work that
//! the program leaves unordered, so loading a tool could change whether a test passes.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// False until the tool has started, and again once the process exits.
pub static IS_RUNNING: AtomicBool = AtomicBool::new(false);
/// This crate does not know the GPU, so start-up passes in the function that waits for it.
pub static WAIT_FOR_DEVICES: OnceLock<fn()> = OnceLock::new();

/// Waits for every GPU instance. A launch on the CPU has finished when it returns, so it needs no wait.
pub fn global_fence() {
    if let Some(wait) = WAIT_FOR_DEVICES.get().filter(|_| IS_RUNNING.load(Relaxed)) {
        wait();
    }
}
