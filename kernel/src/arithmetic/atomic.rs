//! Atomic updates of integers and floats in device memory.

use super::bits::unsigned;
use super::number;
use crate::ir::{self, AtomicOp, Feature, Value, Variable};

#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    Add,
    Min,
    Max,
    MinIgnoringNan,
    MaxIgnoringNan,
}

/// Updates the number at `address` with `value`, and returns the old number.
pub fn update(update: Update, address: Value, value: Value) -> Value {
    let (op, combine): (_, fn(Value, Value) -> Value) = match update {
        Update::Add => (AtomicOp::Add, |old, value| old + value),
        Update::Min => (AtomicOp::Min, number::minimum),
        Update::Max => (AtomicOp::Max, number::maximum),
        Update::MinIgnoringNan => (AtomicOp::Min, number::min),
        Update::MaxIgnoringNan => (AtomicOp::Max, number::max),
    };
    let native = || ir::atomic(op, address, value);
    let exchanged = || compare_exchange_loop(address, value, combine);
    match update {
        _ if !value.ty().is_float() => native(),
        Update::Add => ir::if_supported(Feature::AtomicAdd(value.ty()), native, exchanged),
        _ => exchanged(),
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
