//! Splits a run on several threads, and shares its buckets between them. No step waits for a
//! particular worker, so a sort also ends if the pool is busy.

use std::mem::replace;
use std::sync::{Arc, Mutex};

use wakeline_core::internal::lock;
use wakeline_kernel::Scalar;

use super::run::{Run, Survey, count, sum_up};
use super::serial;
use super::tuning::*;
use crate::cpu::scheduler::{Split, WorkerPool};

/// Sorts the run on up to `threads` threads, and leaves it in the view.
pub(super) fn sort<K: Scalar, V: Copy>(run: Run<K, V>, pool: &Arc<WorkerPool>, threads: usize) {
    let threads = threads.min(run.len() / KEYS_PER_THREAD);
    if threads < 2 {
        return serial::sort(run);
    }
    let workers = Workers { pool, threads };
    // A longer run could keep one thread busy long after the others.
    let longest = (run.len() / (threads * MIN_RUNS_PER_THREAD)).max(KEYS_PER_THREAD);
    let (mut long, mut short) = (vec![run], Vec::new());
    while !long.is_empty() {
        for bucket in split_all(std::mem::take(&mut long), &workers) {
            if bucket.len() > longest { long.push(bucket) } else { short.push(bucket) }
        }
    }
    workers.map(short, serial::sort);
}

/// Splits each run that is not sorted yet, and gives all the buckets. The others go home.
fn split_all<K: Scalar, V: Copy>(runs: Vec<Run<K, V>>, workers: &Workers<'_>) -> Vec<Run<K, V>> {
    let part_len =
        runs.iter().map(Run::len).sum::<usize>().div_ceil(workers.threads).max(KEYS_PER_THREAD);
    let parts_of = |run: &Run<K, V>| {
        let len = run.len();
        (0..len).step_by(part_len).map(move |start| start..len.min(start + part_len))
    };

    // Each part is surveyed with the key before it, so that no descent is missed.
    let parts = runs
        .iter()
        .flat_map(|run| parts_of(run).map(|it| &run.keys()[it.start.saturating_sub(1)..it.end]));
    let mut surveys = workers.map(parts, Survey::of).into_iter();
    let (mut sorted, mut unsorted) = (Vec::new(), Vec::new());
    for mut run in runs {
        let own = surveys.by_ref().take(parts_of(&run).len());
        match own.reduce(Survey::join).expect("a long run has parts") {
            Survey { descents: 0, .. } => {
                sorted.extend(parts_of(&run).map(|it| run.take_front(it.len())))
            }
            survey => unsorted.push((survey.top_digit(serial::split_bits(run.bytes())), run)),
        }
    }
    workers.map(sorted, |mut part| part.go_home());

    let parts =
        unsorted.iter().flat_map(|(digit, run)| parts_of(run).map(move |part| (run, part, *digit)));
    let mut counts =
        workers.map(parts.clone(), |(run, part, digit)| count(&run.keys()[part], digit));
    let mut rest = &mut counts[..];
    let own_lens = |(_, run): &(_, Run<K, V>)| {
        turn_into_starts(rest.split_off_mut(..parts_of(run).len()).expect("each part has counts"))
    };
    let lens = Vec::from_iter(unsorted.iter().map(own_lens));
    workers.map(parts.zip(&mut counts), |((run, part, digit), starts)| {
        // SAFETY: these starts leave room for exactly the keys that each part of the run has counted.
        unsafe { run.scatter(part, digit, starts) }
    });

    let mut buckets = Vec::new();
    for ((_, mut run), lens) in unsorted.into_iter().zip(lens) {
        // SAFETY: the parts have filled every bucket, and the buckets cover the run.
        unsafe { run.change_places() };
        buckets.extend(lens.into_iter().filter(|&len| len > 0).map(|len| run.take_front(len)));
    }
    buckets
}

/// Replaces each part's counts with the positions at which its keys start in each bucket, and gives
/// the buckets' lengths.
fn turn_into_starts(parts: &mut [Vec<usize>]) -> Vec<usize> {
    let mut lens = vec![0; parts[0].len()];
    for counts in &*parts {
        lens.iter_mut().zip(counts).for_each(|(len, count)| *len += count);
    }
    let mut next = lens.clone();
    sum_up(&mut next);
    for counts in parts {
        next.iter_mut().zip(counts).for_each(|(next, count)| *next += replace(count, *next));
    }
    lens
}

struct Workers<'a> {
    pool: &'a Arc<WorkerPool>,
    threads: usize,
}

impl Workers<'_> {
    /// Calls `work`, which must not panic, for each item.
    fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Sync,
    ) -> Vec<R> {
        let slots = Vec::from_iter(items.into_iter().map(|item| Mutex::new((Some(item), None))));
        let grain = slots.len() / (self.threads * PIECES_PER_THREAD);
        self.pool.share(Split::new(slots.len(), self.threads, grain, 0), &|pieces| {
            for at in pieces.flatten() {
                let (item, result) = &mut *lock(&slots[at]);
                *result = item.take().map(&work);
            }
        });
        let result = |slot: Mutex<(_, Option<R>)>| slot.into_inner().ok()?.1;
        slots.into_iter().map(|slot| result(slot).expect("each piece is run")).collect()
    }
}
