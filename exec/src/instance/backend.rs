//! What a space must supply for an instance: memory, waits and a clock.

use std::ptr::NonNull;
use std::time::Duration;

use wakeline_core::Result;
use wakeline_core::internal::DeviceClock;

use super::epochs::Instance;

/// Who must be able to reach a view's memory: only the space, or the host too.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MemoryKind {
    Space,
    SpaceAndHost,
}

/// The private side of an instance. `LaunchBackend`, `CopyBackend` and `GraphBackend` add the ways
/// to run work.
pub(crate) trait Backend: Clone + Send + Sync + 'static {
    /// Whether kernels run on the host, and have finished when their launch returns.
    const IS_HOST: bool;

    type Memory: Send + Sync;
    type Stamp: Send + Sync;

    fn instance(&self) -> &Instance;
    /// A clone for views and timers to keep. It does not count towards
    /// [`FenceOnDrop`](super::FenceOnDrop), so dropping it never waits.
    fn detached(&self) -> Self;
    /// Another instance on the same hardware.
    fn sibling(&self) -> Result<Self>;

    fn memory_space(memory_kind: MemoryKind) -> &'static str;
    /// Allocates zeroed memory.
    fn allocate(&self, bytes: usize, memory_kind: MemoryKind) -> Result<Self::Memory>;
    fn host_address(memory: &Self::Memory) -> Option<NonNull<u8>>;

    /// Makes this instance's later work wait for the work that `producer` has queued so far.
    fn follow(&self, producer: &Self) -> Result<()>;
    /// Waits for the work so far, and reports the first failure in it that this thread launched.
    fn finish(&self) -> Result<()>;
    /// Waits for the work so far, and leaves any failure for the next `finish` to report.
    fn drain(&self) {}
    /// Reports the failure that `finish` would, for work that another thread has fenced. Never
    /// waits.
    fn fault(&self) -> Result<()> {
        Ok(())
    }
    /// Reports a fault in fenced work that no thread has been told of. Never waits.
    fn foreign_fault(&self) -> Result<()> {
        Ok(())
    }
    /// Whether `finish` would return at once.
    fn poll(&self) -> Result<bool>;

    /// The clock with which listeners time work that finishes after its End event. The host has
    /// none.
    fn clock(&self) -> Option<&dyn DeviceClock>;
    /// Marks the moment when the work so far finishes, or the present if it has finished.
    fn stamp(&self) -> Result<Self::Stamp>;
    fn between(&self, start: &Self::Stamp, stop: &Self::Stamp) -> Result<Duration>;
}
