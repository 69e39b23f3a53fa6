//! A pattern with its repeats unrolled.
//!
//! A plan is a row of stages. A stage has the `!steps` that guard the gap before it, and lanes of
//! nodes that may interleave: one lane of one node for a plain step, several for `any_order`. The
//! last stage has no lanes. Each round of a repeat gets variables of its own for its captures.

use std::ops::Range;

use super::syntax::{Item, Parts, Step};

const NONE: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Plan {
    /// In written order. A trigger is the first, and belongs to no stage.
    pub nodes: Vec<Node>,
    pub stages: Vec<Stage>,
    pub lanes: Vec<Range<usize>>,
    pub lives: Vec<Life>,
    variables: Vec<usize>,
}

pub(super) struct Node {
    pub step: &'static Step,
    pub negated: bool,
    /// The round of the innermost repeat, from 1; or 0.
    pub round: usize,
    first_variable: usize,
}

pub(super) struct Stage {
    pub forbidden: Range<usize>,
    pub lanes: Range<usize>,
    /// The number of nodes in the lanes.
    pub size: usize,
}

/// Where a variable is needed for the last time.
#[derive(Clone, Copy)]
pub(super) struct Life {
    pub stage: usize,
    lane: usize,
    /// Its last node, if one lane alone uses it in that stage.
    pub node: usize,
}

impl Life {
    const UNUSED: Self = Self { stage: NONE, lane: NONE, node: NONE };
}

impl Plan {
    /// Unrolls no further than needed to outgrow `events`, so a huge count costs nothing.
    pub fn new(parts: &Parts<'_>, events: usize) -> Self {
        let captures = parts.variables.len();
        let plan = Self { lives: vec![Life::UNUSED; captures], ..Self::default() };
        let (counts, variable_of) = (&parts.counts, (0..captures).collect());
        let mut unroller =
            Unroller { plan, counts, variable_of, gap_start: 0, required: 0, events };
        if let Some(trigger) = &parts.syntax.trigger {
            unroller.node(trigger, 0, false);
            unroller.gap_start = 1;
        }
        unroller.sequence(parts.syntax.items, 0, false);
        unroller.stage(|_| {});
        unroller.plan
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
    /// The first node after the last stage.
    gap_start: usize,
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
                            self.variable_of[capture] = self.plan.lives.len();
                            self.plan.lives.push(Life::UNUSED);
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
            forbidden: self.gap_start..first_node,
            lanes: first_lane..self.plan.lanes.len(),
            size: self.plan.nodes.len() - first_node,
        });
        self.gap_start = self.plan.nodes.len();
    }

    /// An `any_order` of nothing but `repeat(0, ..)` leaves the gaps around it as one.
    fn drop_empty_stage(&mut self) {
        if let Some(stage) = self.plan.stages.pop_if(|stage| stage.size == 0) {
            self.gap_start = stage.forbidden.start;
        }
    }

    fn lane(&mut self, items: &'static [Item], round: usize) {
        let first = self.plan.nodes.len();
        self.sequence(items, round, true);
        self.plan.lanes.push(first..self.plan.nodes.len());
    }

    fn node(&mut self, step: &'static Step, round: usize, negated: bool) {
        let Plan { nodes, stages, lanes, lives, variables } = &mut self.plan;
        let (stage, lane, node) = (stages.len(), lanes.len(), nodes.len());
        nodes.push(Node { step, negated, round, first_variable: variables.len() });
        for &capture in step.captures.iter().chain(step.reads) {
            variables.push(self.variable_of[capture]);
            let life = &mut lives[self.variable_of[capture]];
            let alone = !negated && (life.stage != stage || life.lane == lane);
            *life = if alone { Life { stage, lane, node } } else { Life { stage, ..Life::UNUSED } };
        }
    }
}
