//! One pass over a domain, for one launch or for several that are fused.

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

use super::Cpu;
use super::bins::Bins;
use super::pace::Pace;
use super::split::{Pieces, Split};
use super::team::Team;
use crate::common::{InKernel, Launch, Place, Words};

/// Fused kernels take turns on this many indices, which stay in the first-level cache.
const FUSED_BLOCK: usize = 512;

pub(super) struct Pass<'a> {
    team: &'a Arc<Team>,
    fused: &'a [&'a Launch<'a, Cpu>],
    /// The launch whose values are reduced or scanned.
    pub last: &'a Launch<'a, Cpu>,
    pub pace: Pace,
    /// The views of each launch in turn. Helpers that read the views themselves would take the
    /// cache lines of their counters from the caller.
    places: SmallVec<[Place; 6]>,
    /// What is left of the pass then says nothing of the kernels' pace.
    pub has_evaluated: AtomicBool,
    has_failed: AtomicBool,
    /// The first panic, with its launch's place in `fused`.
    failure: Mutex<Option<(usize, Box<dyn Any + Send>)>>,
}

/// Stands for a panic where a result does not fit its type.
struct Overflow;

/// One thread's part in a pass.
pub(super) struct Hand<'a> {
    fused: &'a [&'a Launch<'a, Cpu>],
    places: &'a [Place],
    pub share: usize,
    /// Whether a commutative reduction joins its values to those that are there.
    pub joins: bool,
    running: usize,
    indices_done: usize,
}

/// Stands for the code of these launches in [`Pace`].
#[inline]
pub(super) fn identity(fused: &[&Launch<'_, Cpu>]) -> usize {
    fused.iter().fold(0, |key: usize, launch| key.rotate_left(7) ^ launch.code.evaluate as usize)
        | 1
}

/// Only closures can emit.
#[inline]
pub(super) fn may_emit(launches: &[&Launch<'_, Cpu>]) -> bool {
    launches.iter().any(|launch| launch.program.is_none())
}

impl<'a> Pass<'a> {
    /// # Safety
    /// The launches have been checked and may be fused, and their views are claimed.
    #[inline]
    pub unsafe fn run(team: &'a Arc<Team>, fused: &'a [&'a Launch<'a, Cpu>]) -> Result<Words> {
        let _body = may_emit(fused).then(enter_kernel);
        let last = fused[fused.len() - 1];
        let pace = Pace::plan(team, identity(fused), last.domain.len);
        let (has_failed, failure) = (AtomicBool::new(false), Mutex::new(None));
        let (places, has_evaluated) = (SmallVec::new(), AtomicBool::new(false));
        let mut pass = Self { team, fused, last, pace, places, has_evaluated, has_failed, failure };
        for launch in fused {
            for view in &launch.arguments.views {
                let (window, layout) = (view.window.on_host(), &view.window.layout);
                pass.places.push(Place {
                    first: window.expect("it is host memory").at(layout.offset),
                    extents: layout.extents,
                    strides: layout.strides,
                    is_private: pass.pace.threads == 1,
                });
            }
        }
        // SAFETY: `Code` pairs `drive` with the type that `last` returns and with its outputs.
        let words = unsafe { (last.code.drive)(&pass) };
        if *pass.has_failed.get_mut() {
            let (at, payload) = lock(&pass.failure).take().expect("a failure has a cause");
            return Err(report(fused[at], payload));
        }
        Ok(words)
    }

    #[inline]
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    /// Runs `work` on the caller. `None` if it panics.
    #[inline]
    pub fn alone<T>(&self, work: impl FnOnce(&mut Hand<'_>) -> T) -> Option<T> {
        let mut hand = self.hand(&self.places);
        let start = self.pace.is_timed.then(Instant::now);
        let outcome = self.take_part(&mut hand, work);
        if let Some(start) = start {
            self.pace.learn_alone(hand.indices_done, start.elapsed());
        }
        outcome
    }

    /// Runs a reducer's joins on the caller. `None` if they panic, or anything before them has.
    pub fn finally<T>(&self, joins: impl FnOnce() -> T) -> Option<T> {
        if self.has_failed() { None } else { self.take_part(&mut self.hand(&[]), |_| joins()) }
    }

    /// Runs `work` on each piece of `split`, in which the kernels run at `len` indices. The pieces
    /// end early after a panic.
    pub fn together(
        &self,
        (split, len): (Split, usize),
        work: impl Fn(&mut Hand<'_>, Range<usize>) + Sync,
    ) {
        let scope = may_emit(self.fused).then(LaunchScope::current);
        let bins = Bins::of(self.fused, split.shares());
        let is_timed = self.pace.is_timed && !self.has_evaluated.load(Ordering::Relaxed);
        let timing = OnceLock::<(Instant, usize, Duration)>::new();
        let (scope, bins, first_share) = (scope.as_ref(), bins.as_ref(), &timing);
        self.team.share(split, &move |pieces: &mut Pieces<'_>| {
            let is_first = pieces.share() == 0;
            // SAFETY: `share` calls this once for each share.
            let private = bins.map(|bins| unsafe { bins.zeroed(pieces.share(), &self.places) });
            let start = (is_first && is_timed).then(Instant::now);
            let mut hand = self.hand(private.as_ref().unwrap_or(&self.places));
            hand.share = pieces.share();
            let pieces = pieces.take_while(|_| !self.has_failed());
            let part = || self.take_part(&mut hand, |hand| pieces.for_each(|it| work(hand, it)));
            match scope {
                Some(scope) if !is_first => scope.enter(part),
                _ => part(),
            };
            if let Some(start) = start {
                first_share.get_or_init(|| (start, hand.indices_done, start.elapsed()));
            }
        });
        if let Some(&(start, done, own)) = timing.get() {
            self.pace.learn_shared((done, own), (len, start.elapsed()));
        }
        if let Some(bins) = bins {
            // SAFETY: the views are claimed, and every share has been through `zeroed`.
            unsafe { bins.merge(self.team, &self.places) };
        }
    }

    #[inline]
    fn hand<'p>(&'p self, places: &'p [Place]) -> Hand<'p> {
        Hand {
            fused: self.fused,
            places,
            share: 0,
            joins: false,
            running: self.fused.len() - 1,
            indices_done: 0,
        }
    }

    #[inline]
    fn take_part<T>(
        &self,
        hand: &mut Hand<'_>,
        work: impl FnOnce(&mut Hand<'_>) -> T,
    ) -> Option<T> {
        let _in_kernel = InKernel::enter();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(hand)));
        outcome.map_err(|payload| self.fail(hand.running, payload)).ok()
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

impl Hand<'_> {
    /// Runs the kernels at these positions, and writes the last one's values to `values`.
    ///
    /// # Safety
    /// `T` is the last kernel's output, `values` has room, and no other call has these positions.
    /// If this joins, `values` holds values already.
    #[inline]
    pub unsafe fn evaluate<T>(&mut self, positions: Range<usize>, values: *mut T) {
        self.indices_done += positions.len();
        // SAFETY: `places` are the claimed views of these checked launches, in order. Each launch
        // has the `evaluate` of its own function, and gets positions that are not empty and not
        // another call's.
        unsafe {
            match self.fused {
                _ if positions.is_empty() => {}
                [only] => {
                    (only.code.evaluate)(only, self.places, positions, values.cast(), self.joins)
                }
                _ => self.evaluate_in_turns(positions, values),
            }
        }
    }

    /// # Safety
    /// As for [`Self::evaluate`].
    #[inline(never)]
    unsafe fn evaluate_in_turns<T>(&mut self, positions: Range<usize>, values: *mut T) {
        let mut start = positions.start;
        while start < positions.end {
            let block = start..start + FUSED_BLOCK.min(positions.end - start);
            let mut places = self.places;
            for (at, launch) in self.fused.iter().enumerate() {
                self.running = at;
                let (own, later) = places.split_at(launch.arguments.views.len());
                // SAFETY: `own` are this launch's views. The block is part of this call's
                // positions, and fusion lets launches share only what belongs to one index. Only
                // the last launch writes values, at the block's offset; the others write `()`.
                unsafe {
                    let values = values.add(start - positions.start).cast();
                    (launch.code.evaluate)(launch, own, block.clone(), values, self.joins);
                }
                places = later;
            }
            start = block.end;
        }
    }
}

/// Where the threads of a pass write, each at its own positions.
#[derive(Clone, Copy)]
pub(super) struct Values<T>(pub *mut T);

// SAFETY: it is only an address; every access through it is `unsafe`.
unsafe impl<T: Send> Sync for Values<T> {}

impl<T> Values<T> {
    pub fn at(&self, position: usize) -> *mut T {
        self.0.wrapping_add(position)
    }
}

/// Runs the kernels at every position, in pieces as small as their pace calls for.
///
/// # Safety
/// `T` is the last kernel's output, and `values` has room for the whole domain.
pub(super) unsafe fn evaluate_together<T: Send>(pass: &Pass<'_>, values: Values<T>) {
    let len = pass.last.domain.len;
    // Long pieces start on a cache line, so that threads share none and vectors stay aligned.
    let unit = if len >= 128 * pass.pace.threads { 16 } else { 1 };
    pass.together((pass.pace.split(len.div_ceil(unit), unit), len), move |hand, units| {
        let positions = units.start * unit..len.min(units.end * unit);
        // SAFETY: each piece is dealt once, and `values` has room for a `T` at every position.
        unsafe { hand.evaluate(positions.clone(), values.at(positions.start)) };
    });
}

/// # Safety
/// The last kernel returns `()`.
pub(super) unsafe fn for_each(pass: &Pass<'_>) -> Words {
    let nothing = Values(NonNull::<()>::dangling().as_ptr());
    // SAFETY: the last kernel writes `()`, which needs no room, and either way covers the domain
    // once.
    unsafe {
        match pass.pace.threads {
            1 => drop(pass.alone(|hand| hand.evaluate(0..pass.last.domain.len, nothing.0))),
            _ => evaluate_together(pass, nothing),
        }
    }
    Words::new()
}

/// A `#[kernel]` function's panic is an error, as on the GPU. A closure's stays a panic, since it
/// may be a test's assertion.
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
