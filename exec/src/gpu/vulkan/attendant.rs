//! A thread that submits short batches while the host is busy with other things.

use std::collections::BTreeMap;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use wakeline_core::internal::lock;

use super::Stream;

const BETWEEN_VISITS: Duration = Duration::from_micros(250);
/// Waking the thread costs the launcher a system call, so it stays up between bursts.
const IDLE_ROUNDS_BEFORE_SLEEP: u32 = 40;

#[derive(Default)]
pub struct Attendant {
    /// The streams with unfinished work, by their numbers. They are kept until it has finished, so
    /// that dropping a handle never waits.
    busy: Mutex<BTreeMap<u64, Arc<Stream>>>,
    visiting: Mutex<()>,
    is_called: AtomicBool,
    thread: OnceLock<Thread>,
}

impl Attendant {
    /// Watches over a stream until it calls `release`.
    pub fn watch(&'static self, number: u64, stream: Arc<Stream>) {
        lock(&self.busy).insert(number, stream);
        if !self.is_called.swap(true, Ordering::AcqRel) {
            let start = || {
                let thread = thread::Builder::new().name("wakeline-gpu".into());
                thread.spawn(|| self.serve()).expect("the system starts a thread").thread().clone()
            };
            self.thread.get_or_init(start).unpark();
        }
    }

    /// The stream is being visited, so this is not its last reference.
    pub fn release(&self, number: u64) {
        lock(&self.busy).remove(&number);
    }

    /// Waits for the visit in progress and allows no more, since exit handlers unload the driver.
    pub fn stop(&self) {
        mem::forget(lock(&self.visiting));
    }

    pub fn streams(&self) -> Vec<Arc<Stream>> {
        lock(&self.busy).values().cloned().collect()
    }

    fn visit_all(&self) -> bool {
        let _visiting = lock(&self.visiting);
        let streams = self.streams();
        streams.iter().for_each(|stream| stream.attend());
        !streams.is_empty()
    }

    fn serve(&self) {
        loop {
            let mut idle_rounds = 0;
            while idle_rounds < IDLE_ROUNDS_BEFORE_SLEEP {
                thread::sleep(BETWEEN_VISITS);
                idle_rounds = if self.visit_all() { 0 } else { idle_rounds + 1 };
            }
            // A stream that came before the swap is seen by the visit, and one after it unparks.
            self.is_called.swap(false, Ordering::AcqRel);
            if !self.visit_all() {
                thread::park();
            }
        }
    }
}
