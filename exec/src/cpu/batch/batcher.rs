//! Finds what is known about a launch's kernel, and runs each piece of the launch the faster way.

use std::any::TypeId;
use std::cell::Cell;
use std::hash::BuildHasher;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Instant;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use wakeline_core::internal::lock;
use wakeline_kernel::Program;
use wakeline_kernel::ir::HOST_LANES;
use wakeline_kernel::param::Kind;

use super::choice::{Choice, Step, Way};
use super::compile::{Versions, compile};
use super::executable;
use super::frame::Site;
use super::run::{Outcome, run};
use super::trace::{Layouts, Traced, trace};
use super::tuning::*;
use crate::cpu::evaluate::Piece;
use crate::cpu::forcing::Tally;
use crate::cpu::space::Cpu;
use crate::launch::{HostView, Launch};
use crate::layout::Colour;

/// Launches with the same key share their code, and the choice whether to use it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    kernel: TypeId,
    layouts: Layouts,
    /// The rough number of indices, in all and along the lanes' axis.
    sizes: [u32; 2],
    /// Forced launches keep apart, so that they change nothing for others.
    is_forced: bool,
}

struct Kernel {
    key: Key,
    program: &'static Program,
    choice: Choice,
    traced: OnceLock<Option<Traced>>,
    /// The code as it was compiled each time, with fewer sites than the time before.
    generations: [OnceLock<Option<Versions>>; GENERATIONS],
    generation: AtomicUsize,
    failures: Mutex<Failures>,
}

#[derive(Default)]
struct Failures {
    /// The sites that have been given up.
    refuted: Vec<Site>,
    /// The failures since then, in runs that had many.
    recent: Outcome,
}

/// Runs the pieces of one launch.
pub(in crate::cpu) struct Batcher {
    kernel: &'static Kernel,
    /// Set if the launch uses batches whatever their speed.
    forced: Option<Arc<Tally>>,
}

impl Cpu {
    /// Whether this process can run batches. It is for Wakeline's own tests.
    #[doc(hidden)]
    pub fn has_batches() -> bool {
        static IS_AVAILABLE: LazyLock<bool> = LazyLock::new(|| {
            executable::is_supported()
                && std::env::var_os("WAKELINE_JIT").is_none_or(|it| it != "0")
        });
        *IS_AVAILABLE
    }
}

impl Batcher {
    /// Pieces that start at multiples of this many positions waste no lanes.
    pub const ALIGNMENT: usize = HOST_LANES;

    /// Whether a pass that should take this long on one thread is worth calling [`Self::of`] for.
    #[inline]
    pub fn suits(len: usize, nanos: f32) -> bool {
        len >= MIN_INDICES && nanos >= MIN_LAUNCH_NANOS
    }

    /// `None` if the launch runs natively. `views` are its own.
    pub fn of(
        launch: &Launch<'_, Cpu>,
        views: &[HostView],
        nanos: f32,
        forced: Option<Arc<Tally>>,
    ) -> Option<Self> {
        let (program, domain) = (launch.program?, &launch.domain);
        if !Cpu::has_batches()
            || program.has_team
            || domain.colour != Colour::All
            || views.len() > 64
        {
            return None;
        }
        let mut layouts = Layouts { axis: domain.axis_by_speed(0), column_major: 0 };
        for (at, (view, argument)) in views.iter().zip(&launch.arguments.views).enumerate() {
            let rank = argument.window.layout.rank;
            let row_bytes = view.extents[rank - 1].saturating_mul(view.element_bytes as usize);
            // The twin reads a view's first element in place of one that is out of bounds.
            if view.extents[..rank].contains(&0)
                || view.is_column_major && view.strides[0] != 1
                || argument.kind == Kind::RowMut && row_bytes > MAX_LANE_BYTES
            {
                return None;
            }
            layouts.column_major |= u64::from(view.is_column_major) << at;
        }
        let rough = |len: usize| len.checked_ilog2().unwrap_or(0) / 3;
        let sizes = [rough(domain.len), rough(domain.extents[layouts.axis]).min(3)];
        let kernel = Kernel::find(
            Key { kernel: program.id, layouts, sizes, is_forced: forced.is_some() },
            program,
        );
        (forced.is_some() || kernel.choice.begin_launch(nanos)).then_some(Self { kernel, forced })
    }

    /// # Safety
    /// As for [`Piece::run_natively`]. The piece is of the launch that this was made for.
    pub unsafe fn run(&self, piece: &Piece<'_>, mut positions: Range<usize>) {
        let (kernel, choice, whole) = (self.kernel, &self.kernel.choice, piece.launch.domain.len);
        // SAFETY: each position is run once, one way or the other.
        unsafe {
            if let Some(tally) = &self.forced {
                let outcome = kernel.run(Way::Wide, piece, positions.clone());
                tally.add(positions.len() - outcome.native, outcome.refuted_indices());
                kernel.note_failures(&outcome, positions.len(), whole);
                return;
            }
            while !positions.is_empty() {
                match choice.next_step() {
                    Step::Run(way) => return drop(kernel.run(way, piece, positions)),
                    Step::Compile => choice.note_compiled(kernel.code().is_some()),
                    Step::Time(way, most) => {
                        let (len, start) = (most.min(positions.len()), Instant::now());
                        let outcome =
                            kernel.run(way, piece, positions.start..positions.start + len);
                        let nanos = start.elapsed().as_nanos() as f32;
                        positions.start += len;
                        if kernel.note_failures(&outcome, len, whole) {
                            choice.note_failed_speculation(way);
                        } else if choice.note_time(way, len, nanos) {
                            lock(&kernel.failures).recent = Outcome::default();
                        }
                    }
                }
            }
        }
    }
}

impl Kernel {
    fn find(key: Key, program: &'static Program) -> &'static Self {
        static ALL: LazyLock<Mutex<HashMap<Key, &Kernel>>> = LazyLock::new(Mutex::default);
        thread_local! {
            static RECENT: [Cell<Option<&'static Kernel>>; RECENT_KERNELS] =
                const { [const { Cell::new(None) }; RECENT_KERNELS] };
        }
        let new = || Self {
            key,
            program,
            choice: Choice::new(),
            traced: OnceLock::new(),
            generations: Default::default(),
            generation: AtomicUsize::new(0),
            failures: Mutex::default(),
        };
        RECENT.with(|recent| {
            let slot = &recent[FixedState::default().hash_one(key) as usize % RECENT_KERNELS];
            let kernel = slot.get().filter(|it| it.key == key);
            let kernel = kernel.unwrap_or_else(|| {
                *lock(&ALL).entry(key).or_insert_with(|| Box::leak(Box::new(new())))
            });
            slot.set(Some(kernel));
            kernel
        })
    }

    /// A panic while compiling must not fail a launch that can run natively. A test should see it.
    fn attempt<T>(&self, step: impl FnOnce() -> Option<T>) -> Option<T> {
        if self.key.is_forced { step() } else { catch_unwind(AssertUnwindSafe(step)).ok()? }
    }

    fn traced(&self) -> Option<&Traced> {
        self.traced.get_or_init(|| self.attempt(|| trace(self.program, self.key.layouts))).as_ref()
    }

    /// The latest code, which is compiled if need be.
    fn code(&self) -> Option<(&Traced, &Versions)> {
        let (traced, generation) = (self.traced()?, self.generation.load(Ordering::Relaxed));
        let versions = self.generations[generation].get_or_init(|| {
            let refuted = lock(&self.failures).refuted.clone();
            let may_speculate = |site| generation + 1 < GENERATIONS && !refuted.contains(&site);
            self.attempt(|| compile(traced, &may_speculate))
        });
        Some((traced, versions.as_ref()?))
    }

    /// # Safety
    /// As for [`Batcher::run`].
    unsafe fn run(&self, way: Way, piece: &Piece<'_>, positions: Range<usize>) -> Outcome {
        // SAFETY: the launch has this kernel's key, and `Batcher::of` has checked the rest.
        unsafe {
            if way != Way::Native
                && let Some((traced, versions)) = self.code()
            {
                return run(piece, positions, traced, &versions[usize::from(way == Way::Narrow)..]);
            }
            piece.run_natively(positions.clone());
        }
        Outcome { native: positions.len(), ..Outcome::default() }
    }

    /// Gives up the sites that keep failing. Returns whether this run of `len` indices, in a launch of
    /// `whole`, had many failures.
    fn note_failures(&self, outcome: &Outcome, len: usize, whole: usize) -> bool {
        if outcome.refuted_indices() * INDICES_PER_FAILURE <= len {
            return false;
        }
        let mut failures = lock(&self.failures);
        let Failures { refuted, recent } = &mut *failures;
        let new = outcome.refuted.iter().filter(|(site, _)| !refuted.contains(site));
        new.for_each(|&(site, indices)| recent.count_against(site, indices));
        let total = recent.refuted_indices();
        if total * INDICES_PER_EDGE_INDEX > whole {
            let worst = recent.refuted.iter().map(|it| it.1).max().unwrap_or(0);
            refuted.extend(recent.refuted.drain(..).filter(|it| 4 * it.1 >= worst).map(|it| it.0));
            let next = self.generation.load(Ordering::Relaxed) + 1;
            self.generation.store(next.min(GENERATIONS - 1), Ordering::Relaxed);
        }
        true
    }
}
