//! Reports a run that never ends, as one does when a schedule leads it into a deadlock.
//!
//! The body runs on the test's own thread and may borrow from it, so nothing can make it return. The watchdog
//! ends the process.

use std::io::{self, Write};
use std::mem::replace;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use wakeline_core::internal::lock;

use crate::steering::tuning::TIMEOUTS_IN_A_RUN;

/// The run that is going on.
pub struct Watched {
    /// A number that changes at each of its events.
    pub activity: Box<dyn Fn() -> u64 + Send + Sync>,
    /// What to print if it hangs in the way that the argument describes.
    pub report: Box<dyn Fn(&str) -> String + Send + Sync>,
}

pub type Current = Mutex<Option<Arc<Watched>>>;

/// Returns once the sender of `stop` is dropped.
pub fn watch(current: &Current, stop: &Receiver<()>, timeout: Duration) {
    const LOOKS: u32 = 4;
    // The run at the last look, its activity then, and for how many looks each has stayed the same.
    let (mut last, mut activity, mut same_run, mut same_activity) = (Weak::new(), 0, 0, 0);
    while stop.recv_timeout(timeout / LOOKS) == Err(RecvTimeoutError::Timeout) {
        let Some(run) = lock(current).clone() else { continue };
        let is_same = replace(&mut last, Arc::downgrade(&run)).ptr_eq(&last);
        let is_still = replace(&mut activity, (run.activity)()) == activity && is_same;
        same_run = if is_same { same_run + 1 } else { 0 };
        same_activity = if is_still { same_activity + 1 } else { 0 };
        let problem = if same_activity == LOOKS {
            format!("it has neither ended nor emitted for {timeout:?}, so it may be in a deadlock")
        } else if same_run == LOOKS * TIMEOUTS_IN_A_RUN {
            format!(
                "it keeps emitting but has not ended in {:?}, so it may be in a livelock",
                timeout * TIMEOUTS_IN_A_RUN
            )
        } else {
            continue;
        };
        // `eprintln!` would write to the test harness, which prints only when the test ends.
        let _ = writeln!(io::stderr(), "{}", (run.report)(&problem));
        std::process::exit(101);
    }
}
