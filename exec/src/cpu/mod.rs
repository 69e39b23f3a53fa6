//! The CPU space, on rayon.

mod bins;
mod board;
mod call;
mod checked;
mod closure;
mod evaluate;
mod memory;
mod pace;
mod pass;
mod reduce;
mod scan;
mod split;
mod team;
#[cfg(test)]
mod tests;
mod waves;

/// What the loom model replaces.
mod sync {
    pub use std::hint::spin_loop;
    pub use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};

    pub(crate) use crate::common::Backoff;
}

use std::fmt;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::ThreadPool;

use self::call::{Store, StoreOrJoin};
use self::checked::WithExcess;
pub use self::closure::writing;
use self::evaluate::Evaluate;
use self::memory::Block;
use self::pass::Pass;
use self::split::Split;
use self::team::Team;
use crate::common::{
    Backend, ExecutionSpace, FenceOnDrop, Function, HostWindow, Instance, Launch, Placement,
    Schedule, Window, Words,
};
use wakeline_core::Result;
use wakeline_core::internal::DeviceClock;
use wakeline_kernel::checked::{Checked, is_checked};
use wakeline_kernel::{Data, Reducer};

/// The CPU as an execution space. A launch has finished when it returns. Short ones run on the
/// caller alone; rayon's workers help with the rest.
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
    shared: Arc<Shared>,
    /// There is nothing to wait for, but a trace shows the same fence as on the GPU.
    _fence: Option<Arc<FenceOnDrop<Self>>>,
}

struct Shared {
    instance: Instance,
    /// `None` for rayon's global pool, which is not started until a launch needs it.
    team: Option<Arc<Team>>,
}

impl Cpu {
    /// A new instance on rayon's global pool.
    pub fn new() -> Self {
        Self::on(None)
    }

    /// A new instance on `pool`. The calling thread stands in for one of the pool's.
    pub fn in_pool(pool: impl Into<Arc<ThreadPool>>) -> Self {
        Self::on(Some(Team::new(Some(pool.into()))))
    }

    fn on(team: Option<Arc<Team>>) -> Self {
        let detached =
            Self { shared: Arc::new(Shared { instance: Instance::new(), team }), _fence: None };
        Self { shared: Arc::clone(&detached.shared), _fence: Some(Arc::new(FenceOnDrop(detached))) }
    }

    /// The most threads that one launch uses.
    pub fn threads(&self) -> usize {
        self.team().size()
    }

    #[inline]
    fn team(&self) -> &Arc<Team> {
        self.shared.team.as_ref().unwrap_or_else(|| Team::global())
    }

    /// Shares a copy between threads, which also spreads the first touch of new pages.
    fn copy(&self, window: &HostWindow, part: impl Fn(std::ops::Range<usize>) + Sync) {
        const BYTES_WORTH_A_THREAD: usize = 1 << 20;
        let len = window.layout.len();
        let grain = BYTES_WORTH_A_THREAD.div_ceil(window.element_bytes);
        if len < 2 * grain {
            return part(0..len);
        }
        let split = Split::new(len, self.threads().min(len / grain), grain, 0);
        self.team().share(split, &|pieces| pieces.for_each(&part));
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

impl ExecutionSpace for Cpu {}

#[derive(Clone, Copy)]
pub(crate) struct Code {
    evaluate: Evaluate,
    /// Runs a pass that ends with this launch.
    drive: unsafe fn(&Pass<'_>) -> Words,
}

impl Backend for Cpu {
    const IS_HOST: bool = true;

    type Memory = Block;
    type Code = Code;
    type Prepared = ();
    type Answer = Words;
    type Replay = ();
    type Stamp = Instant;
    type Staging = ();

    #[inline]
    fn instance(&self) -> &Instance {
        &self.shared.instance
    }

    fn detached(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), _fence: None }
    }

    fn sibling(&self) -> Result<Self> {
        Ok(Self::on(self.shared.team.clone()))
    }

    fn memory_space(_: Placement) -> &'static str {
        "Host"
    }

    fn allocate(&self, bytes: usize, _: Placement) -> Result<Block> {
        Block::zeroed(bytes)
    }

    #[inline]
    fn host_address(memory: &Block) -> Option<NonNull<u8>> {
        Some(memory.first())
    }

    fn code_for_each<F: Function<Output = ()>>() -> Code {
        Code { evaluate: evaluate::evaluate::<F, Store>, drive: pass::for_each }
    }

    fn code_to_reduce<F: Function<Output: Data>, R: Reducer<F::Output>>() -> Code {
        const { reduce::assert_fits::<F::Output>() };
        if const { is_checked::<R, F::Output>() } {
            return Code {
                evaluate: evaluate::evaluate::<WithExcess<F>, StoreOrJoin<Checked<R>>>,
                drive: checked::reduce::<R, F::Output>,
            };
        }
        Code {
            evaluate: evaluate::evaluate::<F, StoreOrJoin<R>>,
            drive: reduce::reduce::<R, F::Output>,
        }
    }

    fn code_to_scan<F: Function<Output: Data>, R: Reducer<F::Output>>() -> Code {
        const { reduce::assert_fits::<F::Output>() };
        if const { is_checked::<R, F::Output>() } {
            return Code {
                evaluate: evaluate::evaluate::<WithExcess<F>, Store>,
                drive: checked::scan::<R, F::Output>,
            };
        }
        Code { evaluate: evaluate::evaluate::<F, Store>, drive: scan::scan::<R, F::Output> }
    }

    #[inline]
    fn prepare(&self, _: &[&Launch<'_, Self>]) -> Result<()> {
        Ok(())
    }

    #[inline]
    unsafe fn run(&self, fused: &[&Launch<'_, Self>], (): &()) -> Result<Words> {
        // SAFETY: launches are checked before they are submitted or added to a graph, `fused` is
        // one launch or what `Fusion` admitted, and `run` is called with the views claimed.
        unsafe { Pass::run(self.team(), fused) }
    }

    #[inline]
    fn words(&self, answer: Words) -> Result<Words> {
        Ok(answer)
    }

    fn may_fuse(&self, _: &Launch<'_, Self>) -> bool {
        true
    }

    fn record(&self, _: &Schedule<'_, Self>) -> Result<()> {
        Ok(())
    }

    unsafe fn replay(
        &self,
        schedule: &Schedule<'_, Self>,
        (): &(),
        answered: &mut dyn FnMut(usize, Words),
    ) -> Result<()> {
        // SAFETY: `replay` is called with the views claimed, and with waves that hold no races.
        unsafe { waves::run(self.team(), schedule, answered) }
    }

    fn stage(&self, _: &Window<Self>) -> Result<()> {
        Ok(())
    }

    unsafe fn upload(&self, to: &Window<Self>, from: &HostWindow, (): ()) -> Result<()> {
        assert!(from.layout.is_contiguous(), "views of the host are copied by a kernel");
        let to = to.on_host().expect("it is host memory");
        // SAFETY: `to` is claimed for writing. `from` is contiguous, as long, and not being
        // written, so it is other memory. The parts do not overlap.
        self.copy(&to, |part| unsafe { to.unpack(part.clone(), from.at(part.start)) });
        Ok(())
    }

    unsafe fn download(&self, to: &HostWindow, from: &Window<Self>, (): ()) -> Result<()> {
        assert!(to.layout.is_contiguous(), "views of the host are copied by a kernel");
        let from = from.on_host().expect("it is host memory");
        // SAFETY: `from` is claimed for reading. `to` is contiguous, as long, and used by nothing
        // else. The parts do not overlap.
        self.copy(&from, |part| unsafe { from.pack(part.clone(), to.at(part.start)) });
        Ok(())
    }

    fn follow(&self, _: &Self) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn poll(&self) -> Result<bool> {
        Ok(true)
    }

    #[inline]
    fn clock(&self) -> Option<&dyn DeviceClock> {
        None
    }

    fn stamp(&self) -> Result<Instant> {
        Ok(Instant::now())
    }

    fn between(&self, start: &Instant, stop: &Instant) -> Result<Duration> {
        Ok(*stop - *start)
    }
}
