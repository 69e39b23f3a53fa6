//! The pauses of a thread that waits for another one. It never runs rayon jobs meanwhile, since
//! such a job might need a view that the thread has claimed.

use std::{hint, thread};

use crate::tuning;

/// Spins at first, then yields the core, and at last sleeps.
#[derive(Default)]
pub(crate) struct Backoff(u32);

impl Backoff {
    pub fn pause(&mut self) {
        self.0 = self.0.saturating_add(1);
        match self.0 {
            ..tuning::BACKOFF_SPINS => hint::spin_loop(),
            pauses if pauses < tuning::BACKOFF_SPINS + tuning::BACKOFF_YIELDS => {
                thread::yield_now()
            }
            _ => thread::sleep(tuning::BACKOFF_SLEEP),
        }
    }
}
