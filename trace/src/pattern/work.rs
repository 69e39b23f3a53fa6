//! The work budget of one assertion, and what it was spent on.

use super::syntax::Definition;
use crate::tuning::{BASE_BUDGET, MOVES_PER_TEST};

/// The work budget has run out.
pub(super) struct OutOfBudget;

pub(super) struct Work {
    /// The moves made so far.
    pub spent: u64,
    pub budget: u64,
    /// For each written step, how many events were tried for it.
    pub tries: Vec<u64>,
    /// How often a guard has rejected an event.
    pub rejections: u64,
    /// The moves that went into comparing captured values, and the last capture whose values those were.
    pub on_values: (u64, usize),
}

impl Work {
    pub fn new(definition: &Definition<'_>, events: usize, leaves: usize) -> Self {
        let tests = events as u64 * (leaves as u64 + 1);
        let budget = definition.budget.unwrap_or(BASE_BUDGET + MOVES_PER_TEST * tests);
        Self {
            spent: 0,
            budget,
            tries: vec![0; definition.syntax.steps + 1],
            rejections: 0,
            on_values: (0, 0),
        }
    }

    #[inline]
    pub fn spend(&mut self, moves: u64) -> Result<(), OutOfBudget> {
        self.spent += moves;
        if self.spent > self.budget { Err(OutOfBudget) } else { Ok(()) }
    }

    pub fn spend_on_values(&mut self, capture: usize, moves: u64) -> Result<(), OutOfBudget> {
        if moves > 0 {
            self.on_values = (self.on_values.0 + moves, capture);
        }
        self.spend(moves)
    }
}
