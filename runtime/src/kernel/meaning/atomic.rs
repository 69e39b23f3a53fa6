//! Atomic updates of any number.

use super::bits::unsigned;
use super::number;
use crate::kernel::ir::{self, AtomicOp, Feature, Value, Variable};

/// Gives the old value.
pub fn update(op: AtomicOp, address: Value, value: Value) -> Value {
    let native = || ir::atomic(op, address, value);
    match op {
        _ if !value.ty().is_float() => native(),
        AtomicOp::Min => by_exchange(address, value, number::min),
        AtomicOp::Max => by_exchange(address, value, number::max),
        _ => {
            let exchanged = || by_exchange(address, value, |old, value| old + value);
            ir::choose_by(Feature::AtomicAdd(value.ty()), native, exchanged)
        }
    }
}

fn by_exchange(address: Value, value: Value, combine: fn(Value, Value) -> Value) -> Value {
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
