//! Loads traces in parallel, with few of them in memory at once.

use std::path::PathBuf;
use std::sync::mpsc::sync_channel;
use std::thread;

use super::summary::Summary;
use crate::common::Result;

/// The most bytes of files that are loaded at once, unless one file has more. A cluster's login node
/// has many cores, and little memory for each user.
const MOST_BYTES_AT_ONCE: u64 = 1 << 30;

/// Calls `take` with the summary of each file, in the order of `paths`, up to the first error.
pub fn for_each(paths: &[PathBuf], mut take: impl FnMut(Summary) -> Result) -> Result {
    let workers = worker_count(paths);
    thread::scope(|scope| {
        let start_worker = |first| {
            // With no buffer, a worker gets no more than one file ahead.
            let (sender, receiver) = sync_channel(0);
            let mut share = paths.iter().skip(first).step_by(workers);
            scope.spawn(move || share.all(|path| sender.send(Summary::load(path)).is_ok()));
            receiver
        };
        let receivers: Vec<_> = (0..workers).map(start_worker).collect();
        receivers.iter().cycle().take(paths.len()).try_for_each(|it| take(it.recv()??))
    })
}

fn worker_count(paths: &[PathBuf]) -> usize {
    let sizes = paths.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len());
    let fitting = MOST_BYTES_AT_ONCE / sizes.max().unwrap_or(0).max(1);
    let cores = thread::available_parallelism().map_or(1, usize::from);
    cores.min(paths.len()).min(fitting as usize).max(1)
}
