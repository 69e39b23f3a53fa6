//! Splits a run on several threads, and shares its buckets between them. No step waits for a
//! particular worker, so a sort also ends if the pool is busy.

use std::mem::replace;
use std::sync::{Arc, Mutex};

use wakeline_core::internal::lock;
use wakeline_kernel::Scalar;

use super::run::{Run, Survey, count};
use super::serial;
use super::tuning::*;
use crate::cpu::scheduler::{Split, WorkerPool};

/// Sorts the run on up to `threads` threads, and leaves it in the view.
pub(super) fn sort<K: Scalar, V: Copy>(mut run: Run<K, V>, pool: &Arc<WorkerPool>, threads: usize) {
    let (len, parts) = (run.len(), threads.min(run.len() / KEYS_PER_THREAD));
    if parts < 2 {
        return serial::sort(run);
    }
    let part = |at: usize| len.min(at * len.div_ceil(parts))..len.min((at + 1) * len.div_ceil(parts));
    // Each part is surveyed with the key before it, so that no descent is missed.
    let survey = |at| Survey::of(&run.keys()[part(at).start.saturating_sub(1)..part(at).end]);
    let surveys = map(pool, parts, 0..parts, survey);
    let survey = surveys.into_iter().reduce(Survey::join).expect("there are parts");
    if survey.descents == 0 {
        let runs = (0..parts).map(|at| run.take_front(part(at).len()));
        return drop(map(pool, parts, runs, |mut run| run.go_home()));
    }

    let digit = survey.top_digit(serial::split_bits(run.bytes()));
    let mut counts = map(pool, parts, 0..parts, |at| count(&run.keys()[part(at)], digit));
    let (mut lens, mut end) = (Vec::with_capacity(digit.values()), 0);
    for bucket in 0..digit.values() {
        let start = end;
        end = counts.iter_mut().fold(start, |start, it| start + replace(&mut it[bucket], start));
        lens.push(end - start);
    }
    // SAFETY: in each bucket, each part starts where the one before ends, and so does each bucket. So
    // the parts write different positions, and fill the run exactly.
    unsafe {
        let starts = counts.iter_mut().enumerate();
        map(pool, parts, starts, |(at, next)| run.scatter(part(at), digit, next, |_| ()));
        run.change_places();
    }

    // A bucket that would keep one thread busy after the others is split again.
    let is_long = |bucket: &Run<K, V>| bucket.len() > (len / parts / 2).max(len.min(4 * KEYS_PER_THREAD * parts) / 2);
    let buckets = lens.into_iter().filter(|&len| len > 0).map(|len| run.take_front(len));
    let (long, short): (Vec<_>, Vec<_>) = buckets.partition(is_long);
    map(pool, parts, short, serial::sort);
    long.into_iter().for_each(|bucket| sort(bucket, pool, threads));
}

/// Calls `work` for each item, on up to `threads` threads. It must not panic.
fn map<T: Send, R: Send>(
    pool: &Arc<WorkerPool>,
    threads: usize,
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let slots = Vec::from_iter(items.into_iter().map(|item| Mutex::new((Some(item), None))));
    pool.share(Split::new(slots.len(), threads, 1, 0), &|pieces| {
        for at in pieces.flatten() {
            let (item, result) = &mut *lock(&slots[at]);
            *result = item.take().map(&work);
        }
    });
    slots.iter().map(|slot| lock(slot).1.take().expect("each piece is run")).collect()
}
