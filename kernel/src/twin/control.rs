//! Branches, loops and jumps. A twin itself never branches on a `Val`: it runs every branch and
//! loop body once, and these types record which block each statement belongs to.

use std::cell::OnceCell;

use super::val::{Val, dummy};
use crate::data::Data;
use crate::ir::{self, Block, JumpScope, Value, Variable};
use crate::tuning::MAX_ELSE_IF_CHAIN;

/// An `if` with its `else if`s, or a `match`. The twin calls `when`, `set_result` and `otherwise`
/// for each arm, and then `close`.
pub struct Branch<T> {
    result: Val<T>,
    /// The condition of each arm in the current chain, and its block once that is complete.
    open: Vec<(Value, Option<Block>)>,
}

impl<T> Branch<T> {
    pub fn open() -> Self
    where
        T: Data,
    {
        Self { result: Val::unset(), open: Vec::new() }
    }

    pub fn when(&mut self, condition: Val<bool>) {
        self.open.push((condition.value(), None));
        ir::open_block();
    }

    pub fn set_result(&self, value: Val<T>) {
        self.result.0.assign(&value.0);
    }

    pub fn otherwise(&mut self) {
        self.open.last_mut().expect("`when` came first").1 = Some(ir::close_block());
        ir::open_block();
        if self.open.len() == MAX_ELSE_IF_CHAIN {
            let none_was_taken = Variable::new(Value::bool(true));
            self.close_chain(|| none_was_taken.set(Value::bool(false)));
            self.when(Val::scalar(none_was_taken.get()));
        }
    }

    pub fn close(mut self) -> Val<T> {
        self.close_chain(|| ());
        Val::get(&self.result)
    }

    /// Appends the open arms as nested branches. What `ahead` records is placed before them.
    fn close_chain(&mut self, ahead: impl Fn()) {
        while let Some((condition, then)) = self.open.pop() {
            let last = ir::close_block();
            if self.open.is_empty() {
                ahead();
            }
            match then {
                Some(then) => ir::append_if(condition, then, last),
                None => ir::append_if(condition, last, Block::new()),
            }
        }
    }
}

/// `if condition { then() } else { otherwise() }`.
pub(super) fn choose<T: Data>(
    condition: Value,
    then: impl FnOnce() -> Val<T>,
    otherwise: impl FnOnce() -> Val<T>,
) -> Val<T> {
    let mut branch = Branch::open();
    branch.when(Val::scalar(condition));
    branch.set_result(then());
    branch.otherwise();
    branch.set_result(otherwise());
    branch.close()
}

/// The `else` block of a `let`.
pub fn unless(matches: Val<bool>, diverge: impl FnOnce() -> Val<()>) {
    ir::if_then(!matches.value(), || drop(diverge()));
}

/// A chain of `&&` with a `let` in it. The twin evaluates each operand and passes it to `and`. It
/// cannot use a closure for that, since later code needs the variables that the operands bind.
pub struct Conjunction {
    /// Whether all the operands so far hold.
    holds: Variable,
    /// What `holds` was before the operand that is being traced.
    is_reached: Value,
}

impl Conjunction {
    pub fn open() -> Self {
        let holds = Variable::new(Value::bool(true));
        ir::open_block();
        Self { holds, is_reached: Value::bool(true) }
    }

    pub fn and(&mut self, operand: Val<bool>) {
        self.holds.set(operand.value());
        ir::append_if(self.is_reached, ir::close_block(), Block::new());
        self.is_reached = self.holds.get();
        ir::open_block();
    }

    pub fn close(self) -> Val<bool> {
        ir::append(ir::close_block());
        Val::scalar(self.is_reached)
    }
}

/// Runs a `match` guard once for each alternative of its pattern that matches, until it holds, as
/// Rust does. `ways` is how many match, and `most` how many there are.
pub fn guard_per_alternative(
    ways: Val<u32>,
    most: u32,
    guard: impl Fn() -> Val<bool>,
) -> Val<bool> {
    let holds = Variable::new(Value::bool(false));
    for tried in (0..most).take_while(|_| !ir::is_rejected()) {
        ir::if_then(!holds.get() & ways.value().gt(tried), || holds.set(guard().value()));
    }
    Val::scalar(holds.get())
}

/// A block that a `return`, `break` or `continue` leaves, with the value that it then has.
pub struct JumpTarget<T> {
    scope: JumpScope,
    /// Storage for the value. The first jump creates it, so that the value of a block without jumps
    /// can stay a constant.
    result: OnceCell<Val<T>>,
}

impl<T: Data> JumpTarget<T> {
    pub fn open() -> Self {
        Self { scope: JumpScope::open(), result: OnceCell::new() }
    }

    pub fn leave(&self, value: Val<T>) {
        Val::set(self.result.get_or_init(Val::unset), value);
        self.scope.leave();
    }

    pub fn close(self, last: Val<T>) -> Val<T> {
        let Some(result) = self.result.get() else {
            self.scope.close();
            return last;
        };
        Val::set(result, last);
        self.scope.close();
        result.read()
    }
}

/// A `loop` or a `while`.
pub struct Loop(());

impl Loop {
    pub fn open() -> Self {
        ir::note_user_loop();
        ir::open_block();
        Self(())
    }

    pub fn run_while(&self, condition: Val<bool>) {
        ir::break_if(!condition.value());
    }

    pub fn close(self) {
        let body = ir::close_block();
        ir::repeat(|| {
            ir::break_if(ir::team::must_stop());
            ir::append(body);
        });
    }
}

/// Orders the two sides of an assignment such as `a[f()] += g()`. The twin traces the right side
/// and then the left, each into its own block, and `close` appends them in the order in which Rust
/// evaluates them.
pub struct CompoundAssignment(Block);

impl CompoundAssignment {
    pub fn open() {
        ir::open_block();
    }

    pub fn after_right() -> Self {
        let right = ir::close_block();
        ir::open_block();
        Self(right)
    }

    pub fn close(self, is_left_first: impl FnOnce() -> bool) {
        let (left, right) = (ir::close_block(), self.0);
        let in_order = if is_left_first() { [left, right] } else { [right, left] };
        in_order.into_iter().for_each(ir::append);
    }
}

pub fn assert(condition: Val<bool>, message: &str) {
    ir::require(condition.value(), message);
}

pub fn panic<T: Data>(message: &str) -> Val<T> {
    ir::require(Value::bool(false), message);
    dummy()
}
