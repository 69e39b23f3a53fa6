//! Submits one launch directly, and emits its events.

use wakeline_core::Result;
use wakeline_core::events::*;
use wakeline_core::internal::{LogBuilder, Operation, fallible_operation};

use super::effects::run_with_effects;
use super::typed::{Launch, LaunchBackend, LaunchKind, cannot_launch};
use crate::claims::{ClaimList, RunningClosure};
use crate::memory::{enqueue, host_allocation};

impl<E: LaunchBackend> Launch<'_, E> {
    /// Checks the launch and enqueues it on `exec`, between its events.
    pub fn submit(&self, exec: &E) -> Result<E::Answer> {
        let mut claims = ClaimList::new();
        self.check_and_list(&mut claims)?;
        let refused = |cause| cannot_launch(&self.label, cause);
        let prepared = exec.prepare(&[self]).map_err(refused)?;
        let run = || {
            let _closure = self.is_closure().then(|| RunningClosure::under(&claims));
            // SAFETY: the launch has been checked, and `enqueue` claims and orders the views around
            // this closure.
            unsafe { exec.run(&[self], &prepared) }
        };
        let views = self.windows().map(|(window, access)| (&**window, access));
        let run = || run_with_effects(std::iter::once(self), &claims, run);
        enqueue(exec, (&claims, views), || self.begin(exec), refused, run)
    }

    #[inline]
    fn begin<'c>(&self, exec: &'c E) -> Result<EndGuard<'c>> {
        let (clock, dev_id, name) = (exec.clock(), exec.instance().id, || self.label.clone());
        match self.kind {
            LaunchKind::Each | LaunchKind::Sort => {
                let begin = |event_id| BeginParallelFor { name: name(), dev_id, event_id };
                fallible_operation(clock, begin).map(EndGuard::Each)
            }
            LaunchKind::Reduce => {
                let begin = |event_id| BeginParallelReduce { name: name(), dev_id, event_id };
                fallible_operation(clock, begin).map(EndGuard::Reduce)
            }
            LaunchKind::Scan { .. } => {
                let begin = |event_id| BeginParallelScan { name: name(), dev_id, event_id };
                fallible_operation(clock, begin).map(EndGuard::Scan)
            }
            LaunchKind::Copy => {
                fallible_operation(clock, |id| self.begin_copy(dev_id, id)).map(EndGuard::Copy)
            }
        }
    }

    fn begin_copy(&self, dev_id: u32, event_id: u64) -> BeginDeepCopy {
        let mut views = self.arguments.views.iter().map(|view| view.window.describe());
        let dst = views.next().expect("a copy has a destination");
        let src = views.next().unwrap_or_else(|| host_allocation("Scalar", 0, dst.size));
        BeginDeepCopy { dst, src, dev_id, event_id }
    }

    /// Adds to `begins` the Begin event that a direct launch on the instance `dev_id` would emit.
    pub(crate) fn push_begin(&self, dev_id: u32, begins: &mut LogBuilder) {
        let (name, event_id) = (self.label.clone(), 0);
        match self.kind {
            LaunchKind::Each | LaunchKind::Sort => {
                begins.push(BeginParallelFor { name, dev_id, event_id }, 0)
            }
            LaunchKind::Reduce => begins.push(BeginParallelReduce { name, dev_id, event_id }, 0),
            LaunchKind::Scan { .. } => begins.push(BeginParallelScan { name, dev_id, event_id }, 0),
            LaunchKind::Copy => begins.push(self.begin_copy(dev_id, event_id), 0),
        }
    }
}

/// Emits the launch's End event when it is dropped.
#[expect(dead_code)]
enum EndGuard<'c> {
    Each(Operation<'c, EndParallelFor>),
    Reduce(Operation<'c, EndParallelReduce>),
    Scan(Operation<'c, EndParallelScan>),
    Copy(Operation<'c, EndDeepCopy>),
}
