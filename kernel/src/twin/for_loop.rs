//! The counted loop that runs over a [`Sequence`], for a `for` and for a method such as `sum`.

use super::iterator::Iterable;
use super::repr::Repr;
use super::sequence::Sequence;
use super::val::Val;
use crate::ir::{self, Block, JumpScope, Statement, Value, Variable};
use crate::tuning::{MAX_UNCHECKED_ITERATIONS, MAX_UNROLLED_BODY, UNROLL_FACTOR};

/// The jumps out of one iteration.
pub(super) struct Turn {
    whole_loop: JumpScope,
    iteration: JumpScope,
}

impl Turn {
    pub fn skip_if(&self, condition: Value) {
        ir::if_then(condition, || self.iteration.leave());
    }

    pub fn stop_if(&self, condition: Value) {
        ir::if_then(condition, || self.whole_loop.leave());
    }
}

/// A `for` loop.
pub struct ForLoop {
    counter: Counter,
    pub(super) turn: Turn,
}

impl ForLoop {
    /// Starts the loop's body, and returns the item of the current iteration.
    pub fn open<I: Iterable>(items: Val<I>) -> (Self, Val<I::Item>) {
        let (this, item) = Self::over(I::iterator(items).0.sequence());
        (this, item.typed())
    }

    pub(super) fn over(sequence: &Sequence) -> (Self, Repr) {
        let iterations = sequence.len();
        let done = sequence.used.unwrap_or_else(|| Variable::new(iterations.like(0)));
        ir::note_user_loop();
        let whole_loop = JumpScope::open();
        ir::open_block();
        let position = done.get();
        done.set(position + 1);
        let turn = Turn { whole_loop, iteration: JumpScope::open() };
        let item = sequence.item(position, &turn);
        (Self { counter: Counter { iterations, done }, turn }, item)
    }

    pub fn close(self) {
        self.turn.iteration.close();
        self.counter.repeat(ir::close_block());
        self.turn.whole_loop.close();
    }
}

struct Counter {
    iterations: Value,
    done: Variable,
}

impl Counter {
    fn repeat(&self, body: Block) {
        if self.iterations.known().is_some_and(|iterations| iterations <= MAX_UNCHECKED_ITERATIONS)
        {
            return self.run(body, 1, || Value::bool(false));
        }
        if gains_from_unrolling(&body) {
            self.run(body.clone(), UNROLL_FACTOR, ir::has_faulted);
        }
        self.run(body, 1, ir::has_faulted);
    }

    fn run(&self, body: Block, copies: usize, stop: fn() -> Value) {
        ir::repeat(|| {
            let done = self.done.get();
            let too_few = if copies == 1 {
                done.ge(self.iterations)
            } else {
                (self.iterations - done).lt(copies)
            };
            ir::break_if(too_few | stop());
            std::iter::repeat_n(body, copies).for_each(ir::append);
        });
    }
}

/// Whether `body` is short, has no branches and loads from memory. A driver will not unroll a loop
/// that a fault can end, so such loops are unrolled here.
fn gains_from_unrolling(body: &Block) -> bool {
    let loads = |statement: &Statement| matches!(statement, Statement::Load { .. });
    let is_straight = |statement: &Statement| {
        loads(statement) || matches!(statement, Statement::Define(..) | Statement::Set(..))
    };
    body.len() <= MAX_UNROLLED_BODY && body.iter().any(loads) && body.iter().all(is_straight)
}
