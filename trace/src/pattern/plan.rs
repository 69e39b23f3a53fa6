//! A pattern with its repeats unrolled.
//!
//! | Term | Meaning |
//! |---|---|
//! | node | a step in one round of the repeats around it |
//! | lane | nodes that must match in order: a plain step, or one member of an `any_order` |
//! | stage | lanes that may interleave, and the `!step`s that must not match just before them |
//! | variable | a capture in one round. Each round of a repeat has new variables for the captures that it binds |
//!
//! A plan is a sequence of stages. `[A, !X, any_order([B, [C, D]])]` has a stage with the lane `A`,
//! and then one that forbids `X` and has the lanes `B` and `C, D`. A last stage with no lanes holds
//! any `!step`s at the end.

use std::ops::Range;

use super::syntax::{Definition, Item, Step, Syntax};

const NONE: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Plan {
    /// In written order. A trigger is the first, and belongs to no stage.
    pub nodes: Vec<Node>,
    pub stages: Vec<Stage>,
    /// The nodes of each lane.
    pub lanes: Vec<Range<usize>>,
    /// One for each variable.
    pub last_uses: Vec<LastUse>,
    /// For each node in turn, the variables of its step's `captures` and then of its `reads`.
    variables: Vec<usize>,
}

pub(super) struct Node {
    pub step: &'static Step,
    pub negated: bool,
    /// The round of the innermost repeat, from 1. It is 0 outside any repeat.
    pub round: usize,
    first_variable: usize,
}

pub(super) struct Stage {
    /// The nodes of the `!step`s before the stage.
    pub forbidden: Range<usize>,
    pub lanes: Range<usize>,
    /// The number of nodes in the lanes.
    pub size: usize,
}

/// Where a variable is needed for the last time. After that, the search may forget its value.
#[derive(Clone, Copy)]
pub(super) struct LastUse {
    pub stage: usize,
    lane: usize,
    /// The last node that uses the variable. It is `NONE` if that is not known, because several
    /// lanes or a `!step` use the variable in that stage.
    pub node: usize,
}

impl LastUse {
    const UNUSED: Self = Self { stage: NONE, lane: NONE, node: NONE };
}

impl Plan {
    /// `events` is the length of the subject. A repeat is unrolled only until the plan needs more
    /// events than that, so a huge count costs nothing.
    pub fn new(definition: &Definition<'_>, events: usize) -> Self {
        Self::unroll(definition.syntax, &definition.counts, definition.captures.len(), events)
    }

    /// The same, from the parts of a definition.
    pub fn unroll(
        syntax: &'static Syntax,
        counts: &[usize],
        captures: usize,
        events: usize,
    ) -> Self {
        let plan = Self { last_uses: vec![LastUse::UNUSED; captures], ..Self::default() };
        let variable_of = (0..captures).collect();
        let mut unroller =
            Unroller { plan, counts, variable_of, first_forbidden: 0, required: 0, events };
        if let Some(trigger) = &syntax.trigger {
            unroller.node(trigger, 0, false);
            unroller.first_forbidden = 1;
        }
        unroller.sequence(syntax.items, 0, false);
        unroller.stage(|_| {});
        unroller.plan
    }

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

    /// The variables of a node's `captures`.
    #[inline]
    pub fn captures(&self, node: usize) -> &[usize] {
        let Node { step, first_variable, .. } = self.nodes[node];
        &self.variables[first_variable..first_variable + step.captures.len()]
    }

    /// The variables of a node's `reads`.
    pub fn reads(&self, node: usize) -> &[usize] {
        let Node { step, first_variable, .. } = self.nodes[node];
        &self.variables[first_variable + step.captures.len()..][..step.reads.len()]
    }
}

struct Unroller<'a> {
    plan: Plan,
    counts: &'a [usize],
    /// For each capture, its variable in the current round.
    variable_of: Vec<usize>,
    /// The first node after the latest stage, where the `!step`s of the next stage start.
    first_forbidden: usize,
    /// How many events the nodes so far need.
    required: usize,
    events: usize,
}

impl Unroller<'_> {
    fn sequence(&mut self, items: &'static [Item], round: usize, in_lane: bool) {
        for item in items {
            match item {
                Item::Step(step) if in_lane => {
                    self.node(step, round, false);
                    self.required += 1;
                }
                Item::Step(_) => self.stage(|this| this.lane(std::slice::from_ref(item), round)),
                Item::Not(step) => self.node(step, round, true),
                Item::AnyOrder(lanes) => {
                    self.stage(|this| lanes.iter().for_each(|lane| this.lane(lane, round)));
                    self.drop_empty_stage();
                }
                Item::Repeat { count, fresh, body } => {
                    for round in 1..=self.counts[*count] {
                        let required = self.required;
                        for &capture in *fresh {
                            self.variable_of[capture] = self.plan.last_uses.len();
                            self.plan.last_uses.push(LastUse::UNUSED);
                        }
                        self.sequence(body, round, in_lane);
                        if self.required == required || self.required > self.events {
                            break;
                        }
                    }
                }
            }
        }
    }

    fn stage(&mut self, add_lanes: impl FnOnce(&mut Self)) {
        let (first_node, first_lane) = (self.plan.nodes.len(), self.plan.lanes.len());
        add_lanes(self);
        self.plan.stages.push(Stage {
            forbidden: self.first_forbidden..first_node,
            lanes: first_lane..self.plan.lanes.len(),
            size: self.plan.nodes.len() - first_node,
        });
        self.first_forbidden = self.plan.nodes.len();
    }

    /// Removes the stage of an `any_order` that holds only `repeat(0, ..)`, so that the `!step`s
    /// before and after it apply to the same events.
    fn drop_empty_stage(&mut self) {
        if let Some(stage) = self.plan.stages.pop_if(|stage| stage.size == 0) {
            self.first_forbidden = stage.forbidden.start;
        }
    }

    fn lane(&mut self, items: &'static [Item], round: usize) {
        let first = self.plan.nodes.len();
        self.sequence(items, round, true);
        self.plan.lanes.push(first..self.plan.nodes.len());
    }

    fn node(&mut self, step: &'static Step, round: usize, negated: bool) {
        let Plan { nodes, stages, lanes, last_uses, variables } = &mut self.plan;
        let (stage, lane, node) = (stages.len(), lanes.len(), nodes.len());
        nodes.push(Node { step, negated, round, first_variable: variables.len() });
        for &capture in step.captures.iter().chain(step.reads) {
            variables.push(self.variable_of[capture]);
            let last_use = &mut last_uses[self.variable_of[capture]];
            let alone = !negated && (last_use.stage != stage || last_use.lane == lane);
            let (lane, node) = if alone { (lane, node) } else { (NONE, NONE) };
            *last_use = LastUse { stage, lane, node };
        }
    }
}
