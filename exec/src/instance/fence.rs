//! Fences, in which the host waits for an instance, and their events.

use wakeline_core::events::{BeginFence, EndFence, FenceCause};
use wakeline_core::internal::{Operation, operation};
use wakeline_core::{ErrorKind, Result};

use super::backend::Backend;
use super::epochs::Instance;

/// Shared by the program's clones of an instance, so that dropping the last one waits for its work.
/// It holds a [detached](Backend::detached) handle.
pub(crate) struct FenceOnDrop<E: Backend>(pub E);

impl<E: Backend> Drop for FenceOnDrop<E> {
    fn drop(&mut self) {
        let instance = self.0.instance();
        if instance.has_unfenced_work() {
            let _fence = fence_events(instance, "drop", FenceCause::Drop);
            // A drop cannot return a fault. The epoch stays unfenced, so that the next read of a
            // view fences again and reports it.
            self.0.drain();
        }
    }
}

/// Emits `BeginFence`, and returns a guard that emits `EndFence`.
#[inline]
pub(crate) fn fence_events(
    instance: &Instance,
    name: &str,
    cause: FenceCause,
) -> Operation<'static, EndFence> {
    operation(None, |event_id| BeginFence {
        name: name.into(),
        dev_id: instance.id,
        event_id,
        cause,
    })
}

/// Calls `first` and then makes the host wait for `exec`, both between the fence's events.
#[inline]
pub(crate) fn fence_after<E: Backend>(
    exec: &E,
    name: &str,
    cause: FenceCause,
    first: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let instance = exec.instance();
    let _fence = fence_events(instance, name, cause);
    first()?;
    let epoch = instance.begin_fence();
    let outcome = exec.finish();
    if outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::KernelFault) {
        instance.end_fence(epoch);
    }
    outcome
}

/// Makes the host wait for `exec`.
pub(crate) fn fence<E: Backend>(exec: &E, name: &str, cause: FenceCause) -> Result<()> {
    fence_after(exec, name, cause, || Ok(()))
}

/// Counts work that is about to be queued, and fences first if there is too much.
#[inline]
pub(crate) fn apply_backpressure<E: Backend>(exec: &E, weight: u32) -> Result<()> {
    if exec.instance().add_load(weight) {
        fence(exec, "backpressure", FenceCause::Backpressure)?;
    }
    Ok(())
}
