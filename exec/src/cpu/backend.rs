//! How the CPU allocates, runs launches and graphs, and copies. Work finishes before its call
//! returns, so waits do nothing.

use std::ptr::NonNull;
use std::sync::Arc;
use std::time::{Duration, Instant};

use wakeline_core::Result;
use wakeline_core::internal::DeviceClock;
use wakeline_kernel::checked::{Checked, is_checked};
use wakeline_kernel::{Data, Reducer, Scalar};

use super::call::{Store, StoreOrJoin, ValueSink};
use super::checked::{self, WithExcess};
use super::evaluate::{self, DeliverFn, EvaluateFn};
use super::memory::HostMemory;
use super::pass::{self, Pass};
use super::sort_storage::SortStorage;
use super::space::Cpu;
use super::{batch, reduce, scan, sort, waves};
use crate::graph::{GraphBackend, Schedule};
use crate::instance::{Backend, Instance, MemoryKind};
use crate::launch::{KernelFn, Launch, LaunchBackend, ScalarWords};
use crate::layout::ToDomain;
use crate::memory::{CopyBackend, HostWindow, Window};
use crate::space::ExecutionSpace;

/// The functions that are compiled for one kernel and reducer.
#[derive(Clone, Copy)]
pub(crate) struct KernelCode {
    pub(super) evaluate: EvaluateFn,
    /// `None` if the kernel returns nothing, or is a closure.
    pub(super) deliver: Option<DeliverFn>,
    /// Runs a pass that ends with this launch: as a plain loop, a reduction or a scan.
    pub(super) drive: unsafe fn(&Pass<'_>) -> ScalarWords,
}

/// The function that gives the results of `F`'s batches, as `V`s, to the sink `K`.
#[inline(always)]
fn deliver<F: KernelFn<Output: Data>, V: Data, K: ValueSink<V>>() -> Option<DeliverFn> {
    if const { F::PROGRAM.is_some() } { Some(batch::deliver::<F::Output, V, K>) } else { None }
}

impl ExecutionSpace for Cpu {}

impl Backend for Cpu {
    const IS_HOST: bool = true;

    type Memory = HostMemory;
    type Stamp = Instant;

    #[inline]
    fn instance(&self) -> &Instance {
        &self.shared.instance
    }

    fn detached(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), _fence: None }
    }

    fn sibling(&self) -> Result<Self> {
        Ok(Self::on(self.shared.pool.clone()))
    }

    fn memory_space(_: MemoryKind) -> &'static str {
        "Host"
    }

    fn allocate(&self, bytes: usize, _: MemoryKind) -> Result<HostMemory> {
        HostMemory::zeroed(bytes)
    }

    #[inline]
    fn host_address(memory: &HostMemory) -> Option<NonNull<u8>> {
        Some(memory.first())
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

impl LaunchBackend for Cpu {
    type Code = KernelCode;

    type Prepared = SortStorage;

    type Answer = ScalarWords;

    fn code_for_each<F: KernelFn<Output = ()>, D: ToDomain + ?Sized>() -> KernelCode {
        KernelCode {
            evaluate: evaluate::code::<F, Store, D>(),
            deliver: None,
            drive: pass::for_each,
        }
    }

    fn code_to_reduce<F: KernelFn<Output: Data>, R: Reducer<F::Output>, D: ToDomain>() -> KernelCode
    {
        const { reduce::assert_fits::<F::Output>() };
        if const { is_checked::<R, F::Output>() } {
            return KernelCode {
                evaluate: evaluate::code::<WithExcess<F>, StoreOrJoin<Checked<R>>, D>(),
                deliver: deliver::<F, (F::Output, F::Output), StoreOrJoin<Checked<R>>>(),
                drive: checked::reduce::<R, F::Output>,
            };
        }
        KernelCode {
            evaluate: evaluate::code::<F, StoreOrJoin<R>, D>(),
            deliver: deliver::<F, F::Output, StoreOrJoin<R>>(),
            drive: reduce::reduce::<R, F::Output>,
        }
    }

    fn code_to_scan<F: KernelFn<Output: Data>, R: Reducer<F::Output>>() -> KernelCode {
        const { reduce::assert_fits::<F::Output>() };
        if const { is_checked::<R, F::Output>() } {
            return KernelCode {
                evaluate: evaluate::evaluate::<WithExcess<F>, Store>,
                deliver: deliver::<F, (F::Output, F::Output), Store>(),
                drive: checked::scan::<R, F::Output>,
            };
        }
        KernelCode {
            evaluate: evaluate::evaluate::<F, Store>,
            deliver: deliver::<F, F::Output, Store>(),
            drive: scan::scan::<R, F::Output>,
        }
    }

    fn code_to_sort<K: Scalar, V: Copy>() -> KernelCode {
        KernelCode {
            evaluate: |_, _, _, _, _| unreachable!("a sort has no kernel"),
            deliver: None,
            drive: sort::sort::<K, V>,
        }
    }

    #[inline]
    fn prepare(&self, fused: &[&Launch<'_, Self>]) -> Result<SortStorage> {
        SortStorage::for_launch(fused[0])
    }

    #[inline]
    unsafe fn run(
        &self,
        fused: &[&Launch<'_, Self>],
        storage: &SortStorage,
    ) -> Result<ScalarWords> {
        // SAFETY: launches are checked before they are submitted or added to a graph, `fused` is
        // one launch or what `Fusion` admitted, and `run` is called with the views claimed
        // and with the storage that was prepared for it.
        unsafe { Pass::run(self.pool(), fused, storage) }
    }

    #[inline]
    fn words(&self, answer: ScalarWords) -> Result<ScalarWords> {
        Ok(answer)
    }
}

impl CopyBackend for Cpu {
    type Staging = ();

    fn stage(&self, _: &Window<Self>) -> Result<()> {
        Ok(())
    }

    unsafe fn upload(&self, to: &Window<Self>, from: &HostWindow, (): ()) -> Result<()> {
        assert!(from.layout.is_contiguous(), "views of the host are copied by a kernel");
        let to = to.on_host().expect("it is host memory");
        // SAFETY: `to` is claimed for writing. `from` is contiguous and equally long, and nothing
        // writes it, so it does not overlap `to`. Threads get disjoint parts.
        self.copy(&to, |part| unsafe { to.unpack(part.clone(), from.at(part.start)) });
        Ok(())
    }

    unsafe fn download(&self, to: &HostWindow, from: &Window<Self>, (): ()) -> Result<()> {
        assert!(to.layout.is_contiguous(), "views of the host are copied by a kernel");
        let from = from.on_host().expect("it is host memory");
        // SAFETY: `from` is claimed for reading. `to` is contiguous and equally long, and nothing
        // else uses it. Threads get disjoint parts.
        self.copy(&from, |part| unsafe { from.pack(part.clone(), to.at(part.start)) });
        Ok(())
    }
}

impl GraphBackend for Cpu {
    type Replay = SortStorage;

    fn may_fuse(&self, _: &Launch<'_, Self>) -> bool {
        true
    }

    fn record(&self, schedule: &Schedule<'_, Self>) -> Result<SortStorage> {
        SortStorage::for_graph(schedule)
    }

    unsafe fn replay(
        &self,
        schedule: &Schedule<'_, Self>,
        storage: &SortStorage,
        answered: &mut dyn FnMut(usize, ScalarWords),
    ) -> Result<()> {
        // SAFETY: `replay` is called with the views claimed, and with waves that hold no races.
        unsafe { waves::run(self.pool(), schedule, storage, answered) }
    }

    unsafe fn replay_by_pass<Guard>(
        &self,
        schedule: &Schedule<'_, Self>,
        storage: &SortStorage,
        observe: impl Fn(&[&Launch<'_, Self>]) -> Guard,
        answered: &mut dyn FnMut(usize, ScalarWords),
    ) -> Result<()> {
        let launches = schedule.launches();
        for (at, pass) in schedule.passes.iter().enumerate() {
            let fused = &launches[pass.clone()];
            let _guard = observe(fused);
            // SAFETY: the views are claimed, the storage suits every pass, and the passes run one at
            // a time in the schedule's order.
            let answer = unsafe { self.run(fused, storage)? };
            if fused[fused.len() - 1].answers_host() {
                answered(at, answer);
            }
        }
        Ok(())
    }
}
