//! Makes the plan of a pattern.

use super::nodes::{Extras, LastUse, NONE, Node, Plan, Stage, Window};
use crate::pattern::syntax::{Definition, Item, Step, Syntax};

impl Plan {
    /// `events` is the length of the subject. A repeat is unrolled only until the plan needs more
    /// events than that, so a huge count costs nothing.
    pub fn new(definition: &Definition<'_>, events: usize) -> Self {
        Self::of(definition, events, false)
    }

    pub fn of(definition: &Definition<'_>, events: usize, is_mirrored: bool) -> Self {
        Self::unroll(
            definition.syntax,
            &definition.counts,
            definition.captures.len(),
            events,
            is_mirrored,
        )
    }

    /// The same, from the parts of a definition.
    pub fn unroll(
        syntax: &'static Syntax,
        counts: &[usize],
        captures: usize,
        events: usize,
        is_mirrored: bool,
    ) -> Self {
        let plan = Self { is_mirrored, ..Self::default() };
        let mut unroller = Unroller { plan, counts, events, ..Unroller::default() };
        unroller.variable_of = (0..captures).map(|_| unroller.new_variable()).collect();
        if let Some(trigger) = &syntax.trigger {
            unroller.node(trigger, 0, false);
            unroller.first_forbidden = 1;
            unroller
                .bound
                .iter_mut()
                .filter(|it| **it != Bound::No)
                .for_each(|it| *it = Bound::Yes);
        }
        unroller.sequence(syntax.items, 0, false);
        unroller.stage(|_| {});
        unroller.plan
    }
}

/// Whether a variable has a value at the point that the unroller has reached.
#[derive(Clone, Copy, PartialEq)]
enum Bound {
    No,
    /// This lane of the present stage has bound it. Another lane may run first.
    InLane(usize),
    Yes,
}

#[derive(Default)]
struct Unroller<'a> {
    plan: Plan,
    counts: &'a [usize],
    /// For each capture, its variable in the current round.
    variable_of: Vec<usize>,
    bound: Vec<Bound>,
    /// The first node after the latest stage, where the `!step`s of the next stage start.
    first_forbidden: usize,
    /// Those of the next stage.
    extras: Option<Box<Extras>>,
    /// The deferred nodes that have no place yet. A `!step` has the anchors of its gap.
    deferred: Vec<(usize, Option<[usize; 2]>)>,
    window: Option<u32>,
    /// How many events the nodes so far need.
    required: usize,
    events: usize,
}

impl Unroller<'_> {
    fn sequence(&mut self, items: &'static [Item], round: usize, in_lane: bool) {
        for index in 0..items.len() {
            let item = &items[if self.plan.is_mirrored { items.len() - 1 - index } else { index }];
            match item {
                Item::Step(step) if in_lane => {
                    self.node(step, round, false);
                    self.required += 1;
                }
                Item::Step(_) => self.stage(|this| this.lane(std::slice::from_ref(item), round)),
                Item::Not(step) => self.node(step, round, true),
                Item::AnyOrder(lanes) => {
                    // One that holds only `repeat(0, ..)` is no stage, so the `!step`s on both sides share a gap.
                    if lanes.iter().any(|lane| self.has_steps(lane)) {
                        self.stage(|this| lanes.iter().for_each(|lane| this.lane(lane, round)));
                    }
                }
                Item::Within { duration, body } => {
                    let (anchor, outer) =
                        (self.anchor(|extras| &mut extras.previous_event), self.window);
                    self.window = Some(self.plan.windows.len() as u32);
                    self.plan.windows.push(Window { anchor, duration: *duration, outer });
                    self.sequence(body, round, in_lane);
                    self.window = outer;
                }
                Item::Repeat { count, fresh, body } => {
                    let count = self.counts[*count];
                    for round in 1..=count {
                        let required = self.required;
                        for &capture in *fresh {
                            self.variable_of[capture] = self.new_variable();
                        }
                        self.sequence(
                            body,
                            if self.plan.is_mirrored { count - round + 1 } else { round },
                            in_lane,
                        );
                        if self.required == required || self.required > self.events {
                            break;
                        }
                    }
                }
            }
        }
    }

    fn has_steps(&self, lane: &[Item]) -> bool {
        lane.iter().any(|item| match item {
            Item::Repeat { count, body, .. } => self.counts[*count] > 0 && self.has_steps(body),
            _ => true,
        })
    }

    fn new_variable(&mut self) -> usize {
        self.plan.last_uses.push(LastUse { stage: NONE, lane: NONE, node: NONE });
        self.bound.push(Bound::No);
        self.bound.len() - 1
    }

    /// One of the anchors of the next stage.
    fn anchor(&mut self, which: fn(&mut Extras) -> &mut Option<usize>) -> usize {
        let known = *which(self.extras.get_or_insert_default());
        let anchor = known.unwrap_or_else(|| self.new_variable());
        self.use_in_stage(anchor);
        *which(self.extras.get_or_insert_default()).insert(anchor)
    }

    /// Notes that the next stage needs the variable, at a node that is not known.
    fn use_in_stage(&mut self, variable: usize) {
        self.plan.last_uses[variable] =
            LastUse { stage: self.plan.stages.len(), lane: NONE, node: NONE };
    }

    fn stage(&mut self, add_lanes: impl FnOnce(&mut Self)) {
        let (first_node, first_lane) = (self.plan.nodes.len(), self.plan.lanes.len());
        add_lanes(self);
        let variables = self
            .plan
            .nodes
            .get(first_node)
            .map_or(self.plan.variables.len(), |it| it.first_variable);
        for &variable in &self.plan.variables[variables..] {
            if self.bound[variable] != Bound::No {
                self.bound[variable] = Bound::Yes;
            }
        }
        self.place_deferred(false);
        self.plan.stages.push(Stage {
            forbidden: self.first_forbidden..first_node,
            lanes: first_lane..self.plan.lanes.len(),
            size: self.plan.nodes.len() - first_node,
            extras: self.extras.take(),
        });
        self.first_forbidden = self.plan.nodes.len();
        self.place_deferred(true);
    }

    /// Gives the next stage those deferred `!step`s, or else guards, whose variables are all bound by now.
    fn place_deferred(&mut self, are_gaps: bool) {
        for (node, gap) in std::mem::take(&mut self.deferred) {
            let captures = if gap.is_some() { self.plan.captures(node) } else { &[] };
            let mut used = [captures, self.plan.reads(node)].concat();
            if gap.is_some() != are_gaps
                || used.iter().any(|&variable| self.bound[variable] != Bound::Yes)
            {
                self.deferred.push((node, gap));
                continue;
            }
            let extras = self.extras.get_or_insert_default();
            match gap {
                Some(gap) => extras.gaps.push((node, gap)),
                None => extras.guards.push(node),
            }
            used.extend(gap.iter().flatten());
            used.extend(
                self.plan.windows_of(node).filter(|_| are_gaps).map(|window| window.anchor),
            );
            used.into_iter().for_each(|variable| self.use_in_stage(variable));
        }
    }

    fn lane(&mut self, items: &'static [Item], round: usize) {
        let first = self.plan.nodes.len();
        self.sequence(items, round, true);
        self.plan.lanes.push(first..self.plan.nodes.len());
    }

    fn node(&mut self, step: &'static Step, round: usize, negated: bool) {
        let Plan { nodes, stages, lanes, last_uses, variables, is_mirrored, .. } = &mut self.plan;
        let (stage, lane, node, first_variable) =
            (stages.len(), lanes.len(), nodes.len(), variables.len());
        for &capture in
            step.captures.iter().filter(|capture| !negated && !step.optional.contains(capture))
        {
            let bound = &mut self.bound[self.variable_of[capture]];
            *bound = if *bound == Bound::Yes { Bound::Yes } else { Bound::InLane(lane) };
        }
        let is_unbound = |&capture: &usize| {
            ![Bound::Yes, Bound::InLane(lane)].contains(&self.bound[self.variable_of[capture]])
        };
        let is_deferred = *is_mirrored
            && (step.reads.iter().any(is_unbound)
                || negated && step.captures.iter().any(is_unbound));
        nodes.push(Node { step, negated, is_deferred, round, window: self.window, first_variable });
        for &capture in step.captures.iter().chain(step.reads) {
            variables.push(self.variable_of[capture]);
            let last_use = &mut last_uses[self.variable_of[capture]];
            let alone = !negated && (last_use.stage != stage || last_use.lane == lane);
            let (lane, node) = if alone { (lane, node) } else { (NONE, NONE) };
            *last_use = LastUse { stage, lane, node };
        }
        let anchors: Vec<_> = self.plan.windows_of(node).map(|window| window.anchor).collect();
        anchors.into_iter().for_each(|anchor| self.use_in_stage(anchor));
        if is_deferred {
            let gap = negated.then(|| {
                [self.anchor(|it| &mut it.previous_event), self.anchor(|it| &mut it.first_event)]
            });
            self.deferred.push((node, gap));
        }
    }
}
