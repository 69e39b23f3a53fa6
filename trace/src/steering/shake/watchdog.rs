//! Reports a run that never ends, as one does when a schedule leads it into a deadlock.
//!
//! The body runs on the test's own thread and may borrow from it, so nothing can make it return. The watchdog
//! ends the process.

use std::io::{self, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use wakeline_core::internal::lock;

/// The run that is going on.
pub struct Watched {
    /// A number that changes at each of its events.
    pub activity: Box<dyn Fn() -> u64 + Send + Sync>,
    /// What to print if it hangs for this long.
    pub report: Box<dyn Fn(Duration) -> String + Send + Sync>,
}

pub type Current = Mutex<Option<Arc<Watched>>>;

/// Returns once the sender of `stop` is dropped.
pub fn watch(current: &Current, stop: &Receiver<()>, timeout: Duration) {
    const LOOKS: u32 = 4;
    let (mut last, mut unchanged) = (None::<(Arc<Watched>, u64)>, 0);
    while stop.recv_timeout(timeout / LOOKS) == Err(RecvTimeoutError::Timeout) {
        let now = lock(current)
            .clone()
            .map(|run| ((run.activity)(), run))
            .map(|(activity, run)| (run, activity));
        let same = now
            .as_ref()
            .zip(last.as_ref())
            .filter(|(now, last)| Arc::ptr_eq(&now.0, &last.0) && now.1 == last.1);
        unchanged = if same.is_some() { unchanged + 1 } else { 0 };
        if let Some(((run, _), _)) = same.filter(|_| unchanged == LOOKS) {
            // `eprintln!` would write to the test harness, which prints only when the test ends.
            let _ = writeln!(io::stderr(), "{}", (run.report)(timeout));
            std::process::exit(101);
        }
        last = now;
    }
}
