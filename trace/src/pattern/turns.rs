//! The pattern of a `force_order!`. It tells of each event whether it is the next in turn, must wait for
//! its turn, or is none of the order's business.
//!
//! Nothing is searched, since an event that has been let through cannot be taken back: each step gets the
//! first event that it accepts.

use std::cmp::Ordering;
use std::sync::Arc;

use wakeline_core::internal::{Bindings, Probe};
use wakeline_core::{AnyEvent, Event};

use super::plan::Plan;
use super::syntax::{Step, Syntax};
use super::table::{ANY, UNBOUND, agree};
use crate::matchers::{AnyCapture, Matcher};
use crate::tuning::MAX_LIVE_PLAN;

type Test = Box<dyn Fn(&dyn AnyEvent, &mut Probe<'_>) -> bool + Send>;
type Guard = Box<dyn Fn() -> bool + Send>;

/// Makes the leaves and guards of an order, as `LeafBuilder` does for an assertion. They run on the threads
/// that emit, so they must be `Send`.
pub struct OrderBuilder;

impl OrderBuilder {
    /// A step written as a pattern.
    pub fn shape<E: Event, V: Send + 'static, F>(&self, values: V, test: F) -> Test
    where
        F: Fn(&E, &V, &mut Probe<'_>) -> bool + Send + 'static,
    {
        Box::new(move |event, probe| {
            event.downcast_ref().is_some_and(|it| test(it, &values, probe))
        })
    }

    /// A step written as an expression.
    pub fn matcher<E: Event, M: Matcher<E> + Send + 'static>(&self, matcher: M) -> Test {
        self.shape(matcher, |event, matcher, probe| matcher.probe(event, probe))
    }

    /// The step `_`.
    pub fn any(&self) -> Test {
        Box::new(|_, _| true)
    }

    /// An `if`, with the captures that it reads.
    pub fn guard<C: Send + 'static>(
        &self,
        captures: C,
        test: impl Fn(&C) -> bool + Send + 'static,
    ) -> Guard {
        Box::new(move || test(&captures))
    }
}

/// What an order makes of an event.
pub enum Place<T> {
    /// A step that is due accepts it.
    Next(T),
    /// A step that is not due yet accepts it.
    Later,
    /// A `!step` of the present gap accepts it.
    Forbidden,
    /// Only a `!step` of a later gap accepts it. It may pass, but must be delivered before that gap begins.
    BeforeItsGap,
    /// No step that is left accepts it.
    Outside,
}

/// An event as the choice for a step that is due.
pub struct Turn {
    lane: usize,
    ids: Vec<u32>,
}

/// An order, and how far it has come.
pub struct Turns {
    plan: Plan,
    /// For each written step, by its number, its nodes and their stages.
    written: Vec<Vec<[usize; 2]>>,
    leaves: Vec<Test>,
    guards: Vec<Guard>,
    captures: Vec<Arc<dyn AnyCapture + Send + Sync>>,
    stage: usize,
    /// For each lane, its next node.
    cursors: Vec<usize>,
    /// For each variable, the id of its value.
    values: Vec<u32>,
}

impl Turns {
    /// The numbers in `syntax` are indices into these lists.
    #[track_caller]
    pub fn new(
        syntax: &'static Syntax,
        leaves: impl Into<Vec<Test>>,
        guards: impl Into<Vec<Guard>>,
        counts: &[usize],
        captures: &[Arc<dyn AnyCapture + Send + Sync>],
    ) -> Self {
        let plan = Plan::unroll(syntax, counts, captures.len(), MAX_LIVE_PLAN, false);
        assert!(plan.required() <= MAX_LIVE_PLAN, "an order has at most {MAX_LIVE_PLAN} steps");
        assert!(
            !plan.ends_with_forbidden() && plan.required() > 0,
            "with its `repeat`s of 0 left out, this order does not end with a step"
        );
        let mut written = vec![Vec::new(); syntax.steps];
        for (index, stage) in plan.stages.iter().enumerate() {
            for node in stage.forbidden.start..stage.forbidden.end + stage.size {
                written[plan.nodes[node].step.number - 1].push([node, index]);
            }
        }
        let cursors = plan.lanes.iter().map(|lane| lane.start).collect();
        let (values, captures) = (vec![UNBOUND; plan.last_uses.len()], captures.into());
        Self {
            plan,
            written,
            leaves: leaves.into(),
            guards: guards.into(),
            captures,
            stage: 0,
            cursors,
            values,
        }
    }

    /// Each lane of the present stage that is not finished, with its next node.
    fn due(&self) -> impl Iterator<Item = (usize, usize)> {
        let lanes =
            self.plan.stages[self.stage].lanes.clone().map(|lane| (lane, self.cursors[lane]));
        lanes.filter(|&(lane, node)| node < self.plan.lanes[lane].end)
    }

    /// Whether a node of this stage has its event, or for a `!step`, whether its gap is over.
    fn is_past(&self, [node, stage]: [usize; 2]) -> bool {
        let lanes = || {
            self.plan.stages[stage]
                .lanes
                .clone()
                .map(|lane| (self.plan.lanes[lane].start, self.cursors[lane]))
        };
        match stage.cmp(&self.stage) {
            Ordering::Equal if self.plan.nodes[node].negated => {
                lanes().any(|(start, cursor)| cursor > start)
            }
            Ordering::Equal => lanes().any(|(start, cursor)| (start..cursor).contains(&node)),
            order => order.is_lt(),
        }
    }

    pub(crate) fn place(&self, event: &dyn AnyEvent) -> Place<Turn> {
        let mut place = Place::Outside;
        for nodes in &self.written {
            let left = &nodes[nodes.partition_point(|&node| self.is_past(node))..];
            // The rounds after the next one all have the same captures bound, so the last stands for them.
            let (Some(&[next, stage]), Some(&[last, _])) = (left.first(), left.last()) else {
                continue;
            };
            let hits = self.hits(self.plan.nodes[next].step, event);
            let fitting = |node: usize| hits.iter().find(|ids| self.fits(node, ids));
            let lane = self.due().find(|&(_, node)| node == next).map(|(lane, _)| lane);
            place = match (fitting(next), lane, self.plan.nodes[next].negated, place) {
                (Some(ids), Some(lane), ..) => return Place::Next(Turn { lane, ids: ids.clone() }),
                (Some(_), _, true, _) if stage == self.stage => Place::Forbidden,
                (None, _, _, place) if fitting(last).is_none() => place,
                (.., Place::Forbidden) => Place::Forbidden,
                (_, _, true, Place::Outside | Place::BeforeItsGap) => Place::BeforeItsGap,
                _ => Place::Later,
            };
        }
        place
    }

    pub(crate) fn has_gaps(&self) -> bool {
        self.plan.nodes.iter().any(|node| node.negated)
    }

    /// For each of the step's leaves that accepts the event, the ids that it gives the step's captures.
    fn hits(&self, step: &Step, event: &dyn AnyEvent) -> Vec<Vec<u32>> {
        let hit = |&leaf: &usize| {
            let mut bindings = Bindings::default();
            let probe = &mut Probe { bindings: Some(&mut bindings), explanation: None };
            let is_hit = self.leaves[leaf](event, probe);
            let id_of = |&slot: &usize| step.interned_id(&bindings, slot, &*self.captures[slot]);
            is_hit.then(|| step.captures.iter().map(id_of).collect())
        };
        step.leaves.iter().filter_map(hit).collect()
    }

    /// Whether the node can take an event with these ids, as far as the values so far can tell.
    fn fits(&self, node: usize, ids: &[u32]) -> bool {
        let (step, own) = (self.plan.nodes[node].step, self.plan.captures(node));
        let id_of = |variable| {
            own.iter()
                .position(|it| *it == variable)
                .filter(|&at| ids[at] != ANY)
                .map_or(self.values[variable], |at| ids[at])
        };
        let reads = self.plan.reads(node).iter().map(|&variable| id_of(variable));
        own.iter().zip(ids).all(|(&variable, id)| agree(self.values[variable], *id))
            && step.guard.is_none_or(|guard| {
                reads.clone().any(|id| id == UNBOUND) || {
                    step.reads
                        .iter()
                        .zip(reads)
                        .for_each(|(&slot, id)| self.captures[slot].select(id));
                    self.guards[guard]()
                }
            })
    }

    /// Moves on, since the event of `turn` has been delivered.
    pub(crate) fn take(&mut self, Turn { lane, ids }: Turn) {
        for (&variable, id) in
            self.plan.captures(self.cursors[lane]).iter().zip(ids).filter(|(_, id)| *id != ANY)
        {
            self.values[variable] = id;
        }
        self.cursors[lane] += 1;
        if self.due().next().is_none() {
            self.stage += 1;
        }
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.cursors.iter().zip(&self.plan.lanes).any(|(&cursor, lane)| cursor > lane.start)
    }

    /// Names the steps that are due, with the values that their captures must have. `None` at the end.
    pub(crate) fn describe_due(&self) -> Option<String> {
        let describe = |(_, node): (usize, usize)| {
            let (step, round) = (self.plan.nodes[node].step, self.plan.nodes[node].round);
            let round = if round > 0 { format!(" in round {round}") } else { String::new() };
            let mut words = format!("step {}{round}, `{}`", step.number, step.source);
            let mut used: Vec<_> = step.captures.iter().zip(self.plan.captures(node)).collect();
            used.extend(
                step.reads
                    .iter()
                    .zip(self.plan.reads(node))
                    .filter(|it| !step.captures.contains(it.0)),
            );
            for (&slot, &variable) in
                used.into_iter().filter(|(_, it)| self.values[**it] != UNBOUND)
            {
                let capture = &self.captures[slot];
                words +=
                    &format!(" with {} = {}", capture.name(), capture.show(self.values[variable]));
            }
            words
        };
        Some(self.due().map(describe).collect::<Vec<_>>().join(" or "))
            .filter(|words| !words.is_empty())
    }
}
