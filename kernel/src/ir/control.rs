//! Branches, loops and early exits.

use std::mem;

use super::builder::{push, with};
use super::fault::record_checks;
use super::{Block, Feature, Operand, Statement, Type, Value, Variable};

/// Sends the statements that follow to a new block, until [`close_block`].
pub fn open_block() {
    record_checks();
    with(|builder| builder.outer.push(mem::take(&mut builder.shader.body)));
}

pub fn close_block() -> Block {
    record_checks();
    with(|builder| {
        let outer = builder.outer.pop().expect("a block is open");
        mem::replace(&mut builder.shader.body, outer)
    })
}

fn block(body: impl FnOnce()) -> Block {
    open_block();
    body();
    close_block()
}

pub fn append(block: Block) {
    with(|builder| builder.shader.body.extend(block));
}

#[track_caller]
pub fn append_if(condition: Value, then: Block, otherwise: Block) {
    match condition.typed(Type::Bool).known() {
        Some(0) => append(otherwise),
        Some(_) => append(then),
        None => push(Statement::If { condition, then, otherwise }),
    }
}

#[track_caller]
pub fn if_then(condition: Value, then: impl FnOnce()) {
    append_if(condition, block(then), Block::new());
}

/// A branch with a result.
#[track_caller]
pub fn choose(
    condition: Value,
    then: impl FnOnce() -> Value,
    otherwise: impl FnOnce() -> Value,
) -> Value {
    let (result, then, otherwise) = alternatives(then, otherwise);
    append_if(condition, then, otherwise);
    result.get()
}

/// A choice that is made when the shader is lowered for a device.
pub fn choose_by(
    feature: Feature,
    then: impl FnOnce() -> Value,
    otherwise: impl FnOnce() -> Value,
) -> Value {
    let (result, then, otherwise) = alternatives(then, otherwise);
    push(Statement::IfSupported { feature, then, otherwise });
    result.get()
}

fn alternatives(
    first: impl FnOnce() -> Value,
    second: impl FnOnce() -> Value,
) -> (Variable, Block, Block) {
    open_block();
    let result = Variable::new(first());
    (result, close_block(), block(|| result.set(second())))
}

/// Runs `body` until it breaks.
pub fn repeat(body: impl FnOnce()) {
    push(Statement::Loop(block(body)));
}

/// Leaves the innermost loop.
fn break_loop() {
    push(Statement::Break);
}

#[track_caller]
pub fn break_if(condition: Value) {
    if_then(condition, break_loop);
}

/// Runs `body` for `start`, `start + step` and so on, below `end`. The sum must not wrap.
#[track_caller]
pub fn for_range(start: Value, end: impl Operand, step: impl Operand, body: impl FnOnce(Value)) {
    let (end, step) = (start.like(end), start.like(step));
    let counter = Variable::new(start);
    repeat(|| {
        let index = counter.get();
        break_if(index.ge(end));
        body(index);
        counter.set(index + step);
    });
}

/// A stretch of code that can be left from any depth: what `return`, `break` and `continue` need.
pub struct Scope(u32);

impl Scope {
    pub fn open() -> Self {
        open_block();
        with(|builder| {
            builder.scopes += 1;
            Self(builder.scopes)
        })
    }

    pub fn leave(&self) {
        record_checks();
        push(Statement::Leave(self.0));
    }

    /// SPIR-V can only break out of one loop, so each jump becomes a flag that skips the rest.
    pub fn close(self) {
        let body = close_block();
        if any(&body, &|statement| self.is_left_by(statement)) {
            let left = Variable::new(Value::bool(false));
            self.append_with_flag(body, left, false);
        } else {
            append(body);
        }
    }

    fn is_left_by(&self, statement: &Statement) -> bool {
        matches!(statement, Statement::Leave(scope) if *scope == self.0)
    }

    /// In a loop a jump breaks. Elsewhere each stretch after one is guarded, side by side so that
    /// many jumps do not nest deeply.
    fn append_with_flag(&self, body: Block, left: Variable, in_loop: bool) {
        let rewrite = |body, in_loop| block(|| self.append_with_flag(body, left, in_loop));
        let (mut rest, mut is_guarded) = (body.into_iter(), false);
        while rest.len() > 0 {
            let is_reached = if is_guarded { !left.get() } else { Value::bool(true) };
            let may_leave = |statement: &Statement| {
                any(std::slice::from_ref(statement), &|inner| self.is_left_by(inner))
            };
            let plain = rest.as_slice().iter().take_while(|it| !may_leave(it)).count();
            if_then(is_reached, || {
                append(rest.by_ref().take(plain).collect());
                match rest.next() {
                    None => {}
                    Some(Statement::If { condition, then, otherwise }) => {
                        append_if(condition, rewrite(then, in_loop), rewrite(otherwise, in_loop));
                    }
                    Some(Statement::Loop(body)) => {
                        push(Statement::Loop(rewrite(body, true)));
                        if in_loop {
                            break_if(left.get());
                        }
                    }
                    Some(_) => {
                        left.set(Value::bool(true));
                        if in_loop {
                            break_loop();
                        }
                        rest = Block::new().into_iter();
                    }
                }
            });
            is_guarded = !in_loop;
        }
    }
}

/// How deep branches and loops nest.
pub(super) fn depth(block: &[Statement]) -> usize {
    let inner = |statement: &Statement| match statement {
        Statement::If { then, otherwise, .. } => 1 + depth(then).max(depth(otherwise)),
        Statement::IfSupported { then, otherwise, .. } => depth(then).max(depth(otherwise)),
        Statement::Loop(body) => 1 + depth(body),
        _ => 0,
    };
    block.iter().map(inner).max().unwrap_or(0)
}

/// Whether `test` holds for a statement at any depth.
pub fn any(block: &[Statement], test: &dyn Fn(&Statement) -> bool) -> bool {
    block.iter().any(|statement| {
        test(statement)
            || match statement {
                Statement::If { then, otherwise, .. }
                | Statement::IfSupported { then, otherwise, .. } => {
                    any(then, test) || any(otherwise, test)
                }
                Statement::Loop(body) => any(body, test),
                _ => false,
            }
    })
}
