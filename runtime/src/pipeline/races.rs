//! Finds launches in unordered branches that use one view, one of them writing.
//!
//! Number the launches twice: with branches taken first to last, and last to first. One launch comes
//! before another exactly if both numberings say so. This keeps the check linear.

use std::collections::HashMap;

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

pub(super) fn check(stages: &[Stage<'_>]) -> Result<()> {
    if stages.iter().all(|stage| stage.parts().is_empty()) {
        return Ok(());
    }
    let mut numbered = Vec::new();
    number(stages, 0, &mut numbered);
    let mut allocations = HashMap::<usize, Vec<Latest<'_>>, foldhash::fast::FixedState>::default();
    let mut race = None;
    for (node, mirrored) in numbered {
        node.visit_views(&mut |view| {
            let uses = allocations.entry(view.allocation).or_default();
            let rival = uses.iter().find(|earlier| {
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
            let latest = Latest { layout: view.layout, access: view.access, node, mirrored };
            match uses.iter_mut().find(|it| it.access == view.access && it.layout == view.layout) {
                Some(known) if known.mirrored > mirrored => {}
                Some(known) => *known = latest,
                None => uses.push(latest),
            }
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
