//! The constant part of a pattern. Numbers are indices into the lists of a `Compiled`.

use std::rc::Rc;

use crate::matchers::Variable;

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
        /// Which count is its `n`.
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
    /// How it is written.
    pub source: &'static str,
    /// One leaf for each alternative.
    pub leaves: &'static [usize],
    /// The captures that every alternative binds or compares.
    pub captures: &'static [usize],
    /// Its `if`.
    pub guard: Option<usize>,
    /// The captures that the guard reads.
    pub reads: &'static [usize],
}

/// What a pattern holds apart from its leaves.
pub(super) struct Parts<'p> {
    pub syntax: &'static Syntax,
    pub guards: Vec<Box<dyn Fn() -> bool + 'p>>,
    pub counts: Vec<usize>,
    pub variables: Vec<Rc<dyn Variable + 'p>>,
    pub budget: Option<u64>,
}

impl Parts<'_> {
    /// `id_of` is given an index into `step.reads`.
    #[inline]
    pub fn guard_holds(&self, step: &Step, id_of: impl Fn(usize) -> u32) -> bool {
        let Some(guard) = step.guard else { return true };
        for (read, &capture) in step.reads.iter().enumerate() {
            self.variables[capture].select(id_of(read));
        }
        self.guards[guard]()
    }
}
