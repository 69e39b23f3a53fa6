//! Branches and loops.

use std::mem;

use super::builder::{push, with_builder};
use super::fault::{flush_checks, has_faulted, require};
use super::{Block, Feature, Operand, Statement, Type, Value, Variable};

/// Sends the statements that follow to a new block, until [`close_block`].
pub fn open_block() {
    flush_checks();
    with_builder(|builder| builder.outer.push(mem::take(&mut builder.shader.body)));
}

/// Ends the innermost open block and returns it, without adding it to the shader.
pub fn close_block() -> Block {
    flush_checks();
    with_builder(|builder| {
        let outer = builder.outer.pop().expect("a block is open");
        mem::replace(&mut builder.shader.body, outer)
    })
}

pub(crate) fn block(body: impl FnOnce()) -> Block {
    open_block();
    body();
    close_block()
}

/// Adds the statements of `block` to the current block.
pub fn append(block: Block) {
    with_builder(|builder| builder.shader.body.extend(block));
}

/// Adds a branch, or only the side that is taken if the condition is a constant.
#[track_caller]
pub(crate) fn append_if(condition: Value, then: Block, otherwise: Block) {
    match condition.typed(Type::Bool).known() {
        Some(0) => append(otherwise),
        Some(_) => append(then),
        None => push(Statement::If { condition, then, otherwise }),
    }
}

/// Records `then` as code that runs only if `condition` holds.
#[track_caller]
pub fn if_then(condition: Value, then: impl FnOnce()) {
    append_if(condition, block(then), Block::new());
}

/// A branch whose second side gets what tracing the first has returned.
#[track_caller]
pub(super) fn if_then_else<T>(
    condition: Value,
    then: impl FnOnce() -> T,
    otherwise: impl FnOnce(T),
) {
    open_block();
    let result = then();
    append_if(condition, close_block(), block(|| otherwise(result)));
}

/// A branch of which only the side that is taken is traced, if the condition is a constant.
#[track_caller]
pub(super) fn either(condition: Value, then: impl FnOnce(), otherwise: impl FnOnce()) {
    match condition.known() {
        Some(0) => otherwise(),
        Some(_) => then(),
        None => append_if(condition, block(then), block(otherwise)),
    }
}

/// A branch with a result.
#[track_caller]
pub(crate) fn if_else(
    condition: Value,
    then: impl FnOnce() -> Value,
    otherwise: impl FnOnce() -> Value,
) -> Value {
    let (result, then, otherwise) = record_both(then, otherwise);
    append_if(condition, then, otherwise);
    result.get()
}

/// `usual` if `is_usual` holds, and otherwise what a branch computes with `rare`. The usual code is
/// ahead of the branch, where a driver can interleave it with other code.
pub fn unless_rare<const N: usize>(
    is_usual: Value,
    usual: [Value; N],
    rare: impl FnOnce() -> [Value; N],
) -> [Value; N] {
    let results = usual.map(Variable::new);
    if_then(!is_usual, || results.iter().zip(rare()).for_each(|(result, value)| result.set(value)));
    results.map(Variable::get)
}

/// Like [`if_else`], but the side is chosen when the shader is compiled for a device.
pub(crate) fn if_supported(
    feature: Feature,
    then: impl FnOnce() -> Value,
    otherwise: impl FnOnce() -> Value,
) -> Value {
    let (result, then, otherwise) = record_both(then, otherwise);
    push(Statement::IfSupported { feature, then, otherwise });
    result.get()
}

/// Records two blocks that each assign their result to the same variable.
fn record_both(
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
pub(super) fn break_loop() {
    push(Statement::Break);
}

/// Leaves the innermost loop if `condition` holds.
#[track_caller]
pub fn break_if(condition: Value) {
    if_then(condition, break_loop);
}

/// Runs `body` for `start`, `start + step` and so on, while that is below `end`. The counter must
/// not wrap.
#[track_caller]
pub fn for_range(start: Value, end: impl Operand, step: impl Operand, body: impl FnOnce(Value)) {
    count_up(Variable::new(start), start.like(end), start.like(step), body);
}

/// Runs `body` for each `U32` below `count`, and returns the loop's counter, by which the
/// [optimiser](crate::passes::Surroundings) finds it.
pub fn for_indices(count: u32, body: impl FnOnce(Value)) -> Variable {
    let counter = Variable::new(Value::u32(0));
    count_up(counter, Value::u32(count), Value::u32(1), body);
    counter
}

fn count_up(counter: Variable, end: Value, step: Value, body: impl FnOnce(Value)) {
    repeat(|| {
        let index = counter.get();
        break_if(index.ge(end));
        body(index);
        counter.set(index + step);
    });
}

/// Promises the [optimiser](crate::passes) that `condition` holds here. Checks that follow from it go.
pub fn assume(condition: Value) {
    if condition.known().is_none() {
        push(Statement::Assume(condition));
    }
}

pub(crate) fn unless_faulted(action: impl FnOnce()) {
    if_then(!has_faulted(), action);
}

/// Records a fault if the driver has ended a loop early.
///
/// Lavapipe allows all the loops of an invocation 65,535 iterations in total, and after that runs
/// each loop only once. This detects it with a loop that should run twice.
pub fn check_loop_budget() {
    // The number 2, in a form that keeps the driver from unrolling the loop.
    let two = Value::u32(2).opaque();
    let iterations = Variable::new(Value::u32(0));
    for_range(Value::u32(0), two, 1, |iteration| {
        iterations.set(iterations.get() * 3 + iteration + 1)
    });
    require(
        iterations.get().equals(5),
        "its loops took more than the 65,535 turns that this driver allows a group of neighbouring threads",
    );
}
