//! Atomic updates of any number.

use super::bits::unsigned;
use super::{extreme, number};
use crate::ir::{self, Array, AtomicOp, Feature, Type, Value, Variable};

#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    Add,
    Min,
    Max,
    MinIgnoringNan,
    MaxIgnoringNan,
}

/// Gives the old value.
pub fn update(update: Update, address: Value, value: Value) -> Value {
    let (op, combine): (_, fn(Value, Value) -> Value) = match update {
        Update::Add => (AtomicOp::Add, |old, value| old + value),
        Update::Min => (AtomicOp::Min, extreme::minimum),
        Update::Max => (AtomicOp::Max, extreme::maximum),
        Update::MinIgnoringNan => (AtomicOp::Min, number::min),
        Update::MaxIgnoringNan => (AtomicOp::Max, number::max),
    };
    let native = || ir::atomic(op, address, value);
    let exchanged = || by_exchange(address, value, combine);
    match update {
        _ if !value.ty().is_float() => native(),
        Update::Add => ir::choose_by(Feature::AtomicAdd(value.ty()), native, exchanged),
        _ => exchanged(),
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

/// Integers in a workgroup's shared memory that can be added to. Not every device has 64-bit
/// atomics there, so they are kept as 32-bit words, lowest first.
#[derive(Debug, Clone, Copy)]
pub struct SharedSums {
    ty: Type,
    low: Array,
    high: Option<Array>,
}

impl SharedSums {
    pub fn new(ty: Type, len: u32) -> Self {
        let words = || Array::shared(Type::U32, len);
        Self { ty, low: words(), high: (ty.size() == 8).then(words) }
    }

    pub fn clear(self, at: Value) {
        self.high.into_iter().chain([self.low]).for_each(|words| words.set(at, 0));
    }

    pub fn add(self, at: Value, value: Value) {
        let low = value.convert(Type::U32);
        let old = self.low.fetch_add(at, low);
        if let Some(words) = self.high {
            let high = (value >> 32).convert(Type::U32) + (old + low).lt(old).convert(Type::U32);
            ir::if_then(high.differs(0), || {
                words.fetch_add(at, high);
            });
        }
    }

    pub fn get(self, at: Value) -> Value {
        let word = |words: Array| words.get(at).convert(self.ty);
        self.high.map_or(word(self.low), |high| word(high) << 32 | word(self.low))
    }
}
