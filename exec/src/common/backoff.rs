//! Waits for another thread without running anyone else's work meanwhile.

use std::time::Duration;
use std::{hint, thread};

const SPINS: u32 = 1 << 11;
const YIELDS: u32 = 1 << 11;
const NAP: Duration = Duration::from_micros(50);

/// Spins, then yields the core, then naps.
#[derive(Default)]
pub(crate) struct Backoff(u32);

impl Backoff {
    pub fn pause(&mut self) {
        self.0 = self.0.saturating_add(1);
        match self.0 {
            ..SPINS => hint::spin_loop(),
            pauses if pauses < SPINS + YIELDS => thread::yield_now(),
            _ => thread::sleep(NAP),
        }
    }
}
