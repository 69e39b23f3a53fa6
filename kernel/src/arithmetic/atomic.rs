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

impl Update {
    fn apply(self, old: Value, value: Value) -> Value {
        match self {
            Self::Swap => value,
            Self::Add => old + value,
            Self::Sub => old - value,
            Self::Min => number::minimum(old, value),
            Self::Max => number::maximum(old, value),
            Self::MinIgnoringNan => number::min(old, value),
            Self::MaxIgnoringNan => number::max(old, value),
            Self::And => old & value,
            Self::Or => old | value,
            Self::Xor => old ^ value,
        }
    }
}

/// Reads the number at `address`.
pub fn load(ty: Type, address: Value) -> Value {
    let word = Word::around(ty, address);
    word.number(word.load())
}

/// Updates the number at `address` with `value`, and returns the old number.
pub fn update(how: Update, address: Value, value: Value) -> Value {
    let ty = value.ty();
    let native = |op| ir::atomic(op, address, value);
    let exchanged = || Word::around(ty, address).update(|old| how.apply(old, value));
    match how {
        _ if ty.is_subword() => exchanged(),
        Update::Swap => ir::atomic(AtomicOp::Swap, address, unsigned(value)).bitcast(ty),
        Update::Sub if ty.is_float() => update(Update::Add, address, -value),
        Update::Add if ty.is_float() => {
            ir::if_supported(Feature::AtomicAdd(ty), || native(AtomicOp::Add), exchanged)
        }
        _ if ty.is_float() => exchanged(),
        Update::Sub => update(Update::Add, address, wrapping(Binary::Sub, value.like(0), value)),
        Update::Add => native(AtomicOp::Add),
        Update::Min | Update::MinIgnoringNan => native(AtomicOp::Min),
        Update::Max | Update::MaxIgnoringNan => native(AtomicOp::Max),
        Update::And => native(AtomicOp::And),
        Update::Or => native(AtomicOp::Or),
        Update::Xor => native(AtomicOp::Xor),
    }
}

/// Writes `new` at `address` if the number there has the bits of `current`. Returns the old number.
pub fn compare_exchange(address: Value, current: Value, new: Value) -> Value {
    let ty = new.ty();
    if ty.is_subword() {
        return Word::around(ty, address).update(|old| old.equals(current).select(new, old));
    }
    ir::compare_exchange(address, unsigned(current), unsigned(new)).bitcast(ty)
}

/// The 32- or 64-bit word that holds a number. Atomic instructions take nothing smaller.
struct Word {
    address: Value,
    ty: Type,
    number: Type,
    /// How many of its bits come before the number's.
    shift: Value,
}

impl Word {
    fn around(number: Type, address: Value) -> Self {
        if !number.is_subword() {
            return Self { address, ty: number.unsigned(), number, shift: Value::u32(0) };
        }
        let shift = (address.convert(Type::U32) & 3) * 8;
        Self { address: address & !3_u64, ty: Type::U32, number, shift }
    }

    fn load(&self) -> Value {
        ir::atomic_load(self.ty, self.address)
    }

    fn number(&self, word: Value) -> Value {
        (word >> self.shift).convert(self.number.unsigned()).bitcast(self.number)
    }

    /// The update for a device that has no instruction for it. Returns the old number.
    fn update(&self, change: impl FnOnce(Value) -> Value) -> Value {
        let seen = Variable::new(self.load());
        ir::note_user_loop();
        ir::repeat(|| {
            let old = seen.get();
            let number = self.number(old);
            let new = unsigned(change(number));
            let new = match self.number.is_subword() {
                true => old ^ (new ^ unsigned(number)).convert(self.ty) << self.shift,
                false => new,
            };
            ir::break_if(new.equals(old));
            seen.set(ir::compare_exchange(self.address, old, new));
            ir::break_if(seen.get().equals(old));
        });
        self.number(seen.get())
    }
}
