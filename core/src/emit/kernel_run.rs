//! Marks the events that the closures of a kernel emit, whose order is up to the scheduler.

use crate::context::strand::KernelRun;
use crate::dispatch::current::{ParkedRoute, nobody_listens, with_prepared_thread};
use crate::dispatch::thread_state::with_thread;

/// Until the guard is dropped, this thread and the scopes taken from it emit as one run of a kernel.
#[inline]
pub fn enter_kernel() -> Option<KernelRunGuard> {
    if nobody_listens() { None } else { KernelRunGuard::enter() }
}

/// It keeps the thread's route for afterwards, since a new one would cost more than a short launch.
pub struct KernelRunGuard {
    _route: ParkedRoute,
}

impl KernelRunGuard {
    fn enter() -> Option<Self> {
        with_prepared_thread(|thread| {
            thread.kernel_run.get().is_none().then(|| {
                let number = thread.kernels_run.replace(thread.kernels_run.get() + 1);
                thread
                    .kernel_run
                    .set(Some(KernelRun { launcher: thread.point.get().thread, number }));
                Self { _route: ParkedRoute::take() }
            })
        })
    }
}

impl Drop for KernelRunGuard {
    fn drop(&mut self) {
        with_thread(|thread| thread.kernel_run.set(None));
    }
}
