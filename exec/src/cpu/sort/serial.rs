//! Sorts a run on one thread.

use std::mem::replace;

use wakeline_kernel::Scalar;

use super::run::{Digit, Run, Survey, ordinal};
use super::tuning::*;

/// Sorts the run, and leaves it in the view.
pub(super) fn sort<K: Scalar, V: Copy>(mut run: Run<K, V>) {
    if size_of::<V>() == 0 && run.len() <= MAX_COMPARED_KEYS {
        run.go_home();
        // Keys with equal ordinals have equal bits, so their order does not show.
        return run.contents().0.sort_unstable_by_key(|&key| ordinal(key));
    }
    if run.len() <= MAX_INSERTED_KEYS {
        run.go_home();
        return insert_each(run.contents());
    }
    let survey = Survey::of(run.keys());
    if survey.descents == 0 || survey.descents == run.len() - 1 {
        run.go_home();
        if survey.descents > 0 {
            let (keys, values) = run.contents();
            keys.reverse();
            values.reverse();
        }
    } else if run.bytes() <= CACHED_BYTES {
        sort_in_cache(run, survey);
    } else {
        let mut start = 0;
        for end in run.order_by(survey.top_digit(split_bits(run.bytes()))) {
            sort(run.take_front(end - replace(&mut start, end)));
        }
    }
}

/// The width of the digit that splits a run of this size.
pub(super) fn split_bits(bytes: usize) -> u32 {
    bytes.div_ceil(BUCKET_BYTES).next_power_of_two().ilog2().clamp(MIN_SPLIT_BITS, MAX_DIGIT_BITS)
}

/// Orders the run by as many of its highest bits as tell most keys apart, and then sorts the keys that
/// are tied in those.
fn sort_in_cache<K: Scalar, V: Copy>(mut run: Run<K, V>, survey: Survey) {
    let len_bits = run.len().ilog2();
    let widest = MAX_DIGIT_BITS.min(len_bits);
    let rounds = survey.bits().min(len_bits + EXTRA_BITS).div_ceil(widest);
    let bits = survey.bits().div_ceil(rounds).min(widest);
    let unsorted_bits = survey.bits().saturating_sub(rounds * bits);
    for round in 0..rounds {
        run.order_by(Digit { least: survey.least, shift: unsorted_bits + round * bits, bits });
    }
    run.go_home();
    if unsorted_bits > 0 {
        sort_ties(run, |key| (ordinal(key) - survey.least) >> unsorted_bits);
    }
}

/// Sorts a run that is at home and in the order of `prefix`.
fn sort_ties<K: Scalar, V: Copy>(mut run: Run<K, V>, prefix: impl Fn(K) -> u64) {
    while let Some(at) = run.keys().windows(2).position(|it| ordinal(it[1]) < ordinal(it[0])) {
        let (before, after) = run.keys().split_at(at + 1);
        let is_tied = |key: &&K| prefix(**key) == prefix(after[0]);
        let tied_before = before.iter().rev().take_while(is_tied).count();
        let tied = tied_before + after.iter().take_while(is_tied).count();
        run.take_front(at + 1 - tied_before);
        let mut ties = run.take_front(tied);
        if tied <= MAX_INSERTED_KEYS { insert_each(ties.contents()) } else { sort(ties) }
    }
}

#[inline]
fn insert_each<K: Scalar, V: Copy>((keys, values): (&mut [K], &mut [V])) {
    for end in 1..keys.len() {
        let (key, value, mut at) = (keys[end], values[end], end);
        while at > 0 && ordinal(key) < ordinal(keys[at - 1]) {
            (keys[at], values[at]) = (keys[at - 1], values[at - 1]);
            at -= 1;
        }
        (keys[at], values[at]) = (key, value);
    }
}
