//! Reductions. The order of the joins depends only on the length, so floats give the same bits at
//! every thread count.
//!
//! The range is cut into *chunks*, which threads share, and each chunk into *blocks*. The kernel
//! writes a block of values to a buffer, which a second loop then folds. Each of the two loops
//! vectorises, even if the kernel also writes elements, and the order of the joins does not depend
//! on the kernel.
//!
//! With a commutative reducer, a chunk's later blocks are joined into the buffer element by
//! element, and it is folded once. A fold after each block would leave the memory bus idle.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;
use std::sync::atomic::Ordering;

use wakeline_kernel::{Data, Reducer, fold_in_lanes};

use super::pass::{OutputPtr, Pass, ThreadContext, evaluate_shared};
use super::simd::for_each_vector_width;
use super::tuning;
use crate::launch::ScalarWords;

/// Holds one block of values. It is twice a block's size so that it also holds the largest value
/// with its excess.
#[repr(align(64))]
struct BlockBuffer(MaybeUninit<[u8; 2 * tuning::BLOCK_BYTES]>);

/// Computes the values at all positions ahead of the joins, if the chunks are too few and too slow
/// to balance between threads. Otherwise returns `None`.
///
/// # Safety
/// The last kernel of the pass returns `T`.
#[inline]
pub(super) unsafe fn coarse_values<R: Reducer<T>, T: Data>(
    pass: &Pass<'_>,
    chunks: usize,
) -> Option<Vec<T>> {
    let (threads, len) = (pass.plan.threads, pass.last.domain.len);
    let is_slow =
        || pass.plan.nanos_per_index * len as f32 > chunks as f32 * tuning::NANOS_PER_COARSE_CHUNK;
    (threads > 1 && chunks < tuning::FEW_CHUNKS_PER_THREAD * threads && is_slow()).then(|| {
        let mut values = vec![R::identity(); len];
        // SAFETY: `T` is the last kernel's value, and `values` has one for each position.
        unsafe { evaluate_shared(pass, OutputPtr(values.as_mut_ptr())) };
        pass.has_evaluated.store(true, Ordering::Relaxed);
        values
    })
}

/// Evaluates `positions` a block at a time, and calls `take` with each block's start and values.
///
/// # Safety
/// As for [`ThreadContext::evaluate`].
#[inline(always)]
pub(super) unsafe fn for_each_block<T: Data>(
    context: &mut ThreadContext<'_>,
    positions: Range<usize>,
    mut take: impl FnMut(usize, &[T]),
) {
    let mut buffer = BlockBuffer(MaybeUninit::uninit());
    let (values, mut start) = (buffer.0.as_mut_ptr().cast::<T>(), positions.start);
    while start < positions.end {
        let len = (positions.end - start).min(const { block_len::<T>() });
        // SAFETY: the block is part of `positions`, which no other call has. `block_len` has
        // asserted that the buffer holds a block of `T`s and is aligned for them, and `evaluate`
        // writes `len` of them.
        take(start, unsafe {
            context.evaluate(start..start + len, values);
            slice::from_raw_parts(values, len)
        });
        start += len;
    }
}

/// # Safety
/// The last kernel of the pass returns `T`.
pub(super) unsafe fn reduce<R: Reducer<T>, T: Data>(pass: &Pass<'_>) -> ScalarWords {
    // SAFETY: this function's contract makes `T` the last kernel's value.
    deliver(pass, unsafe { total::<R, T>(pass) })
}

/// The join of all the values, or `None` if a kernel or the reducer panics.
///
/// # Safety
/// The last kernel of the pass returns `T`.
#[inline(always)]
pub(super) unsafe fn total<R: Reducer<T>, T: Data>(pass: &Pass<'_>) -> Option<T> {
    let len = pass.last.domain.len;
    let block = const { block_len::<T>() };
    let blocks = (len / (block * tuning::ENOUGH_CHUNKS)).clamp(1, tuning::ENOUGH_BLOCKS);
    let chunk = blocks.max(len.div_ceil(block * tuning::MAX_CHUNKS)) * block;
    let chunks = if len <= block { len.min(1) } else { len.div_ceil(chunk) };
    let chunk_at = move |at: usize| at * chunk..len.min((at + 1) * chunk);
    // SAFETY: this function's contract makes `T` the last kernel's value.
    let values = if chunk == block { unsafe { coarse_values::<R, T>(pass, chunks) } } else { None };
    let values = values.as_deref();
    let evaluated = move |context: &mut ThreadContext<'_>, at| match values {
        Some(values) => fold::<R, T>(&values[chunk_at(at)]),
        // SAFETY: `T` is the last kernel's value, chunks do not overlap, and each is evaluated
        // once.
        None => unsafe { evaluate_chunk::<R, T>(context, chunk_at(at)) },
    };

    if pass.plan.threads == 1 || chunks == 1 {
        pass.run_alone(|context| join_all::<R, T>((0..chunks).map(|at| evaluated(context, at))))
    } else {
        // With few chunks each, threads would otherwise write their results to the same cache
        // lines.
        let is_padded = chunks < tuning::FEW_CHUNKS_PER_THREAD * pass.plan.threads;
        let stride =
            if is_padded { tuning::CACHE_LINE_BYTES.div_ceil(size_of::<T>().max(1)) } else { 1 };
        let mut slots = Vec::<T>::with_capacity(chunks * stride);
        let first = OutputPtr(slots.as_mut_ptr());
        let slot = move |at: usize| first.at(at * stride);
        pass.run_shared((pass.plan.split(chunks, chunk), len), move |context, piece| {
            // SAFETY: there is a slot for each chunk, and the scheduler hands out each chunk once.
            piece.for_each(|at| unsafe { slot(at).write(evaluated(context, at)) });
        });
        // SAFETY: this closure runs only if nothing has failed, and then every slot has been
        // written.
        pass.run_final_joins(|| join_all::<R, T>((0..chunks).map(|at| unsafe { slot(at).read() })))
    }
}

/// Returns the result's scalars, and writes them to the launch's outputs if it has any.
#[inline(always)]
pub(super) fn deliver<T: Data>(pass: &Pass<'_>, total: Option<T>) -> ScalarWords {
    let mut words = ScalarWords::new();
    if let Some(total) = total {
        total.to_bits(&mut |_, word| words.push(word));
        store(pass, &words);
    }
    words
}

#[inline]
fn store(pass: &Pass<'_>, words: &[u64]) {
    let mut words = words.iter();
    for output in &pass.last.outputs {
        let window = output.on_host().expect("it is host memory");
        let first = window.at(window.layout.offset);
        output.buffer.element.for_each_scalar(0, &mut |ty, offset| {
            let word = *words.next().expect("each scalar has a word");
            // SAFETY: the pass has claimed the output, where the launch's check found one element.
            // That element has an aligned scalar of this size at the offset.
            unsafe {
                let scalar = first.add(offset as usize);
                match ty.size() {
                    1 => scalar.write(word as u8),
                    2 => scalar.cast::<u16>().write(word as u16),
                    4 => scalar.cast::<u32>().write(word as u32),
                    _ => scalar.cast::<u64>().write(word),
                }
            }
        });
    }
}

pub(super) const fn assert_fits<T>() {
    assert!(
        size_of::<T>() <= tuning::BLOCK_BYTES,
        "a reduced or scanned value takes at most 4,096 bytes"
    );
}

/// How many values the buffer takes at once.
pub(super) const fn block_len<T>() -> usize {
    assert!(size_of::<T>() <= size_of::<BlockBuffer>());
    assert!(
        align_of::<T>() <= align_of::<BlockBuffer>(),
        "a reduction's value is aligned to 64 at most"
    );
    tuning::BLOCK_BYTES.div_ceil(size_of::<T>().next_power_of_two())
}

#[inline]
fn join_all<R: Reducer<T>, T>(values: impl Iterator<Item = T>) -> T {
    values.reduce(R::join).unwrap_or_else(R::identity)
}

/// The join of one chunk's values. It is not inlined, so that its buffer does not lie between the
/// parts of the caller's stack that workers read.
///
/// # Safety
/// The last kernel of the pass returns `T`, and no other call has the chunk's positions.
#[inline(never)]
unsafe fn evaluate_chunk<R: Reducer<T>, T: Data>(
    context: &mut ThreadContext<'_>,
    chunk: Range<usize>,
) -> T {
    if R::COMMUTATIVE {
        let (mut buffer, block) = (BlockBuffer(MaybeUninit::uninit()), const { block_len::<T>() });
        let values = buffer.0.as_mut_ptr().cast::<T>();
        // SAFETY: the blocks are parts of the chunk, and each fits the buffer. The first is the
        // longest and is stored, so later ones join to values that are there, and the slice is
        // initialised.
        return fold::<R, T>(unsafe {
            for start in chunk.clone().step_by(block) {
                context.joins = start > chunk.start;
                context.evaluate(start..chunk.end.min(start + block), values);
            }
            slice::from_raw_parts(values, chunk.len().min(block))
        });
    }
    let mut total = None;
    let join = |_, values: &[T]| {
        let folded = fold::<R, T>(values);
        total = Some(total.map_or(folded, |total| R::join(total, folded)));
    };
    // SAFETY: `T` is the last kernel's value, and no other call has the chunk.
    unsafe { for_each_block(context, chunk, join) };
    total.unwrap_or_else(R::identity)
}

for_each_vector_width! {
    fn fold<R: Reducer<T>, T: Data>(values: &[T]) -> T {
        // Enough accumulators to hide an addition's latency at the widest vectors.
        match size_of::<T>() {
            _ if !R::COMMUTATIVE => fold_in_lanes::<R, T, 1>(values),
            ..=4 => fold_in_lanes::<R, T, 64>(values),
            5..=8 => fold_in_lanes::<R, T, 32>(values),
            9..=32 => fold_in_lanes::<R, T, 8>(values),
            _ => fold_in_lanes::<R, T, 1>(values),
        }
    }
}
