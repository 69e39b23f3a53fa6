//! Scans, in one pass over memory. The order of the joins depends on the length alone.
//!
//! A thread scans a chunk by itself, publishes the chunk's total, and then joins all earlier totals
//! to the elements, which are still in its cache.

use std::slice;
use std::sync::OnceLock;

use super::evaluate::for_each_vector_width;
use super::pass::{Hand, Pass, Values, evaluate_together};
use super::reduce::is_coarse;
use super::team::Split;
use crate::exec::{Backoff, Form, Words};
use crate::kernel::{Data, Reducer};

/// A short scan needs small chunks to share out. A long one spends less on totals with large ones.
const CHUNK_BYTES: [usize; 2] = [8 << 10, 64 << 10];
const MOST_SMALL_CHUNKS: usize = 256;

/// # Safety
/// The pass's one kernel returns `T`, and its output holds `T`s.
pub(super) unsafe fn scan<R: Reducer<T>, T: Data>(pass: &Pass<'_>) -> Words {
    let (domain, output) = (&pass.last.domain, pass.last.outputs[0].on_host());
    let output = output.expect("it is host memory");
    let values = Values(output.at(output.layout.offset.wrapping_add(domain.starts[0])).cast::<T>());
    let [small, large] = CHUNK_BYTES.map(|bytes| bytes.div_ceil(size_of::<T>()));
    let chunk = if domain.len <= small * MOST_SMALL_CHUNKS { small } else { large };
    let chunks = domain.len.div_ceil(chunk);
    let is_inclusive = pass.last.form == Form::Scan { inclusive: true };

    let is_evaluated = is_coarse(pass, chunks);
    if is_evaluated {
        // SAFETY: the caller's promise, and the launch's check found the range within the output.
        unsafe { evaluate_together(pass, &values) };
    }
    // Gives the chunk, scanned by itself, and its total.
    let scanned = |hand: &mut Hand<'_>, at: usize| {
        let positions = at * chunk..domain.len.min((at + 1) * chunk);
        // SAFETY: as above, and each chunk is scanned once.
        let elements = unsafe {
            if !is_evaluated {
                hand.evaluate(positions.clone(), values.at(positions.start));
            }
            slice::from_raw_parts_mut(values.at(positions.start), positions.len())
        };
        (scan_in_place::<R, T>(elements, is_inclusive), elements)
    };

    if is_evaluated || pass.pace.threads == 1 || chunks == 1 {
        pass.alone(|hand| {
            (0..chunks).fold(R::identity(), |before, at| {
                let (total, elements) = scanned(hand, at);
                if at > 0 {
                    prepend::<R, T>(before, elements);
                }
                R::join(before, total)
            })
        });
        return Words::new();
    }

    let totals: Vec<_> = (0..chunks).map(|_| OnceLock::new()).collect();
    pass.together(Split::tickets(chunks, pass.pace.threads), |hand, pieces| {
        let (mut before, mut joined) = (R::identity(), 0);
        for at in pieces.flatten() {
            let (total, elements) = scanned(hand, at);
            totals[at].get_or_init(|| total);
            for earlier in &totals[joined..at] {
                let Some(total) = wait_for(pass, earlier) else { return };
                before = R::join(before, total);
            }
            joined = at;
            if at > 0 {
                prepend::<R, T>(before, elements);
            }
        }
    });
    Words::new()
}

/// Tickets go out in order, so some thread is working on this total, unless one has panicked.
fn wait_for<T: Copy>(pass: &Pass<'_>, total: &OnceLock<T>) -> Option<T> {
    let mut backoff = Backoff::default();
    while total.get().is_none() && !pass.has_failed() {
        backoff.pause();
    }
    total.get().copied()
}

for_each_vector_width! {
    fn scan_in_place<R: Reducer<T>, T: Data>(elements: &mut [T], is_inclusive: bool) -> T {
        if is_inclusive { scan_by_fours::<R, T, true>(elements) } else { scan_by_fours::<R, T, false>(elements) }
    }
}

/// Only one join in four waits for the one before.
#[inline(always)]
fn scan_by_fours<R: Reducer<T>, T: Data, const INCLUSIVE: bool>(elements: &mut [T]) -> T {
    let mut total = R::identity();
    let (fours, rest) = elements.as_chunks_mut::<4>();
    for four in fours {
        let [a, b, c, d] = *four;
        let two = R::join(a, b);
        let (first, second) = (R::join(total, a), R::join(total, two));
        let (third, fourth) = (R::join(second, c), R::join(total, R::join(two, R::join(c, d))));
        *four =
            if INCLUSIVE { [first, second, third, fourth] } else { [total, first, second, third] };
        total = fourth;
    }
    for element in rest {
        let next = R::join(total, *element);
        *element = if INCLUSIVE { next } else { total };
        total = next;
    }
    total
}

for_each_vector_width! {
    fn prepend<R: Reducer<T>, T: Data>(before: T, elements: &mut [T]) {
        for element in elements {
            *element = R::join(before, *element);
        }
    }
}
