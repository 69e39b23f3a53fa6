//! Atomic updates of integers and floats in device memory.

use super::bits::unsigned;
use super::integer::wrapping;
use super::number;
use crate::ir::{self, AtomicOp, Binary, Feature, Type, Value, Variable};

#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    Swap,
    Add,
    Sub,
    Min,
    Max,
    MinIgnoringNan,
    MaxIgnoringNan,
    And,
    Or,
    Xor,
}

/// Reads the number at `address`.
pub fn load(ty: Type, address: Value) -> Value {
    ir::atomic_load(ty.unsigned(), address).bitcast(ty)
}

/// Updates the number at `address` with `value`, and returns the old number.
pub fn update(how: Update, address: Value, value: Value) -> Value {
    let ty = value.ty();
    let native = |op| ir::atomic(op, address, value);
    let exchanged = |combine| compare_exchange_loop(address, value, combine);
    match (how, ty.is_float()) {
        (Update::Swap, _) => ir::atomic(AtomicOp::Swap, address, unsigned(value)).bitcast(ty),
        (Update::Add, false) => native(AtomicOp::Add),
        (Update::Add, true) => ir::if_supported(
            Feature::AtomicAdd(ty),
            || native(AtomicOp::Add),
            || exchanged(|old, value| old + value),
        ),
        (Update::Sub, false) => update(Update::Add, address, wrapping(Binary::Sub, value.like(0), value)),
        (Update::Sub, true) => update(Update::Add, address, -value),
        (Update::Min | Update::MinIgnoringNan, false) => native(AtomicOp::Min),
        (Update::Max | Update::MaxIgnoringNan, false) => native(AtomicOp::Max),
        (Update::Min, true) => exchanged(number::minimum),
        (Update::Max, true) => exchanged(number::maximum),
        (Update::MinIgnoringNan, true) => exchanged(number::min),
        (Update::MaxIgnoringNan, true) => exchanged(number::max),
        (Update::And, _) => native(AtomicOp::And),
        (Update::Or, _) => native(AtomicOp::Or),
        (Update::Xor, _) => native(AtomicOp::Xor),
    }
}

/// The update for a device that has no instruction for it.
fn compare_exchange_loop(
    address: Value,
    value: Value,
    combine: fn(Value, Value) -> Value,
) -> Value {
    let ty = value.ty();
    let seen = Variable::new(ir::atomic_load(ty.unsigned(), address));
    ir::note_user_loop();
    ir::repeat(|| {
        let old = seen.get();
        let new = unsigned(combine(old.bitcast(ty), value));
        ir::break_if(new.equals(old));
        seen.set(ir::compare_exchange(address, old, new));
        ir::break_if(seen.get().equals(old));
    });
    seen.get().bitcast(ty)
}
