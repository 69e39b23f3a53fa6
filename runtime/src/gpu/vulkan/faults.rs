//! Kernel faults, from the word that a shader writes to the fence that reports it.

use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::thread::{self, ThreadId};

use smallvec::SmallVec;

use super::{Compiled, Slot};
use crate::listen::lock;
use crate::{Error, ErrorKind, Label, Result};

/// A fault word holds the code below this bit, and above it the position of the fused kernel.
pub const STAGE_SHIFT: u32 = 20;

/// A dispatch that can fault.
pub(super) struct Watch {
    pub word: Slot,
    pub shader: &'static Compiled,
    pub labels: SmallVec<[Label; 1]>,
}

impl Watch {
    pub fn take(&self) -> Option<Error> {
        // SAFETY: a watch is dropped before its recording's mailbox is reset.
        let word = unsafe { &self.word.words()[0] };
        let fault = word.load(Ordering::Relaxed) as usize;
        if fault == 0 {
            return None;
        }
        word.store(0, Ordering::Relaxed);
        let label = &self.labels[fault >> STAGE_SHIFT];
        let cause = &self.shader.faults[fault % (1 << STAGE_SHIFT) - 1];
        Some(Error::new(ErrorKind::KernelFault, format_args!("kernel {label:?} failed: {cause}")))
    }
}

/// A stream's faults in order, each until the thread that launched it has been told. Otherwise
/// another thread's fence could leave that one to read a wrong result.
#[derive(Default)]
pub(super) struct Faults(Mutex<Vec<Fault>>);

struct Fault {
    batch: u64,
    launcher: ThreadId,
    error: Error,
    is_reported: bool,
}

impl Faults {
    pub fn note(&self, batch: u64, launcher: ThreadId, error: Error) {
        lock(&self.0).push(Fault { batch, launcher, error, is_reported: false });
    }

    /// Reports the first fault up to this batch that is new, and the first that is this thread's
    /// own. Later batches keep theirs for whoever waits for them.
    pub fn report(&self, last_batch: u64) -> Result<()> {
        let mut faults = lock(&self.0);
        let (mut foreign, mut own, mut still_to_tell) = (None, None, Vec::new());
        faults.retain_mut(|fault| {
            if fault.batch > last_batch {
                return true;
            }
            let is_own = fault.launcher == thread::current().id();
            let is_new = !std::mem::replace(&mut fault.is_reported, true);
            if own.is_none() && (is_new || is_own) {
                let first = if is_own { &mut own } else { &mut foreign };
                first.get_or_insert_with(|| fault.error.clone());
            }
            let is_kept = !is_own && !still_to_tell.contains(&fault.launcher);
            still_to_tell.extend(is_kept.then_some(fault.launcher));
            is_kept
        });
        match (foreign, own) {
            (Some(first), Some(own)) => Err(own.context(format_args!("{first}; later"))),
            (foreign, own) => foreign.or(own).map_or(Ok(()), Err),
        }
    }

    /// Reports this thread's first fault among those that another thread's fence has reported.
    pub fn remind(&self) -> Result<()> {
        self.last_reported().map_or(Ok(()), |batch| self.report(batch))
    }

    /// The last batch with a fault that has been reported, though not to its launcher.
    pub fn last_reported(&self) -> Option<u64> {
        lock(&self.0).iter().rfind(|fault| fault.is_reported).map(|fault| fault.batch)
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }
}

impl Drop for Faults {
    fn drop(&mut self) {
        if let Some(fault) = lock(&self.0).iter().find(|fault| !fault.is_reported) {
            eprintln!("wakeline: no fence was left to report that {}", fault.error);
        }
    }
}
