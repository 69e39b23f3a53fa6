//! One pass over a domain, for one launch or for several that are fused.

use std::any::Any;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use smallvec::SmallVec;

use super::Cpu;
use super::bins::Bins;
use super::pace::Pace;
use super::team::{Split, Team};
use crate::exec::{InKernel, Launch, Place, Words};
use crate::listen::{current_scope, lock};
use crate::{Error, ErrorKind, Result};

/// Fused kernels take turns on this many indices, which stay in the first-level cache.
const FUSED_BLOCK: usize = 512;

pub(super) struct Pass<'a> {
    team: &'a Arc<Team>,
    fused: &'a [&'a Launch<'a, Cpu>],
    /// The launch whose values are reduced or scanned.
    pub last: &'a Launch<'a, Cpu>,
    pub pace: Pace,
    has_failed: AtomicBool,
    /// The first panic, with its launch's place in `fused`.
    failure: Mutex<Option<(usize, Box<dyn Any + Send>)>>,
}

/// One thread's part in a pass.
pub(super) struct Hand<'a> {
    fused: &'a [&'a Launch<'a, Cpu>],
    /// The views of each launch in turn.
    places: SmallVec<[Place; 6]>,
    running: usize,
    indices_done: usize,
}

/// Stands for the code of these launches in [`Pace`].
#[inline]
pub(super) fn identity(fused: &[&Launch<'_, Cpu>]) -> usize {
    fused.iter().fold(0, |key: usize, launch| key.rotate_left(7) ^ launch.code.evaluate as usize)
        | 1
}

impl<'a> Pass<'a> {
    /// # Safety
    /// The launches have been checked and may be fused, and their views are claimed.
    #[inline]
    pub unsafe fn run(team: &'a Arc<Team>, fused: &'a [&'a Launch<'a, Cpu>]) -> Result<Words> {
        let last = fused[fused.len() - 1];
        let pace = Pace::plan(team, identity(fused), last.domain.len);
        let (has_failed, failure) = (AtomicBool::new(false), Mutex::new(None));
        let mut pass = Self { team, fused, last, pace, has_failed, failure };
        // SAFETY: `drive` was made for `last`, and the rest is the caller's promise.
        let words = unsafe { (last.code.drive)(&pass) };
        match pass.failure.get_mut().map(Option::take) {
            Ok(Some((at, payload))) => Err(report(fused[at], payload)),
            _ => Ok(words),
        }
    }

    #[inline]
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    /// Deals out `units` equal parts of the domain.
    pub fn split(&self, units: usize) -> Split {
        Split::shares(units, self.pace.threads, self.pace.grain(units))
    }

    /// Runs `work` on the caller. `None` if it panics.
    #[inline]
    pub fn alone<T>(&self, work: impl FnOnce(&mut Hand<'_>) -> T) -> Option<T> {
        self.take_part(&mut self.hand(true), self.pace.is_timed, work)
    }

    /// Runs `work` on each thread that takes part. The pieces end early after a panic.
    pub fn together(
        &self,
        split: Split,
        work: impl Fn(&mut Hand<'_>, &mut dyn Iterator<Item = Range<usize>>) + Sync,
    ) {
        let caller = thread::current().id();
        // Only closures can emit.
        let scope = self.fused.iter().any(|launch| launch.program.is_none()).then(current_scope);
        let bins = Bins::of(self.fused, split.threads());
        self.team.share(split, &|pieces| {
            let mut pieces = pieces.take_while(|_| !self.has_failed()).peekable();
            if pieces.peek().is_none() {
                return;
            }
            let is_caller = thread::current().id() == caller;
            let mut hand = self.hand(false);
            let private = bins.copies(&mut hand.places);
            let mut part = || self.take_part(&mut hand, is_caller, |hand| work(hand, &mut pieces));
            match &scope {
                Some(scope) if !is_caller => scope.enter(part),
                _ => part(),
            };
            // SAFETY: the views are claimed, and every thread has its own copies in their place.
            unsafe { bins.merge(private) };
        });
    }

    #[inline]
    fn hand(&self, is_private: bool) -> Hand<'_> {
        let mut places = SmallVec::new();
        for view in self.fused.iter().flat_map(|launch| &launch.arguments.views) {
            let window = view.window.on_host().expect("it is host memory");
            let (extents, strides) = (window.layout.extents, window.layout.strides);
            places.push(Place {
                first: window.at(window.layout.offset),
                extents,
                strides,
                is_private,
            });
        }
        Hand { fused: self.fused, places, running: 0, indices_done: 0 }
    }

    #[inline]
    fn take_part<T>(
        &self,
        hand: &mut Hand<'_>,
        is_timed: bool,
        work: impl FnOnce(&mut Hand<'_>) -> T,
    ) -> Option<T> {
        let _in_kernel = InKernel::enter();
        let start = is_timed.then(Instant::now);
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(hand)));
        if let Some(start) = start {
            self.pace.learn(hand.indices_done, start.elapsed());
        }
        let note = |payload| {
            self.has_failed.store(true, Ordering::Relaxed);
            lock(&self.failure).get_or_insert((hand.running, payload));
        };
        outcome.map_err(note).ok()
    }
}

impl Hand<'_> {
    /// Runs the kernels at these positions, and writes the last one's values to `values`.
    ///
    /// # Safety
    /// `T` is the last kernel's output, `values` has room, and no other call has these positions.
    #[inline]
    pub unsafe fn evaluate<T>(&mut self, positions: Range<usize>, values: *mut T) {
        let step = if self.fused.len() == 1 { usize::MAX } else { FUSED_BLOCK };
        let mut start = positions.start;
        while start < positions.end {
            let block = start..start + step.min(positions.end - start);
            let mut places = &self.places[..];
            for (at, launch) in self.fused.iter().enumerate() {
                self.running = at;
                let (own, later) = places.split_at(launch.arguments.views.len());
                // SAFETY: the promises to `Pass::run` and to this. Earlier kernels write `()`.
                unsafe {
                    let values = values.add(start - positions.start).cast();
                    (launch.code.evaluate)(launch, own, block.clone(), values);
                }
                places = later;
            }
            start = block.end;
        }
        self.indices_done += positions.len();
    }
}

/// Where the threads of a pass write, each at its own positions.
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
pub(super) unsafe fn evaluate_together<T: Send>(pass: &Pass<'_>, values: &Values<T>) {
    let len = pass.last.domain.len;
    // Long pieces start on a cache line, so that threads share none and vectors stay aligned.
    let unit = if len >= 1024 * pass.pace.threads { 64 } else { 1 };
    pass.together(pass.split(len.div_ceil(unit)), |hand, pieces| {
        for units in pieces {
            let positions = units.start * unit..len.min(units.end * unit);
            // SAFETY: the caller's promise, and each piece is dealt once.
            unsafe { hand.evaluate(positions.clone(), values.at(positions.start)) };
        }
    });
}

/// # Safety
/// The last kernel returns `()`.
pub(super) unsafe fn for_each(pass: &Pass<'_>) -> Words {
    let nothing = Values(NonNull::<()>::dangling().as_ptr());
    // SAFETY: the caller's promise.
    unsafe {
        match pass.pace.threads {
            1 => drop(pass.alone(|hand| hand.evaluate(0..pass.last.domain.len, nothing.0))),
            _ => evaluate_together(pass, &nothing),
        }
    }
    Words::new()
}

/// A `#[kernel]` function's panic is an error, as on the GPU. A closure's stays a panic, since it
/// may be a test's assertion.
#[cold]
fn report(launch: &Launch<'_, Cpu>, payload: Box<dyn Any + Send>) -> Error {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let Some(cause) = text.or_else(|| payload.downcast_ref::<&str>().copied()) else {
        panic::resume_unwind(payload)
    };
    let message = format!("kernel {:?} failed: {cause}", launch.label);
    assert!(launch.program.is_some(), "{message}");
    Error::new(ErrorKind::KernelFault, message)
}
