//! The counted loop that runs over a [`Sequence`], for a `for` and for a method such as `sum`.

use super::iterator::Iterable;
use super::repr::Repr;
use super::sequence::{Sequence, Turn};
use super::val::Val;
use crate::ir::{self, Block, JumpScope, Statement, Value, Variable};
use crate::tuning::{
    MAX_COPIED_STATEMENTS, MAX_FLATTENED_ITERATIONS, MAX_FLATTENED_STATEMENTS,
    MAX_UNCHECKED_ITERATIONS, VALUES_PER_INSTRUCTION,
};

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
        let whole_loop = JumpScope::open();
        ir::open_block();
        let position = match iterations.known().map(i64::try_from) {
            // Knowing that it is small keeps the index arithmetic in the body to 32 bits.
            Some(Ok(count @ 1..)) => done.get().bounded(0..=count - 1),
            _ => done.get(),
        };
        done.set(position + 1);
        let turn = Turn { whole_loop, iteration: JumpScope::open() };
        let item = sequence.item(position, &turn);
        (
            Self {
                counter: Counter { iterations, done, is_resumed: sequence.used.is_some() },
                turn,
            },
            item,
        )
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
    /// Whether `done` may start above zero.
    is_resumed: bool,
}

impl Counter {
    fn repeat(self, body: Block) {
        if let Some(count) = self.copies_in_place_of_a_loop(&body) {
            // A shader makes several copies of a kernel that has no loops, which a long one is too
            // slow to compile for.
            if count * ir::size(&body) > MAX_COPIED_STATEMENTS {
                ir::note_user_loop();
            }
            return std::iter::repeat_n(body, count).for_each(ir::append);
        }
        ir::note_user_loop();
        let is_short = self.iterations.known().is_some_and(|it| it <= MAX_UNCHECKED_ITERATIONS);
        ir::repeat(|| {
            let stops = if is_short { Value::bool(false) } else { ir::team::must_stop() };
            ir::break_if(self.done.get().ge(self.iterations));
            ir::break_if(stops);
            ir::append(body);
        });
    }

    /// The number of iterations, if it is a small constant and all of them run. Each copy of the body
    /// then has a constant position, so the driver can keep the arrays that it indexes in registers.
    fn copies_in_place_of_a_loop(&self, body: &Block) -> Option<usize> {
        let count = usize::try_from(self.iterations.known()?).ok()?;
        let jumps_or_loops =
            |it: &Statement| matches!(it, Statement::Leave(_) | Statement::Loop(_));
        let is_small =
            count <= MAX_FLATTENED_ITERATIONS && count * weight(body) <= MAX_FLATTENED_STATEMENTS;
        let is_small = is_small || ir::team::can_unroll(count, body);
        (is_small && !self.is_resumed && !ir::any(body, &jumps_or_loops)).then_some(count)
    }
}

/// The statements of a block, with its float functions weighed by the time that they take to compile.
fn weight(block: &Block) -> usize {
    let mut weight = 0;
    ir::visit(block, &mut |statement| {
        weight += match statement {
            Statement::Define(value, operation) => {
                1 + VALUES_PER_INSTRUCTION * operation.extra_values(value.ty)
            }
            _ => 1,
        }
    });
    weight
}
