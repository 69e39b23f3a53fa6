//! Finds pairs of matches that are in order on one thread only by chance.
//!
//! A short launch runs on one thread, so program order would pass a test that a longer launch
//! fails. Likewise a pool may run two tasks on one thread. The execution spaces mark the events
//! that their closures emit, so this works even if the recorder took no launches.

use wakeline_core::events::{BeginFence, EndFence};

use crate::map::Map;
use crate::nesting::Edge;
use crate::pattern::Matches;
use crate::trace::Trace;

/// A match of each step that two different tasks may have emitted on one thread of a pool.
///
/// Any other thread that was given no scope may be a pool's. There, only spans tell one task from
/// the next.
pub(super) fn in_one_pool_thread(recording: &Trace, sides: &[Matches; 2]) -> Option<[usize; 2]> {
    let on_pool = |&position: &usize| {
        let strand = recording.strand(position).filter(|_| recording.saved().is_none())?;
        let has_no_scope = strand.forks.is_empty() || strand.span.is_some();
        let edge = Edge::of(recording.event(position));
        let is_work = matches!(edge, Some(Edge::Begin(it)) if it.dev_id.is_some());
        let is_foreign =
            Some(strand.thread) != recording.recording_thread() && strand.host.is_none();
        (has_no_scope && is_foreign && !is_work)
            .then(|| (strand.thread, strand.spans().next(), position))
    };
    // For each thread, a match of the first step, and a second one from another span if there is
    // one.
    let mut firsts = Map::<u32, [(Option<u32>, usize); 2]>::default();
    for (thread, span, position) in sides[0].indices.iter().filter_map(on_pool) {
        let known = firsts.entry(thread).or_insert([(span, position); 2]);
        known[1] = if known[0].0 == span { known[1] } else { (span, position) };
    }
    sides[1].indices.iter().filter_map(on_pool).find_map(|(thread, span, second)| {
        let apart = firsts.get(&thread)?.iter().find(|(own, _)| span.is_none() || *own != span);
        Some([apart?.1, second])
    })
}

/// A match of each step that one kernel emitted, or kernels that two threads launched. The caller
/// has checked that all matches of the first step come earlier.
pub(super) fn in_one_kernel(recording: &Trace, sides: &[Matches; 2]) -> Option<[usize; 2]> {
    if recording.saved().is_some() {
        return within_one_launch(recording, sides);
    }
    let [first, second] = sides.each_ref().map(|side| {
        let body = |&position: &usize| Some((recording.strand(position)?.kernel_run?, position));
        side.indices.iter().filter_map(body).collect::<Map<_, _>>()
    });
    // The kernels that one thread launches run in turn, so they are ordered. Those of two threads
    // may merely have shared a worker. `ends` has two different launchers if there are two.
    let one = second.iter().next()?;
    let ends =
        [one, second.iter().find(|(body, _)| body.launcher != one.0.launcher).unwrap_or(one)];
    first.iter().find_map(|(body, &position)| {
        let foreign = ends.iter().find(|(other, _)| other.launcher != body.launcher);
        Some([position, *second.get(body).or(foreign.map(|(_, at)| *at))?])
    })
}

/// `in_one_kernel` for a trace file. A file does not mark what a kernel emitted, so every event
/// between a kernel's Begin and its End counts.
fn within_one_launch(recording: &Trace, [first, second]: &[Matches; 2]) -> Option<[usize; 2]> {
    // The fence for a reduction's result lies between its Begin and End, but is not the kernel's.
    let is_no_fence = |&&position: &&usize| {
        let event = recording.event(position);
        !event.is::<BeginFence>() && !event.is::<EndFence>()
    };
    let pair =
        [*first.indices.iter().rfind(is_no_fence)?, *second.indices.iter().find(is_no_fence)?];
    let launches = recording.shared.kernel_extents.get_or_init(|| launches(recording));
    let earlier = &launches[..launches.partition_point(|&[begin, _]| begin < pair[0])];
    earlier.last().filter(|&&[_, end]| end > pair[1]).map(|_| pair)
}

/// For each kernel, the position of its Begin, and that of the latest End among it and all kernels
/// that began earlier.
fn launches(recording: &Trace) -> Vec<[usize; 2]> {
    let (mut launches, mut open) = (Vec::new(), Map::default());
    for (position, event) in recording.raw_events().enumerate() {
        match Edge::of(event) {
            Some(Edge::Begin(begin)) if begin.key.activity.is_kernel() => {
                open.insert(begin.key, launches.len());
                launches.push([position, usize::MAX]);
            }
            Some(Edge::End(key)) => {
                if let Some(launch) = open.remove(&key) {
                    launches[launch][1] = position;
                }
            }
            _ => {}
        }
    }
    for later in 1..launches.len() {
        launches[later][1] = launches[later][1].max(launches[later - 1][1]);
    }
    launches
}
