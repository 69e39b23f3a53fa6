//! Scans, in one pass over memory. The order of the joins depends only on the length.
//!
//! Each chunk of the range is first scanned by itself. Then the total of all earlier chunks is
//! joined to each of its elements. Threads work in *rounds* of a few chunks each, so that the
//! elements are still in their caches for that second step.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;
use std::{hint, ptr, slice};

use crossbeam_utils::CachePadded;
use smallvec::SmallVec;
use wakeline_kernel::{Data, Reducer};

use super::pass::{OutputPtr, Pass, ThreadContext};
use super::reduce::{block_len, coarse_values, for_each_block};
use super::scheduler::Split;
use super::simd::for_each_vector_width;
use super::tuning;
use crate::backoff::Backoff;
use crate::launch::{LaunchKind, ScalarWords};

#[derive(Clone, Copy)]
struct ScanOutput<'a, T> {
    /// The kernel's values, if they were computed ahead.
    values: Option<&'a [T]>,
    elements: OutputPtr<T>,
    len: usize,
    chunk: usize,
    is_inclusive: bool,
}

/// # Safety
/// The pass's one kernel returns `T`, and its output holds `T`s.
pub(super) unsafe fn scan<R: Reducer<T>, T: Data>(pass: &Pass<'_>) -> ScalarWords {
    // SAFETY: this function's contract makes `T` both the kernel's value and the output's element.
    unsafe { scan_into::<R, T>(pass, output(pass)) };
    ScalarWords::new()
}

/// The output's elements in the launch's range. The pass has claimed them. A scan in place reads
/// them too, so each may be borrowed only once the kernel has run at its index.
pub(super) fn output<T>(pass: &Pass<'_>) -> *mut [T] {
    let (domain, window) = (&pass.last.domain, pass.last.outputs[0].on_host());
    let window = window.expect("it is host memory");
    // An empty range may start anywhere.
    let start = if domain.len == 0 { 0 } else { domain.starts[0] };
    ptr::slice_from_raw_parts_mut(window.at(window.layout.offset + start).cast(), domain.len)
}

/// # Safety
/// The pass's one kernel returns `T`. `elements` are writable, and nothing else uses them but the
/// kernel, at its own index.
#[inline(always)]
pub(super) unsafe fn scan_into<R: Reducer<T>, T: Data>(pass: &Pass<'_>, elements: *mut [T]) {
    let (domain, block) = (&pass.last.domain, const { block_len::<T>() });
    assert_eq!(elements.len(), domain.len);
    let chunk = (domain.len / (block * tuning::SCAN_CHUNKS))
        .clamp(1, tuning::MAX_BLOCKS_PER_SCAN_CHUNK)
        * block;
    let chunks = if domain.len <= block { 1 } else { domain.len.div_ceil(chunk) };
    // SAFETY: this function's contract makes `T` the kernel's value.
    let values = if chunk == block { unsafe { coarse_values::<R, T>(pass, chunks) } } else { None };
    let output = ScanOutput {
        values: values.as_deref(),
        elements: OutputPtr(elements.cast()),
        len: domain.len,
        chunk,
        is_inclusive: pass.last.kind == LaunchKind::Scan { inclusive: true },
    };
    // SAFETY: `T` is the kernel's value. The elements are writable, and the assert found
    // one for each position. Each branch scans each chunk once.
    unsafe {
        if pass.plan.threads == 1 || chunks == 1 {
            pass.run_alone(|context| {
                output.in_order::<R>(chunks, |at| output.scan_chunk::<R>(context, at))
            });
        } else {
            output.in_rounds::<R>(pass, chunks);
        }
    }
}

/// For each `unsafe` method, no other thread may use the elements that it names.
impl<T: Data> ScanOutput<'_, T> {
    fn positions(&self, chunk: usize) -> Range<usize> {
        chunk * self.chunk..self.len.min((chunk + 1) * self.chunk)
    }

    unsafe fn part<'a>(&self, positions: Range<usize>) -> &'a mut [T] {
        // SAFETY: the positions lie below `len`, as all chunks do, and no other borrow has their
        // elements.
        unsafe { slice::from_raw_parts_mut(self.elements.at(positions.start), positions.len()) }
    }

    /// Scans `values` into the elements from `start`, continuing from `total`. Returns the new
    /// total.
    unsafe fn write<R: Reducer<T>>(&self, start: usize, values: &[T], total: T) -> T {
        let Some((&last, earlier)) = values.split_last() else { return total };
        // SAFETY: these are the positions of `values`, within the chunk that this thread is
        // scanning.
        let elements = unsafe { self.part(start..start + values.len()) };
        if self.is_inclusive {
            return scan_block::<R, T>(values, elements, total);
        }
        elements[0] = total;
        R::join(scan_block::<R, T>(earlier, &mut elements[1..], total), last)
    }

    /// Scans a chunk by itself, and gives its total.
    #[inline(never)]
    unsafe fn scan_chunk<R: Reducer<T>>(&self, context: &mut ThreadContext<'_>, at: usize) -> T {
        let (mut total, positions) = (R::identity(), self.positions(at));
        // SAFETY: this thread has the chunk to itself, so also its positions and their elements.
        // `T` is the kernel's value.
        unsafe {
            if let Some(values) = self.values {
                return self.write::<R>(positions.start, &values[positions], total);
            }
            for_each_block(context, positions, |start, values| {
                total = self.write::<R>(start, values, total);
            });
        }
        total
    }

    unsafe fn join_before<R: Reducer<T>>(&self, at: usize, before: T) {
        if at > 0 {
            // SAFETY: this thread has the chunk to itself, and its scan holds no borrow any more.
            prepend::<R, T>(before, unsafe { self.part(self.positions(at)) });
        }
    }

    unsafe fn in_order<R: Reducer<T>>(&self, chunks: usize, mut scanned: impl FnMut(usize) -> T) {
        (0..chunks).fold(R::identity(), |before, at| {
            let total = scanned(at);
            // SAFETY: one thread does every chunk here, one after another.
            unsafe { self.join_before::<R>(at, before) };
            R::join(before, total)
        });
    }

    #[inline(never)]
    unsafe fn in_rounds<R: Reducer<T>>(self, pass: &Pass<'_>, chunks: usize) {
        let threads = pass.plan.threads;
        let rounds = (self.len * size_of::<T>()).div_ceil(threads * tuning::ROUND_BYTES_PER_THREAD);
        let (per_round, mut before) = (chunks.div_ceil(rounds), R::identity());
        for first in (0..chunks).step_by(per_round) {
            let count = per_round.min(chunks - first);
            let split = Split::fixed(count, threads);
            let totals: Vec<Totals<T>> = (0..split.shares()).map(|_| Totals::default()).collect();
            let totals = &totals[..];
            let scan = move |context: &mut ThreadContext<'_>, piece: Range<usize>| {
                let share = context.share;
                // SAFETY: the scheduler hands out each chunk once, and chunks share no element.
                let scanned = piece.map(|at| unsafe { self.scan_chunk::<R>(context, first + at) });
                totals[share].get_or_init(|| scanned.collect());
            };
            let join = move |context: &mut ThreadContext<'_>, piece: Range<usize>| {
                let (earlier, own) = (&totals[..context.share], totals[context.share].get());
                let Some(mut before) = joined_in::<R, T>(pass, before, earlier) else { return };
                for (at, &total) in piece.zip(own.into_iter().flatten()) {
                    // SAFETY: the scheduler hands out each chunk once, and this chunk's scan has
                    // finished.
                    unsafe { self.join_before::<R>(first + at, before) };
                    before = R::join(before, total);
                }
            };
            let work = (split, count * self.chunk);
            if pass.last.program.is_some() {
                pass.run_shared(work, move |context, piece| {
                    scan(context, piece.clone());
                    join(context, piece);
                });
            } else {
                // A closure takes two passes. A worker that waits inside it may pick up a later
                // share, and would deadlock if that share waited for the closure's totals.
                pass.run_shared(work, scan);
                pass.has_evaluated.store(true, Ordering::Relaxed);
                pass.run_shared(work, join);
            }
            if first + count < chunks {
                let after = pass.run_final_joins(|| joined_in::<R, T>(pass, before, totals));
                let Some(after) = after.flatten() else { return };
                before = after;
            }
        }
    }
}

/// The totals of the chunks in one share.
type Totals<T> = CachePadded<OnceLock<SmallVec<[T; 16]>>>;

/// Waits for the totals of these shares and joins them to `before`. Returns `None` if the pass
/// fails. The totals are sure to come: the caller runs the shares that no worker took in order, so
/// it never waits for one of those.
fn joined_in<R: Reducer<T>, T: Data>(
    pass: &Pass<'_>,
    before: T,
    shares: &[Totals<T>],
) -> Option<T> {
    let mut backoff = Backoff::default();
    // These loads miss the cache, and overlap only without the branch that `all` would add.
    while !shares.iter().fold(true, |all, totals| all & totals.get().is_some()) {
        if pass.has_failed() {
            return None;
        }
        backoff.pause();
    }
    Some(shares.iter().filter_map(|totals| totals.get()).flatten().copied().fold(before, R::join))
}

for_each_vector_width! {
    fn scan_block<R: Reducer<T>, T: Data>(
        values: &[T],
        elements: &mut [T],
        total: T,
    ) -> T {
        match const { size_of::<T>() } {
            4 => scan_in_lanes::<R, T, 16>(values, elements, total),
            8 => scan_in_lanes::<R, T, 8>(values, elements, total),
            _ => scan_one_by_one::<R, T>(values, elements, total),
        }
    }
}

/// Scans rows of `LANES` values with vector operations, by joining each row to itself at distances
/// 1, 2, 4 and 8. Only one join for each row then depends on the row before.
#[inline(always)]
fn scan_in_lanes<R: Reducer<T>, T: Data, const LANES: usize>(
    values: &[T],
    elements: &mut [T],
    total: T,
) -> T {
    // If the compiler saw that these are identities, it would drop the joins with them, and the
    // uneven remainder would not vectorise.
    let nothing = hint::black_box([R::identity(); LANES]);
    let mut totals = [total; LANES];
    let ((rows, rest), (scanned, last)) = (values.as_chunks(), elements.as_chunks_mut::<LANES>());
    for (row, scanned) in rows.iter().zip(scanned) {
        let mut row: [T; LANES] = *row;
        // Unrolled and in place, so that it vectorises and a debug build copies nothing.
        macro_rules! join_at_distances {
            ($($by:literal)*) => {$(
                let mut lane = if $by < LANES { LANES } else { 0 };
                while lane > 0 {
                    lane -= 1;
                    let lower = if lane < $by { nothing[LANES - $by + lane] } else { row[lane - $by] };
                    row[lane] = R::join(lower, row[lane]);
                }
            )*};
        }
        join_at_distances!(1 2 4 8);
        let mut lane = 0;
        while lane < LANES {
            scanned[lane] = R::join(totals[lane], row[lane]);
            totals[lane] = R::join(totals[lane], row[LANES - 1]);
            lane += 1;
        }
    }
    scan_one_by_one::<R, T>(rest, last, totals[0])
}

#[inline(always)]
fn scan_one_by_one<R: Reducer<T>, T: Data>(values: &[T], elements: &mut [T], mut total: T) -> T {
    for (&value, element) in values.iter().zip(elements) {
        total = R::join(total, value);
        *element = total;
    }
    total
}

for_each_vector_width! {
    fn prepend<R: Reducer<T>, T: Data>(before: T, elements: &mut [T]) {
        let (mut at, len) = (0, elements.len());
        while at < len {
            elements[at] = R::join(before, elements[at]);
            at += 1;
        }
    }
}
