//! The parts of a plan.

use std::ops::Range;

use crate::pattern::syntax::Step;

pub(super) const NONE: usize = usize::MAX;

#[derive(Default)]
pub struct Plan {
    /// In the order of the search. A trigger is the first, and belongs to no stage.
    pub nodes: Vec<Node>,
    pub stages: Vec<Stage>,
    /// The nodes of each lane.
    pub lanes: Vec<Range<usize>>,
    /// One for each variable.
    pub last_uses: Vec<LastUse>,
    pub windows: Vec<Window>,
    pub is_mirrored: bool,
    /// For each node in turn, the variables of its step's `captures` and then of its `reads`.
    pub(super) variables: Vec<usize>,
}

pub struct Node {
    pub step: &'static Step,
    pub negated: bool,
    /// Whether its guard, or for a `!step` the whole node, is deferred.
    pub is_deferred: bool,
    /// The round of the innermost repeat, from 1. It is 0 outside any repeat.
    pub round: usize,
    /// The innermost window that it is in.
    pub window: Option<u32>,
    pub(super) first_variable: usize,
}

pub struct Stage {
    /// The nodes of the `!step`s before the stage.
    pub forbidden: Range<usize>,
    pub lanes: Range<usize>,
    /// The number of nodes in the lanes.
    pub size: usize,
    /// What most stages do not have.
    pub extras: Option<Box<Extras>>,
}

#[derive(Default)]
pub struct Extras {
    /// The anchor for the last event before the stage.
    pub previous_event: Option<usize>,
    /// The anchor for its own first event.
    pub first_event: Option<usize>,
    /// The nodes whose deferred guards are tested when it has its last event.
    pub guards: Vec<usize>,
    /// The deferred `!step`s that are tested before it starts, each with the anchors at the ends of its gap.
    pub gaps: Vec<(usize, [usize; 2])>,
}

pub struct Window {
    /// The event that it counts from.
    pub anchor: usize,
    /// The index of its duration.
    pub duration: usize,
    pub outer: Option<u32>,
}

/// Where a variable is needed for the last time. After that, the search may forget its value.
#[derive(Clone, Copy)]
pub struct LastUse {
    pub stage: usize,
    pub(super) lane: usize,
    /// The last node that uses the variable. It is `NONE` if that is not known, because several
    /// lanes or a `!step` use the variable in that stage.
    pub(super) node: usize,
}

impl Plan {
    /// How many events a match takes.
    pub fn required(&self) -> usize {
        self.stages.iter().map(|stage| stage.size).sum()
    }

    /// Whether a `!step` comes after the last step.
    pub fn ends_with_forbidden(&self) -> bool {
        self.stages.last().is_some_and(|stage| !stage.forbidden.is_empty())
    }

    /// Whether a variable is still needed in `stage`, once `node` has been given an event.
    #[inline]
    pub fn is_needed(&self, variable: usize, stage: usize, node: usize) -> bool {
        let last_use = self.last_uses[variable];
        last_use.stage >= stage && last_use.node != node
    }

    /// Whether it can be better for `stage` to end later, as that shortens a gap or moves a window.
    #[inline]
    pub fn may_gain_by_delay(&self, stage: usize) -> bool {
        let next = &self.stages[stage + 1];
        !next.forbidden.is_empty()
            || next.extras.as_ref().is_some_and(|it| it.previous_event.is_some())
    }

    /// The node of a stage that has just one, and the leaf of its step if that has just one.
    #[inline]
    pub fn only_leaf(&self, stage: usize) -> Option<(usize, usize)> {
        let stage = &self.stages[stage];
        let node = (stage.size == 1).then_some(stage.forbidden.end)?;
        if let [leaf] = self.nodes[node].step.leaves { Some((node, *leaf)) } else { None }
    }

    /// The nodes whose guards are tested when `node` gets an event. `ending` is its stage, if that event ends it.
    #[inline]
    pub fn guards(&self, node: usize, ending: Option<usize>) -> impl Iterator<Item = usize> {
        let Node { step, negated, is_deferred, .. } = self.nodes[node];
        let extras = ending.and_then(|stage| self.stages[stage].extras.as_ref());
        let own = (step.guard.is_some() && (negated || !is_deferred)).then_some(node);
        own.into_iter().chain(extras.map_or(&[][..], |it| &it.guards).iter().copied())
    }

    /// The stage whose only node is `node`.
    pub fn stage_of_only(&self, node: usize) -> Option<usize> {
        let stage = self.stages.partition_point(|stage| stage.forbidden.end + stage.size <= node);
        self.stages
            .get(stage)
            .is_some_and(|it| it.size == 1 && it.forbidden.end == node)
            .then_some(stage)
    }

    /// The windows that a node is in, innermost first.
    #[inline]
    pub fn windows_of(&self, node: usize) -> impl Iterator<Item = &Window> {
        let window = |index: Option<u32>| Some(&self.windows[index? as usize]);
        std::iter::successors(window(self.nodes[node].window), move |inner| window(inner.outer))
    }

    /// The variables of a node's `captures`.
    #[inline]
    pub fn captures(&self, node: usize) -> &[usize] {
        let Node { step, first_variable, .. } = self.nodes[node];
        &self.variables[first_variable..first_variable + step.captures.len()]
    }

    /// The variables of a node's `reads`.
    #[inline]
    pub fn reads(&self, node: usize) -> &[usize] {
        let Node { step, first_variable, .. } = self.nodes[node];
        &self.variables[first_variable + step.captures.len()..][..step.reads.len()]
    }
}
