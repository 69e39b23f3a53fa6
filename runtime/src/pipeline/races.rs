//! Finds launches in unordered branches that use one view, one of them writing.
//!
//! Number the launches twice: with branches taken first to last, and last to first. One launch comes
//! before another exactly if both numberings say so. This keeps the check linear.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use smallvec::SmallVec;

use super::node::AnyNode;
use super::stage::Stage;
use crate::exec::{Access, Layout};
use crate::{Error, ErrorKind, Result};

/// The uses of one view in one way, by the launch that is last in the mirrored numbering.
struct Latest<'s> {
    layout: &'s Layout,
    access: Access,
    node: &'s dyn AnyNode,
    mirrored: usize,
}

/// The uses of one allocation, by a bound on the length of their span and then by its start. So a
/// search passes over distant ones, however many blocks the allocation is cut into.
#[derive(Default)]
struct Uses<'s>(BTreeMap<usize, BTreeMap<usize, SmallVec<[Latest<'s>; 2]>>>);

impl<'s> Uses<'s> {
    /// All that overlap `layout`, and some that do not.
    fn near(&self, layout: &Layout) -> impl Iterator<Item = &Latest<'s>> {
        let Range { start, end } = layout.span();
        (self.0.iter())
            .flat_map(move |(&longest, by_start)| {
                by_start.range(start.saturating_sub(longest)..end)
            })
            .flat_map(|(_, uses)| uses)
    }

    fn note(&mut self, latest: Latest<'s>) {
        let span = latest.layout.span();
        let by_start = self.0.entry(span.len().next_power_of_two()).or_default();
        let uses = by_start.entry(span.start).or_default();
        match uses.iter_mut().find(|it| it.access == latest.access && it.layout == latest.layout) {
            Some(known) if known.mirrored > latest.mirrored => {}
            Some(known) => *known = latest,
            None => uses.push(latest),
        }
    }
}

pub(super) fn check(stages: &[Stage<'_>]) -> Result<()> {
    if stages.iter().all(|stage| stage.parts().is_empty()) {
        return Ok(());
    }
    let mut numbered = Vec::new();
    number(stages, 0, &mut numbered);
    let mut allocations = HashMap::<usize, Uses<'_>, foldhash::fast::FixedState>::default();
    let mut race = None;
    for (node, mirrored) in numbered {
        node.visit_views(&mut |view| {
            let uses = allocations.entry(view.allocation).or_default();
            let rival = uses.near(view.layout).find(|earlier| {
                earlier.mirrored > mirrored
                    && earlier.access.max(view.access) == Access::Write
                    && earlier.layout.overlaps(view.layout)
            });
            if let Some(rival) = rival {
                let (first, second, view) = (rival.node.label(), node.label(), view.label);
                race.get_or_insert_with(|| format!(
                    "{first:?} and {second:?} are in branches with no order between them, and one \
                     writes view {view:?} while the other uses it"
                ));
            }
            uses.note(Latest { layout: view.layout, access: view.access, node, mirrored });
        });
    }
    race.map_or(Ok(()), |message| Err(Error::new(ErrorKind::Conflict, message)))
}

/// Appends the launches in order, each with its mirrored number from `first`.
fn number<'s>(stages: &'s [Stage<'_>], first: usize, numbered: &mut Vec<(&'s dyn AnyNode, usize)>) {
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
