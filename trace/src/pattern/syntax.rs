//! The description of a pattern that a macro generates.
//!
//! `Syntax` is the constant part. It refers to leaves, guards, counts and captures by their indices
//! in the lists that `Compiled::new` is given.

use std::sync::Arc;

use wakeline_core::internal::Bindings;

use crate::matchers::AnyCapture;

/// A whole pattern.
pub struct Syntax {
    /// The left side of a `=>`.
    pub trigger: Option<Step>,
    /// The sequence.
    pub items: &'static [Item],
    /// How many steps are written, the trigger included.
    pub steps: usize,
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
    /// The captures that every alternative binds or compares.
    pub captures: &'static [usize],
    /// The index of the step's `if` among the guards.
    pub guard: Option<usize>,
    /// The captures that the guard reads.
    pub reads: &'static [usize],
}

impl Step {
    /// The id that one of this step's leaves has just given the capture in `slot`.
    #[inline]
    pub(super) fn bound_id(
        &self,
        bindings: &Bindings,
        slot: usize,
        capture: &dyn AnyCapture,
    ) -> u32 {
        bindings.get(slot).unwrap_or_else(|| {
            panic!("`{}` is given `?{}` but matches no field with it", self.source, capture.name())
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
        capture.assign_ids(&mut id, 1);
        id[0]
    }
}

/// All of a pattern that does not depend on the type of the events, which is all but its leaves.
pub(crate) struct Definition<'p> {
    pub syntax: &'static Syntax,
    pub guards: Vec<Box<dyn Fn() -> bool + 'p>>,
    pub counts: Vec<usize>,
    pub captures: Vec<Arc<dyn AnyCapture + 'p>>,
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
        self.guards[guard]()
    }
}
