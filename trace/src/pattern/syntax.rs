//! The constant part of a pattern. Numbers are indices into the lists of a `Compiled`.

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
