//! The description of a pattern that a macro generates.
//!
//! `Syntax` is the constant part. It refers to leaves, guards, counts and captures by their indices
//! in the lists that `Compiled::new` is given.

use std::sync::Arc;
use std::time::Duration;

use wakeline_core::internal::Bindings;

use super::table::ANY;
use crate::ambiguity::{self, Part};
use crate::matchers::{AnyCapture, OrderKeys};

/// A whole pattern.
pub struct Syntax {
    /// The left side of a `=>`.
    pub trigger: Option<Step>,
    /// Whether triggers may share the events of the sequence.
    pub is_shared: bool,
    /// The sequence.
    pub items: &'static [Item],
    /// How many steps are written, the trigger included.
    pub steps: usize,
}

/// What a step does in its pattern.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Trigger,
    Required,
    Forbidden,
}

impl Syntax {
    /// Each step once, as it is written.
    pub(super) fn written_steps(&'static self) -> Vec<(&'static Step, Role)> {
        fn add(items: &'static [Item], steps: &mut Vec<(&'static Step, Role)>) {
            items.iter().for_each(|item| match item {
                Item::Step(step) => steps.push((step, Role::Required)),
                Item::Not(step) => steps.push((step, Role::Forbidden)),
                Item::Repeat { body, .. } | Item::Within { body, .. } => add(body, steps),
                Item::AnyOrder(lanes) => lanes.iter().for_each(|lane| add(lane, steps)),
            });
        }
        let mut steps = Vec::from_iter(self.trigger.iter().map(|step| (step, Role::Trigger)));
        add(self.items, &mut steps);
        steps
    }
}

/// One entry of a sequence.
pub enum Item {
    /// An event that must occur.
    Step(Step),
    /// `!step`.
    Not(Step),
    /// `repeat(n, [..])`.
    Repeat {
        /// The index of `n` among the counts.
        count: usize,
        /// The captures that each round binds anew.
        fresh: &'static [usize],
        /// One round.
        body: &'static [Item],
    },
    /// `within(duration, [..])`.
    Within {
        /// The index of the duration among the durations.
        duration: usize,
        /// What must happen in that time.
        body: &'static [Item],
    },
    /// `any_order([..])`: sequences that may interleave. They hold only steps and repeats.
    AnyOrder(&'static [&'static [Item]]),
}

/// A test on one event.
pub struct Step {
    /// Its place among the written steps, from 1.
    pub number: usize,
    /// The step's source text, for reports.
    pub source: &'static str,
    /// One leaf for each alternative.
    pub leaves: &'static [usize],
    /// The captures that its alternatives bind or compare.
    pub captures: &'static [usize],
    /// Those of them that only some alternatives have. An earlier step has bound these.
    pub optional: &'static [usize],
    /// The index of the step's `if` among the guards.
    pub guard: Option<usize>,
    /// Whether the guard only compares captures, so that it cannot panic whatever their values are.
    pub is_guard_total: bool,
    /// The captures that the guard reads.
    pub reads: &'static [usize],
}

impl Step {
    /// The id that one of this step's leaves has just given the capture in `slot`, or `ANY` if it has none.
    #[inline]
    pub(super) fn bound_id(
        &self,
        bindings: &Bindings,
        slot: usize,
        capture: &dyn AnyCapture,
    ) -> u32 {
        bindings.get(slot).unwrap_or_else(|| {
            let (source, name) = (self.source, capture.name());
            assert!(
                self.optional.contains(&slot),
                "`{source}` is given `?{name}` but matches no field with it"
            );
            ANY
        })
    }

    /// The same, once the value has been looked up among the capture's earlier ones.
    pub(super) fn interned_id(
        &self,
        bindings: &Bindings,
        slot: usize,
        capture: &dyn AnyCapture,
    ) -> u32 {
        let mut id = [self.bound_id(bindings, slot, capture)];
        if id != [ANY] {
            capture.assign_ids(&mut id, 1);
        }
        id[0]
    }
}

/// A part of a guard that compares two captures, and must hold for the guard to hold.
pub struct Comparison<'p> {
    /// The index of the guard.
    pub guard: usize,
    /// The lesser and the greater capture, as indices into the step's `reads`.
    pub reads: [usize; 2],
    /// Whether they must not be equal.
    pub is_strict: bool,
    /// `None` if their values cannot be put in one order.
    pub keys: Option<OrderKeys<'p>>,
}

/// All of a pattern that does not depend on the type of the events, which is all but its leaves.
pub(crate) struct Definition<'p> {
    pub syntax: &'static Syntax,
    pub guards: Vec<Box<dyn Fn() -> bool + 'p>>,
    pub counts: Vec<usize>,
    pub captures: Vec<Arc<dyn AnyCapture + 'p>>,
    pub durations: Vec<Duration>,
    pub comparisons: Vec<Comparison<'p>>,
    pub budget: Option<u64>,
}

impl Definition<'_> {
    /// Whether the step has no guard, or its guard is true. `id_of` is given an index into
    /// `step.reads`, and returns the id of the value that this capture is to have.
    #[inline]
    pub fn guard_holds(&self, step: &Step, id_of: impl Fn(usize) -> u32) -> bool {
        let Some(guard) = step.guard else { return true };
        for (read, &capture) in step.reads.iter().enumerate() {
            self.captures[capture].select(id_of(read));
        }
        ambiguity::enter(Part::Guard(guard));
        self.guards[guard]()
    }
}
