//! What a space must supply. Checks, order and events are the same for all, and are not here.

use std::ptr::NonNull;
use std::time::Duration;

use smallvec::SmallVec;
use wakeline_core::Result;
use wakeline_core::internal::DeviceClock;
use wakeline_kernel::{Data, Reducer};

use super::{Function, HostWindow, Instance, Launch, Schedule, Window};

/// A value's scalars, one to a word.
pub(crate) type Words = SmallVec<[u64; 4]>;

/// Who must be able to reach a view's memory.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Placement {
    Space,
    SpaceAndHost,
}

pub(crate) trait Backend: Clone + Send + Sync + 'static {
    /// Whether kernels run on the host, and have finished when their launch returns.
    const IS_HOST: bool;

    type Memory: Send + Sync;
    /// The part of a launch that is compiled for its kernel's type.
    type Code: Copy + Send + Sync;
    /// What `prepare` found out.
    type Prepared: Send + Sync;
    /// A reduction's value, once the instance has finished.
    type Answer: Send;
    /// What `record` made of a graph.
    type Replay: Send;
    type Stamp: Send + Sync;
    /// The memory that a copy between a view and the host passes through.
    type Staging;

    fn instance(&self) -> &Instance;
    /// A handle for views to keep: dropping it waits for nothing.
    fn detached(&self) -> Self;
    /// Another instance on the same hardware.
    fn sibling(&self) -> Result<Self>;

    fn memory_space(placement: Placement) -> &'static str;
    /// Zeroed memory.
    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Self::Memory>;
    fn host_address(memory: &Self::Memory) -> Option<NonNull<u8>>;

    fn code_for_each<F: Function<Output = ()>>() -> Self::Code;
    fn code_to_reduce<F: Function<Output: Data>, R: Reducer<F::Output>>() -> Self::Code;
    fn code_to_scan<F: Function<Output: Data>, R: Reducer<F::Output>>() -> Self::Code;

    /// Does what is slow and may fail, before any event. `fused` is one launch, or several over
    /// one domain that may run in one pass.
    fn prepare(&self, fused: &[&Launch<'_, Self>]) -> Result<Self::Prepared>;

    /// # Safety
    /// The launches' views are claimed, and ordered after their use by other instances.
    unsafe fn run(
        &self,
        fused: &[&Launch<'_, Self>],
        prepared: &Self::Prepared,
    ) -> Result<Self::Answer>;

    /// The answer's work must come before a fence that has returned.
    fn words(&self, answer: Self::Answer) -> Result<Words>;

    /// Whether the launch gives the same result in a pass with others.
    fn may_fuse(&self, launch: &Launch<'_, Self>) -> bool;
    fn record(&self, schedule: &Schedule<'_, Self>) -> Result<Self::Replay>;

    /// Gives `answered` each pass that reduces to a value for the host.
    ///
    /// # Safety
    /// As for `run`. `replay` was recorded for `schedule`, whose waves hold no races.
    unsafe fn replay(
        &self,
        schedule: &Schedule<'_, Self>,
        replay: &Self::Replay,
        answered: &mut dyn FnMut(usize, Self::Answer),
    ) -> Result<()>;

    /// Like `replay`, but runs one pass at a time, each while the guard that `observe` gives for it
    /// is alive. The graph still fails as a whole, which the default leaves to its caller.
    ///
    /// # Safety
    /// As for `run`. `replay` was recorded for `schedule`.
    unsafe fn replay_by_pass<Guard>(
        &self,
        schedule: &Schedule<'_, Self>,
        _replay: &Self::Replay,
        observe: impl Fn(&[&Launch<'_, Self>]) -> Guard,
        answered: &mut dyn FnMut(usize, Self::Answer),
    ) -> Result<()> {
        let launches = schedule.launches();
        for (at, pass) in schedule.passes.iter().enumerate() {
            let fused = &launches[pass.clone()];
            let prepared = super::graph::prepare_pass(self, fused)?;
            let _guard = observe(fused);
            // SAFETY: the views are claimed, and the passes run one at a time in the schedule's
            // order.
            let answer = unsafe { self.run(fused, &prepared)? };
            if fused[fused.len() - 1].answers_host() {
                answered(at, answer);
            }
        }
        Ok(())
    }

    /// Allocates for one `upload` or `download` of `view`, before the copy's events.
    fn stage(&self, view: &Window<Self>) -> Result<Self::Staging>;

    /// Has read `from` when it returns. Waits only if `to` is longer than its `chunk_len`. A device
    /// makes `to` valid once the copy has run.
    ///
    /// # Safety
    /// As for `run`. The windows have one shape, and nothing writes `from` meanwhile. `staging` was
    /// made for `to`.
    unsafe fn upload(
        &self,
        to: &Window<Self>,
        from: &HostWindow,
        staging: Self::Staging,
    ) -> Result<()>;

    /// Has written `to` when it returns.
    ///
    /// # Safety
    /// As for `run`. The windows have one shape, and nothing else uses `to` meanwhile. `staging`
    /// was made for `from`.
    unsafe fn download(
        &self,
        to: &HostWindow,
        from: &Window<Self>,
        staging: Self::Staging,
    ) -> Result<()>;

    /// Makes later work wait for what `producer` holds now.
    fn follow(&self, producer: &Self) -> Result<()>;
    /// Waits for the work so far, and reports the first failure in it that this thread launched.
    fn finish(&self) -> Result<()>;
    /// Waits for the work so far, and leaves any failure for the next `finish` to report.
    fn drain(&self) {}
    /// Reports what `finish` would for the work that another thread has fenced. Never waits.
    fn fault(&self) -> Result<()> {
        Ok(())
    }
    /// Reports a fault in fenced work that no thread has been told of. Never waits.
    fn foreign_fault(&self) -> Result<()> {
        Ok(())
    }
    /// Whether `finish` would return at once.
    fn poll(&self) -> Result<bool>;

    /// For listeners, where work outlasts its End event.
    fn clock(&self) -> Option<&dyn DeviceClock>;
    /// The moment when the work so far has finished, or now if it has.
    fn stamp(&self) -> Result<Self::Stamp>;
    fn between(&self, start: &Self::Stamp, stop: &Self::Stamp) -> Result<Duration>;
}

/// The value whose scalars these are.
#[inline]
pub(crate) fn decode<T: Data>(words: &[u64]) -> T {
    let mut words = words.iter();
    T::from_bits(&mut |_| *words.next().expect("each scalar has a word"))
}
