//! Tells the scratch that has no label from the program's blocks that have none.
//!
//! Kokkos enlarges its scratch inside a launch, and often gives no label there. It does so on the
//! launching thread, except that with OpenMP in Kokkos 3 every thread of the pool replaces its own.
//! Those blocks all have one size. Any other block with no label is the program's.

use super::labels::UNLABELED;
use crate::map::{Map, Set};
use crate::nesting::Edge;
use crate::trace::Trace;

/// An allocation or a free with no label.
struct Unlabeled {
    index: usize,
    thread: u32,
    /// Whether it is a free, and the size of its block.
    action: (bool, u64),
}

/// The kernels that one thread has open.
struct Launches {
    count: usize,
    /// How many [`Unlabeled`] events came before the outermost one began.
    earlier: usize,
}

/// The indices of the allocations and frees of scratch that have no label.
pub(crate) fn unlabeled_scratch(trace: &Trace) -> Set<usize> {
    let (mut scratch, mut unlabeled) = (Set::default(), Vec::new());
    let mut settle = |launcher: u32, meanwhile: &[Unlabeled]| {
        let own = meanwhile.iter().filter(|it| it.thread == launcher);
        let actions = Set::from_iter(own.map(|it| it.action));
        scratch
            .extend(meanwhile.iter().filter(|it| actions.contains(&it.action)).map(|it| it.index));
    };
    let (mut launchers, mut open) = (Map::default(), Map::<u32, Launches>::default());
    for (index, event) in trace.raw_events().enumerate() {
        let thread = trace.thread(index);
        // A kernel may end on another thread, or be replaced by one with the same id.
        let ended_on = match Edge::of(event) {
            Some(Edge::Begin(begin)) if begin.key.activity.is_kernel() => {
                let new = Launches { count: 0, earlier: unlabeled.len() };
                open.entry(thread).or_insert(new).count += 1;
                launchers.insert(begin.key, thread)
            }
            Some(Edge::End(key)) => launchers.remove(&key),
            Some(ref edge @ (Edge::Allocate(ref block) | Edge::Free(ref block)))
                if block.label == UNLABELED =>
            {
                let action = (matches!(edge, Edge::Free(_)), block.size);
                unlabeled.push(Unlabeled { index, thread, action });
                None
            }
            _ => None,
        };
        if let Some(launcher) = ended_on
            && let Some(launches) = open.get_mut(&launcher)
        {
            launches.count -= 1;
            if launches.count == 0 {
                settle(launcher, &unlabeled[launches.earlier..]);
                open.remove(&launcher);
            }
        }
    }
    open.into_iter().for_each(|(launcher, it)| settle(launcher, &unlabeled[it.earlier..]));
    scratch
}
