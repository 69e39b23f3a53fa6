//! One pass over a domain, for one launch or for several that are fused. This file runs the kernels
//! on the chosen threads, times them, and catches their panics.

use std::any::Any;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use smallvec::SmallVec;
use wakeline_core::internal::{LaunchScope, enter_kernel, lock};
use wakeline_core::{Error, ErrorKind, Result};
use wakeline_kernel::checked::OVERFLOW;

use super::batch::Batcher;
use super::bins::PrivateBins;
use super::blocks::Blocks;
use super::evaluate::Piece;
use super::forcing::{self, Tally};
use super::scheduler::{Pieces, Split, ThreadPlan, WorkerPool};
use super::sort_storage::SortStorage;
use super::space::Cpu;
use super::{segments, tuning};
use crate::claims::InKernel;
use crate::launch::{HostSegments, HostView, Launch, ScalarWords};

pub(super) struct Pass<'a> {
    pub pool: &'a Arc<WorkerPool>,
    pub storage: &'a SortStorage,
    fused: &'a [&'a Launch<'a, Cpu>],
    /// The launch whose values are reduced or scanned.
    pub last: &'a Launch<'a, Cpu>,
    pub plan: ThreadPlan,
    /// The views of each launch in turn. They are copied here because workers that read the
    /// launch's own views would take the cache lines of their reference counts from the caller.
    host_views: SmallVec<[HostView; 6]>,
    /// For each launch, what runs it if it may use batches. It is empty if none may.
    batchers: SmallVec<[Option<Batcher>; 2]>,
    /// Set once the kernels have run. The rest of the pass is then not timed, since it says nothing
    /// about their speed.
    pub has_evaluated: AtomicBool,
    has_failed: AtomicBool,
    /// The first panic, with the position of its launch in `fused`.
    failure: Mutex<Option<(usize, Box<dyn Any + Send>)>>,
}

/// The payload that is recorded in place of a panic's when a result does not fit its type.
struct Overflow;

/// What one thread needs to run its pieces of a pass.
pub(super) struct ThreadContext<'a> {
    fused: &'a [&'a Launch<'a, Cpu>],
    host_views: &'a [HostView],
    batchers: &'a [Option<Batcher>],
    pub share: usize,
    /// Whether a commutative reduction joins its values to those that are there.
    pub joins: bool,
    running: usize,
    indices_done: usize,
}

/// Identifies the code of these launches, for [`ThreadPlan`]. It is never 0.
#[inline]
pub(super) fn kernel_key(fused: &[&Launch<'_, Cpu>]) -> usize {
    fused.iter().fold(0, |key: usize, launch| key.rotate_left(7) ^ launch.code.evaluate as usize)
        | 1
}

/// Whether the launches may emit events, which only a closure can do.
#[inline]
pub(super) fn may_emit(launches: &[&Launch<'_, Cpu>]) -> bool {
    launches.iter().any(|launch| launch.is_closure())
}

impl<'a> Pass<'a> {
    /// Runs the launches in one pass, and returns a reduction's result.
    ///
    /// # Safety
    /// The launches have been checked and may be fused, and their views are claimed. For a sort, the
    /// storage was made for it, and no other pass is using that.
    #[inline]
    pub unsafe fn run(
        pool: &'a Arc<WorkerPool>,
        fused: &'a [&'a Launch<'a, Cpu>],
        storage: &'a SortStorage,
    ) -> Result<ScalarWords> {
        let _body = may_emit(fused).then(enter_kernel);
        let last = fused[fused.len() - 1];
        let plan = ThreadPlan::new(pool, kernel_key(fused), last.domain.len);
        let (has_failed, failure) = (AtomicBool::new(false), Mutex::new(None));
        let (host_views, has_evaluated) = (SmallVec::new(), AtomicBool::new(false));
        let mut pass = Self {
            pool,
            storage,
            fused,
            last,
            plan,
            host_views,
            batchers: SmallVec::new(),
            has_evaluated,
            has_failed,
            failure,
        };
        for launch in fused {
            for view in &launch.arguments.views {
                let (window, layout) = (view.window.on_host(), &view.window.layout);
                pass.host_views.push(HostView {
                    first: window.expect("it is host memory").at(layout.offset),
                    extents: layout.extents,
                    strides: layout.strides,
                    element_bytes: view.window.buffer.element_bytes as u32,
                    is_column_major: layout.is_column_major(),
                    is_private: pass.plan.threads == 1,
                });
            }
        }
        // A launch that writes segments is never fused, so its views are those of the pass.
        for at in last.arguments.written_segments() {
            let views =
                HostSegments { values: pass.host_views[at], offsets: pass.host_views[at + 1] };
            // SAFETY: the launch has been checked, and these are its claimed views.
            if let Some(fault) = unsafe { segments::find_fault(pool, &views, &last.domain) } {
                return Err(report(last, Box::new(fault)));
            }
        }
        let (forced, nanos) =
            (forcing::current(), pass.plan.nanos_per_index * last.domain.len as f32);
        if Batcher::suits(last.domain.len, nanos) || forced.is_some() {
            pass.find_batchers(nanos, forced);
        }
        // SAFETY: `KernelCode` pairs `drive` with the type that `last` returns and with its outputs.
        let words = unsafe { (last.code.drive)(&pass) };
        if *pass.has_failed.get_mut() {
            let (at, payload) = lock(&pass.failure).take().expect("a failure has a cause");
            return Err(report(fused[at], payload));
        }
        Ok(words)
    }

    /// `nanos` is how long the pass should take on one thread.
    fn find_batchers(&mut self, nanos: f32, forced: Option<Arc<Tally>>) {
        let mut host_views = &self.host_views[..];
        for launch in self.fused {
            let (own, later) = host_views.split_at(launch.arguments.views.len());
            self.batchers.push(Batcher::of(launch, own, nanos, forced.clone()));
            host_views = later;
        }
        if self.batchers.iter().all(Option::is_none) {
            self.batchers.clear();
        }
    }

    #[inline]
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    /// Runs `work` on the calling thread. Returns `None` if it panics.
    #[inline]
    pub fn run_alone<T>(&self, work: impl FnOnce(&mut ThreadContext<'_>) -> T) -> Option<T> {
        let mut context = self.context(&self.host_views);
        let start = self.plan.is_timed.then(Instant::now);
        let outcome = self.catch_panic(&mut context, work);
        if let Some(start) = start {
            self.plan.learn_alone(context.indices_done, start.elapsed());
        }
        outcome
    }

    /// Runs a reducer's last joins on the calling thread. Returns `None` if they panic, or if the
    /// pass has already failed.
    pub fn run_final_joins<T>(&self, joins: impl FnOnce() -> T) -> Option<T> {
        if self.has_failed() { None } else { self.catch_panic(&mut self.context(&[]), |_| joins()) }
    }

    /// Runs `work` on each piece of `split`, on several threads. `len` is the number of indices
    /// that this covers, for the timing. After a panic the remaining pieces are skipped.
    pub fn run_shared(
        &self,
        (split, len): (Split, usize),
        work: impl Fn(&mut ThreadContext<'_>, Range<usize>) + Sync,
    ) {
        let scope = may_emit(self.fused).then(LaunchScope::current);
        let bins = PrivateBins::of(self.fused, split.shares());
        let is_timed = self.plan.is_timed && !self.has_evaluated.load(Ordering::Relaxed);
        let timing = OnceLock::<(Instant, usize, Duration)>::new();
        let (scope, bins, first_share) = (scope.as_ref(), bins.as_ref(), &timing);
        self.pool.share(split, &move |pieces: &mut Pieces<'_>| {
            let is_first = pieces.share() == 0;
            // SAFETY: the scheduler calls this closure exactly once for each share.
            let private = bins.map(|bins| unsafe { bins.zeroed(pieces.share(), &self.host_views) });
            let start = (is_first && is_timed).then(Instant::now);
            let mut context = self.context(private.as_ref().unwrap_or(&self.host_views));
            context.share = pieces.share();
            let pieces = pieces.take_while(|_| !self.has_failed());
            let part = || {
                self.catch_panic(&mut context, |context| pieces.for_each(|it| work(context, it)))
            };
            match scope {
                Some(scope) if !is_first => scope.enter(part),
                _ => part(),
            };
            if let Some(start) = start {
                first_share.get_or_init(|| (start, context.indices_done, start.elapsed()));
            }
        });
        if let Some(&(start, done, own)) = timing.get() {
            self.plan.learn_shared((done, own), (len, start.elapsed()));
        }
        if let Some(bins) = bins {
            // SAFETY: the views are claimed, and every share has been through `zeroed`.
            unsafe { bins.merge(self.pool, &self.host_views) };
        }
    }

    #[inline]
    fn context<'p>(&'p self, host_views: &'p [HostView]) -> ThreadContext<'p> {
        ThreadContext {
            fused: self.fused,
            host_views,
            batchers: &self.batchers,
            share: 0,
            joins: false,
            running: self.fused.len() - 1,
            indices_done: 0,
        }
    }

    #[inline]
    fn catch_panic<T>(
        &self,
        context: &mut ThreadContext<'_>,
        work: impl FnOnce(&mut ThreadContext<'_>) -> T,
    ) -> Option<T> {
        let _in_kernel = InKernel::enter();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(context)));
        outcome.map_err(|payload| self.fail(context.running, payload)).ok()
    }

    #[cold]
    pub fn fail_by_overflow(&self) {
        self.fail(self.fused.len() - 1, Box::new(Overflow));
    }

    #[cold]
    fn fail(&self, launch: usize, payload: Box<dyn Any + Send>) {
        lock(&self.failure).get_or_insert((launch, payload));
        self.has_failed.store(true, Ordering::Relaxed);
    }
}

impl ThreadContext<'_> {
    /// Runs the kernels at these positions, and writes the last one's values to `values`.
    ///
    /// # Safety
    /// `T` is the last kernel's output, `values` has room, and no other call has these positions.
    /// If this joins, `values` holds values already.
    #[inline]
    pub unsafe fn evaluate<T>(&mut self, positions: Range<usize>, values: *mut T) {
        self.indices_done += positions.len();
        // SAFETY: `host_views` are the claimed views of these checked launches, in order. Each launch
        // has the `evaluate` of its own function, and gets positions that are not empty and not
        // another call's.
        unsafe {
            match self.fused {
                _ if positions.is_empty() => {}
                [only] if self.batchers.is_empty() => (only.code.evaluate)(
                    only,
                    self.host_views,
                    positions,
                    values.cast(),
                    self.joins,
                ),
                _ => self.evaluate_in_turns(positions, values),
            }
        }
    }

    /// Runs fused kernels one after another on each short block of the positions, and any kernel in
    /// batches if it may.
    ///
    /// # Safety
    /// As for [`Self::evaluate`].
    #[inline(never)]
    unsafe fn evaluate_in_turns<T>(&mut self, positions: Range<usize>, values: *mut T) {
        let most = if self.fused.len() > 1 { tuning::FUSED_BLOCK } else { positions.len() };
        let mut start = positions.start;
        while start < positions.end {
            let block = start..start + most.min(positions.end - start);
            let mut host_views = self.host_views;
            for (at, launch) in self.fused.iter().enumerate() {
                self.running = at;
                let (own, later) = host_views.split_at(launch.arguments.views.len());
                // SAFETY: `own` are this launch's views. The block is part of this call's
                // positions, and fusion lets launches share only what belongs to one index. Only
                // the last launch writes values, at the block's offset; the others write `()`.
                unsafe {
                    let values = values.add(start - positions.start).cast();
                    let (value_bytes, joins) = (size_of::<T>(), self.joins);
                    let piece = Piece { launch, views: own, start, values, value_bytes, joins };
                    match self.batchers.get(at) {
                        Some(Some(batcher)) => batcher.run(&piece, block.clone()),
                        _ => piece.run_natively(block.clone()),
                    }
                }
                host_views = later;
            }
            start = block.end;
        }
    }
}

/// A buffer that all threads of a pass write, each at its own positions.
#[derive(Clone, Copy)]
pub(super) struct OutputPtr<T>(pub *mut T);

// SAFETY: sharing it shares only an address. Each write through it is `unsafe`, and says why no
// other thread has that position.
unsafe impl<T: Send> Sync for OutputPtr<T> {}

impl<T> OutputPtr<T> {
    pub fn at(&self, position: usize) -> *mut T {
        self.0.wrapping_add(position)
    }
}

/// Runs the kernels at every position, on several threads.
///
/// # Safety
/// `T` is the last kernel's output, and `values` has room for the whole domain.
pub(super) unsafe fn evaluate_shared<T: Send>(pass: &Pass<'_>, values: OutputPtr<T>) {
    let len = pass.last.domain.len;
    let (each, has_batches) = (len / pass.plan.threads, !pass.batchers.is_empty());
    let unit = match each {
        _ if has_batches && each >= Batcher::ALIGNMENT => Batcher::ALIGNMENT,
        _ if has_batches && each >= tuning::PIECE_ALIGNMENT => tuning::PIECE_ALIGNMENT,
        tuning::INDICES_FOR_ALIGNED_PIECES.. => tuning::PIECE_ALIGNMENT,
        _ => 1,
    };
    pass.run_shared((pass.plan.split(len.div_ceil(unit), unit), len), move |context, units| {
        let positions = units.start * unit..len.min(units.end * unit);
        // SAFETY: the scheduler hands out each piece once, and `values` has room for a `T` at every
        // position.
        unsafe { context.evaluate(positions.clone(), values.at(positions.start)) };
    });
}

/// Runs a pass whose kernels return nothing.
///
/// # Safety
/// The last kernel returns `()`.
pub(super) unsafe fn for_each(pass: &Pass<'_>) -> ScalarWords {
    let nothing = OutputPtr(NonNull::<()>::dangling().as_ptr());
    // SAFETY: the last kernel writes `()`, which needs no room, and each arm covers the domain
    // exactly once.
    unsafe {
        let len = pass.last.domain.len;
        let in_blocks = move |context: &mut ThreadContext<'_>, blocks: Blocks, piece| {
            blocks.lines(piece).for_each(|line| context.evaluate(line, nothing.at(0)));
        };
        match (pass.plan.threads, Blocks::of(pass.last, pass.plan.threads)) {
            (1, None) => _ = pass.run_alone(|it| it.evaluate(0..len, nothing.0)),
            (_, None) => evaluate_shared(pass, nothing),
            (1, Some(blocks)) => _ = pass.run_alone(|it| in_blocks(it, blocks, 0..blocks.count())),
            (_, Some(blocks)) => {
                let split = pass.plan.split(blocks.count(), len / blocks.count());
                pass.run_shared((split, len), move |it, piece| in_blocks(it, blocks, piece));
            }
        }
    }
    ScalarWords::new()
}

/// Turns a `#[kernel]` function's panic into an error, as on the GPU. A closure's panic is raised
/// again with the launch's label, since it may be a test's assertion.
#[cold]
fn report(launch: &Launch<'_, Cpu>, payload: Box<dyn Any + Send>) -> Error {
    let is_overflow = payload.is::<Overflow>();
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
    let Some(cause) = text.or(is_overflow.then_some(OVERFLOW)) else {
        panic::resume_unwind(payload)
    };
    let message = format!("kernel {:?} failed: {cause}", launch.label);
    assert!(launch.program.is_some() || is_overflow, "{message}");
    Error::new(ErrorKind::KernelFault, message)
}
