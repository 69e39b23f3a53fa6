//! Finds two launches in unordered branches that use one view, where at least one of them writes.
//!
//! The launches are numbered twice: in order, and *mirrored*, with each set of branches taken from
//! last to first. One launch comes before another exactly if both numberings say so. That keeps the
//! check linear.

use std::collections::HashMap;

use wakeline_core::{Error, ErrorKind, Result};

use super::launch_stage::AnyLaunch;
use super::stage::Stage;
use crate::claims::Access;
use crate::layout::LayoutMap;

/// Of the launches so far that use one view with one access, the one with the highest mirrored
/// number.
struct Latest<'s> {
    node: &'s dyn AnyLaunch,
    mirrored: usize,
}

/// The reads and the writes of one allocation, in the order of [`Access`].
type LatestUses<'s> = [LayoutMap<Latest<'s>>; 2];

pub(super) fn check(stages: &[Stage<'_>]) -> Result<()> {
    if stages.iter().all(|stage| stage.parts().is_empty()) {
        return Ok(());
    }
    let mut numbered = Vec::new();
    number(stages, 0, &mut numbered);
    let mut allocations = HashMap::<usize, LatestUses<'_>, foldhash::fast::FixedState>::default();
    let mut race = None;
    for (node, mirrored) in numbered {
        node.visit_views(&mut |view| {
            if view.layout.len() == 0 || race.is_some() {
                return;
            }
            let uses = allocations.entry(view.allocation).or_default();
            let conflicting = &uses[usize::from(view.access == Access::Read)..];
            let mut overlapping = conflicting.iter().flat_map(|it| it.overlapping(view.layout));
            let rival = overlapping.find(|earlier| earlier.mirrored > mirrored);
            drop(overlapping);
            if let Some(rival) = rival {
                let (first, second, view) = (rival.node.label(), node.label(), view.label);
                race = Some(format!(
                    "{first:?} and {second:?} are in branches with no order between them, and one \
                     writes view {view:?} while the other uses it"
                ));
            }
            let known = uses[view.access as usize].entry(view.layout, || Latest { node, mirrored });
            if known.mirrored < mirrored {
                *known = Latest { node, mirrored };
            }
        });
    }
    race.map_or(Ok(()), |message| Err(Error::new(ErrorKind::Conflict, message)))
}

/// Appends the launches in order, each with its mirrored number. The numbers start at `first`.
fn number<'s>(
    stages: &'s [Stage<'_>],
    first: usize,
    numbered: &mut Vec<(&'s dyn AnyLaunch, usize)>,
) {
    let base = numbered.len();
    for stage in stages {
        let (start, next) = (numbered.len(), first + numbered.len() - base);
        if let Stage::Launch(node, _) = stage {
            numbered.push((&**node, next));
        }
        let ends = stage.parts().iter().map(|part| {
            number(part, next, numbered);
            numbered.len()
        });
        let ends: Vec<_> = ends.collect();
        // Each branch was numbered as if it came first, and now moves behind the later ones.
        for (&from, &to) in [start].iter().chain(&ends).zip(&ends) {
            let later = numbered.len() - to;
            numbered[from..to].iter_mut().for_each(|(_, mirrored)| *mirrored += later);
        }
    }
}
