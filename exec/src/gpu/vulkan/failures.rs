//! A stream's failed launches. Each is kept until the thread that launched it has been told.

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use wakeline_core::internal::lock;
use wakeline_core::{Error, Result};

use crate::faults::Fault;

#[derive(Default)]
pub struct FailureList {
    /// The failures in order, each with the batch that had it or that waited for it.
    failures: Mutex<Vec<(u64, Arc<Failure>)>>,
    /// The last batch that a fence has waited for.
    fenced: AtomicU64,
    /// The last batch that another stream waits for. That stream inherits the failures up to here.
    awaited: AtomicU64,
}

/// A failure is shared by the stream that had it and the streams that have waited for that one.
struct Failure {
    fault: Fault,
    launcher: ThreadId,
    is_told: AtomicBool,
}

impl FailureList {
    pub(super) fn note(&self, batch: u64, launcher: ThreadId, fault: Fault) {
        let failure = Failure { fault, launcher, is_told: false.into() };
        lock(&self.failures).push((batch, Arc::new(failure)));
    }

    pub(super) fn note_fence(&self, batch: u64) {
        self.fenced.fetch_max(batch, Relaxed);
    }

    pub(super) fn note_waiter(&self, batch: u64) {
        self.awaited.fetch_max(batch, Relaxed);
    }

    /// Gives `batch` the failures of the other stream's work that it waited for.
    pub(super) fn inherit(&self, batch: u64, (producer, awaited): (&Self, u64)) {
        let inherited = producer.up_to(awaited);
        if !inherited.is_empty() {
            let mut failures = lock(&self.failures);
            let known = HashSet::<_>::from_iter(failures.iter().map(|(_, it)| Arc::as_ptr(it)));
            let new = inherited.into_iter().filter(|it| !known.contains(&Arc::as_ptr(it)));
            failures.extend(new.map(|it| (batch, it)));
        }
    }

    fn up_to(&self, last_batch: u64) -> Vec<Arc<Failure>> {
        let mut failures = lock(&self.failures);
        failures.retain(|(_, it)| !it.is_told.load(Relaxed));
        let covered = failures.iter().take_while(|(batch, _)| *batch <= last_batch);
        covered.map(|(_, it)| Arc::clone(it)).collect()
    }

    /// Reports the first of this thread's failures in fenced work, and counts the rest as reported
    /// too.
    pub fn report_own(&self) -> Result<()> {
        let failures = self.up_to(self.fenced.load(Relaxed));
        let own = failures.iter().filter(|it| it.launcher == thread::current().id());
        let errors = own.filter(|it| !it.is_told.swap(true, Relaxed)).map(|it| it.fault.report());
        errors.reduce(|first, _| first).map_or(Ok(()), Err)
    }

    /// Reports the first fault in fenced work that no thread has been told of, and counts the rest
    /// as reported too. Each launching thread is still told of its own.
    pub fn report_new(&self) -> Result<()> {
        let failures = self.up_to(self.fenced.load(Relaxed));
        let first = failures.iter().filter_map(|it| it.fault.report_if_new()).reduce(|it, _| it);
        // A launching thread may have ended, so keep only the one failure that its next report
        // needs.
        let mut launchers = HashSet::new();
        let later = failures.iter().filter(|it| !launchers.insert(it.launcher));
        later.for_each(|it| it.is_told.store(true, Relaxed));
        first.map_or(Ok(()), |error| Err(error.context("on another thread")))
    }

    /// The first fault that no thread has been told of, and that no other stream will report.
    pub fn take_abandoned(&self) -> Option<Error> {
        let (failures, awaited) = (lock(&self.failures), self.awaited.load(Relaxed));
        let own =
            failures.iter().filter(|(batch, it)| *batch > awaited && Arc::strong_count(it) == 1);
        own.filter_map(|(_, it)| it.fault.report_if_new()).reduce(|first, _| first)
    }
}
