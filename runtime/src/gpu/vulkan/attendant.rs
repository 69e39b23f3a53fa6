//! A thread that submits short batches while the host is busy with other things.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use super::Stream;
use crate::listen::lock;

const BETWEEN_VISITS: Duration = Duration::from_micros(250);
/// Waking the thread costs the launcher a system call, so it stays up between bursts.
const IDLE_ROUNDS_BEFORE_SLEEP: u32 = 40;

#[derive(Default)]
pub struct Attendant {
    streams: Mutex<Vec<Weak<Stream>>>,
    /// Dropping one of these before its work has finished would wait.
    adopted: Mutex<Vec<Arc<Stream>>>,
    visiting: Mutex<()>,
    is_called: AtomicBool,
    thread: OnceLock<Thread>,
}

impl Attendant {
    pub fn enrol(&self, stream: &Arc<Stream>) {
        let mut streams = self.streams.lock().unwrap();
        streams.retain(|known| known.strong_count() > 0);
        streams.push(Arc::downgrade(stream));
    }

    /// Says that a batch has been opened.
    pub fn call(&'static self) {
        if !self.is_called.swap(true, Ordering::AcqRel) {
            let start = || {
                let thread = thread::Builder::new().name("wakeline-gpu".into());
                thread.spawn(|| self.serve()).expect("the system starts a thread").thread().clone()
            };
            self.thread.get_or_init(start).unpark();
        }
    }

    /// Keeps a stream that will get no more work, until its work has finished.
    pub fn adopt(&'static self, stream: Arc<Stream>) {
        lock(&self.adopted).push(stream);
        self.call();
    }

    /// Waits for the visit in progress and allows no more, since exit handlers unload the driver.
    pub fn stop(&self) {
        mem::forget(lock(&self.visiting));
    }

    pub fn streams(&self) -> Vec<Arc<Stream>> {
        self.streams.lock().unwrap().iter().filter_map(Weak::upgrade).collect()
    }

    fn visit_all(&self) -> bool {
        let _visiting = lock(&self.visiting);
        // Taken out, so that no stream is destroyed under the lock that `adopt` needs.
        let mut adopted = mem::take(&mut *lock(&self.adopted));
        adopted.retain(|stream| stream.attend());
        let has_adopted = !adopted.is_empty();
        lock(&self.adopted).append(&mut adopted);
        self.streams().iter().fold(has_adopted, |busy, stream| stream.attend() | busy)
    }

    fn serve(&self) {
        loop {
            let mut idle_rounds = 0;
            while idle_rounds < IDLE_ROUNDS_BEFORE_SLEEP {
                thread::sleep(BETWEEN_VISITS);
                idle_rounds = if self.visit_all() { 0 } else { idle_rounds + 1 };
            }
            // A batch opened before the swap is seen by the visit, and one after it unparks.
            self.is_called.swap(false, Ordering::AcqRel);
            if !self.visit_all() {
                thread::park();
            }
        }
    }
}
