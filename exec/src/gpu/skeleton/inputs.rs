//! Reads a shader's words in the order in which the host wrote them.

use wakeline_kernel::ir::{self, Type, Value};

use crate::gpu::abi::{Fact, HEADER_WORDS, VECTOR_ALIGNMENT};
use crate::gpu::tuning;

pub(super) struct Inputs {
    /// The address of the words, if they are too many to push.
    spilled: Option<Value>,
    taken: u32,
    /// What the shader assumes about the words that have yet to be taken.
    facts: &'static [Fact],
    /// The type of positions, extents and strides: 32 bits in a narrow launch, and otherwise 64.
    size_type: Type,
}

impl Inputs {
    pub fn new(is_spilled: bool, is_narrow: bool) -> Self {
        let spilled = is_spilled.then(|| ir::argument(Type::U64, 8 * HEADER_WORDS as u32));
        Self {
            spilled,
            taken: 0,
            facts: &[],
            size_type: if is_narrow { Type::U32 } else { Type::U64 },
        }
    }

    /// Assumes these facts about the next words.
    pub fn specialise(&mut self, facts: &'static [Fact]) {
        self.facts = facts;
    }

    /// Takes `count` words, and returns the offset of the first.
    fn take(&mut self, count: usize) -> u32 {
        self.facts = self.facts.get(count..).unwrap_or_default();
        self.taken += count as u32;
        8 * (self.taken - count as u32)
    }

    /// The low bytes of the next word.
    pub fn next(&mut self, ty: Type) -> Value {
        let (fact, offset) = (self.facts.first().copied(), self.take(1));
        match fact {
            Some(Fact::Exactly(bits)) => Value::constant(ty, bits),
            Some(Fact::Between(least, greatest)) if !ty.is_subword() => {
                let number = self.read(Type::U32, offset);
                ir::assume(number.ge(least) & number.le(greatest));
                number.convert(ty)
            }
            Some(Fact::Aligned) => self.read(ty, offset) & !(VECTOR_ALIGNMENT - 1),
            _ => self.read(ty, offset),
        }
    }

    fn read(&self, ty: Type, offset: u32) -> Value {
        match self.spilled {
            Some(words) => ir::load_lanes(ty, 1, words + offset, true)[0],
            None => ir::argument(ty, 8 * HEADER_WORDS as u32 + offset),
        }
    }

    /// Skips `count` words and returns their address, if they are in memory and too many to load
    /// ahead. Otherwise it skips nothing.
    pub fn skip_many(&mut self, count: usize) -> Option<Value> {
        Some(self.spilled.filter(|_| count > tuning::MAX_PRELOADED_WORDS)? + self.take(count))
    }

    pub fn address(&mut self) -> Value {
        self.next(Type::U64)
    }

    pub fn size(&mut self) -> Value {
        self.next(self.size_type)
    }

    /// A size of a view or of the domain.
    pub fn extent(&mut self) -> Value {
        let extent = self.size();
        if extent.ty() == Type::U32 {
            ir::assume(extent.le(i32::MAX));
        }
        extent
    }

    pub fn constant_size(&self, size: u64) -> Value {
        Value::constant(self.size_type, size)
    }

    /// This workgroup's number, over all the dispatches of the launch.
    pub fn workgroup(&self) -> Value {
        ir::argument(self.size_type, 8) + ir::workgroup_id(0).convert(self.size_type)
    }
}

/// A position or a coordinate that is below 2^31 if it is a `U32`, in a form that shows the optimiser so.
pub(super) fn below_2_to_31(size: Value) -> Value {
    if size.ty() == Type::U32 { size & i32::MAX } else { size }
}
