//! The type [`Cpu`].

use std::fmt;
use std::sync::Arc;

use rayon::ThreadPool;

use super::scheduler::{Split, WorkerPool};
use super::tuning;
use crate::instance::{FenceOnDrop, Instance};
use crate::memory::HostWindow;
use crate::space::ExecutionSpace;

/// The CPU as an execution space. A launch has finished when it returns. A short launch runs on the
/// calling thread alone, and rayon's workers help with a longer one.
///
/// Besides `#[kernel]` functions it takes closures, which may borrow:
///
/// ```
/// use wakeline::prelude::*;
///
/// let words = ["one", "three", "five"];
/// let exec = Cpu::new();
/// let lengths = exec.view::<usize>("lengths", 3)?;
/// exec.parallel_for("measure", 0..3, writing(&lengths, |i, length| *length = words[i].len()))?;
/// assert_eq!(exec.parallel_reduce("longest", 0..3, Max, |i: usize| words[i].len())?, 5);
/// # Ok::<(), wakeline::Error>(())
/// ```
///
/// A panic in a closure reaches the caller, with the launch's label.
#[derive(Clone)]
pub struct Cpu {
    pub(super) shared: Arc<CpuState>,
    /// There is nothing to wait for, but a trace shows the same fence as on the GPU.
    pub(super) _fence: Option<Arc<FenceOnDrop<Self>>>,
}

pub(super) struct CpuState {
    pub(super) instance: Instance,
    /// `None` for rayon's global pool, which is not started until a launch needs it.
    pub(super) pool: Option<Arc<WorkerPool>>,
}

impl Cpu {
    /// A new instance on rayon's global pool.
    pub fn new() -> Self {
        Self::on(None)
    }

    /// A new instance on `pool`. The calling thread takes the place of one of the pool's threads,
    /// so a launch uses no more threads than the pool has.
    pub fn in_pool(pool: impl Into<Arc<ThreadPool>>) -> Self {
        Self::on(Some(WorkerPool::new(Some(pool.into()))))
    }

    pub(super) fn on(pool: Option<Arc<WorkerPool>>) -> Self {
        let detached =
            Self { shared: Arc::new(CpuState { instance: Instance::new(), pool }), _fence: None };
        Self { shared: Arc::clone(&detached.shared), _fence: Some(Arc::new(FenceOnDrop(detached))) }
    }

    /// The most threads that one launch uses.
    pub fn threads(&self) -> usize {
        self.pool().size()
    }

    #[inline]
    pub(super) fn pool(&self) -> &Arc<WorkerPool> {
        self.shared.pool.as_ref().unwrap_or_else(|| WorkerPool::global())
    }

    /// Calls `part` for ranges that cover the window, on several threads if it is large. That also
    /// spreads the page faults of new memory.
    pub(super) fn copy(&self, window: &HostWindow, part: impl Fn(std::ops::Range<usize>) + Sync) {
        let len = window.layout.len();
        let grain = tuning::COPIED_BYTES_PER_THREAD.div_ceil(window.element_bytes);
        if len < 2 * grain {
            return part(0..len);
        }
        let split = Split::new(len, self.threads().min(len / grain), grain, 0);
        self.pool().share(split, &|pieces| pieces.for_each(&part));
    }
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cpu").field("id", &self.id()).finish()
    }
}
