//! Runs independent jobs on all cores.

use std::sync::Mutex;
use std::thread::{self, Builder};

use wakeline_core::internal::lock;

use crate::tuning::STACK_BYTES;

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Runs `work` once on each of `count` new threads, and returns the results.
pub fn on_threads<T: Send>(count: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let start = |_| {
            Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, &work)
                .expect("cannot start a thread")
        };
        let threads = Vec::from_iter((0..count).map(start));
        threads
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// `work` of each item, in their order. The costly ones start first, so that no long job runs alone at the end.
pub fn map_costly_first<I: Sync, T: Send>(
    items: &[I],
    cost: impl Fn(&I) -> u64,
    work: impl Fn(&I) -> T + Sync,
) -> Vec<T> {
    let mut queue = Vec::from_iter(items.iter().enumerate());
    queue.sort_by_cached_key(|(_, item)| std::cmp::Reverse(cost(item)));
    let queue = Mutex::new(queue.into_iter());
    let take_all = || {
        let jobs = std::iter::from_fn(|| lock(&queue).next());
        Vec::from_iter(jobs.map(|(index, item)| (index, work(item))))
    };
    let mut done =
        Vec::from_iter(on_threads(cores().min(items.len()), take_all).into_iter().flatten());
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
