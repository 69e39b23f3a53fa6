//! A background thread that submits short batches, and retires finished ones.
//!
//! Submitting each launch by itself costs five times as much as batching. But a batch that is not
//! full must not sit there while the host computes. So this thread *visits* each busy stream at
//! short intervals. It sleeps when nothing is queued.

use std::collections::BTreeMap;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};

use wakeline_core::internal::lock;

use crate::gpu::tuning;

/// What the submitter needs of a stream.
pub trait Watched: Send + Sync {
    /// Retires the finished batches, and submits the open one if it has waited long enough. Never waits.
    fn submit_in_background(&self);

    /// Waits for all the work so far. The stream keeps any failure for its own users.
    fn drain_quietly(&self);
}

#[derive(Default)]
pub struct Submitter {
    /// The streams with unfinished work, by their numbers. They are kept until it has finished, so
    /// that dropping a handle never waits.
    busy: Mutex<BTreeMap<u64, Arc<dyn Watched>>>,
    visiting: Mutex<()>,
    is_called: AtomicBool,
    thread: OnceLock<Thread>,
}

impl Submitter {
    /// Visits a stream until it calls `release`.
    pub fn watch(&'static self, number: u64, stream: Arc<dyn Watched>) {
        lock(&self.busy).insert(number, stream);
        if !self.is_called.swap(true, Ordering::AcqRel) {
            let start = || {
                let thread = thread::Builder::new().name("wakeline-gpu".into());
                thread.spawn(|| self.serve()).expect("the system starts a thread").thread().clone()
            };
            self.thread.get_or_init(start).unpark();
        }
    }

    /// Stops visiting a stream. It is called during a visit, so this does not drop the stream's
    /// last reference.
    pub fn release(&self, number: u64) {
        lock(&self.busy).remove(&number);
    }

    /// Waits for the visit in progress and allows no more, since exit handlers unload the driver.
    pub fn stop(&self) {
        mem::forget(lock(&self.visiting));
    }

    pub fn streams(&self) -> Vec<Arc<dyn Watched>> {
        lock(&self.busy).values().cloned().collect()
    }

    fn visit_all(&self) -> bool {
        let _visiting = lock(&self.visiting);
        let streams = self.streams();
        streams.iter().for_each(|stream| stream.submit_in_background());
        !streams.is_empty()
    }

    fn serve(&self) {
        loop {
            let mut idle_rounds = 0;
            while idle_rounds < tuning::IDLE_ROUNDS_BEFORE_SLEEP {
                thread::sleep(tuning::BETWEEN_VISITS);
                idle_rounds = if self.visit_all() { 0 } else { idle_rounds + 1 };
            }
            // A stream that was added before this swap is seen by the next visit. One added after
            // it unparks the thread.
            self.is_called.swap(false, Ordering::AcqRel);
            if !self.visit_all() {
                thread::park();
            }
        }
    }
}
