//! Reads a shader's words in the order in which the host wrote them.

use wakeline_kernel::ir::{self, Type, Value};

use crate::gpu::abi::HEADER_WORDS;
use crate::gpu::tuning;

pub(super) struct Inputs {
    /// The address of the words, if they are too many to push.
    spilled: Option<Value>,
    taken: u32,
    /// The type of positions, extents and strides: 32 bits in a narrow launch, and otherwise 64.
    size_type: Type,
}

impl Inputs {
    pub fn new(is_spilled: bool, is_narrow: bool) -> Self {
        let spilled = is_spilled.then(|| ir::argument(Type::U64, 8 * HEADER_WORDS as u32));
        Self { spilled, taken: 0, size_type: if is_narrow { Type::U32 } else { Type::U64 } }
    }

    /// The low bytes of the next word.
    pub fn next(&mut self, ty: Type) -> Value {
        let offset = 8 * self.taken;
        self.taken += 1;
        match self.spilled {
            Some(words) => ir::load_lanes(ty, 1, words + offset, true)[0],
            None => ir::argument(ty, 8 * HEADER_WORDS as u32 + offset),
        }
    }

    /// Skips `count` words and returns their address, if they are in memory and too many to load
    /// ahead. Otherwise it skips nothing.
    pub fn skip_many(&mut self, count: usize) -> Option<Value> {
        let first = self.spilled.filter(|_| count > tuning::MAX_PRELOADED_WORDS)? + 8 * self.taken;
        self.taken += count as u32;
        Some(first)
    }

    pub fn address(&mut self) -> Value {
        self.next(Type::U64)
    }

    pub fn size(&mut self) -> Value {
        self.next(self.size_type)
    }

    pub fn constant_size(&self, size: u64) -> Value {
        Value::constant(self.size_type, size)
    }

    /// This workgroup's number, over all the dispatches of the launch.
    pub fn workgroup(&self) -> Value {
        ir::argument(self.size_type, 8) + ir::workgroup_id(0).convert(self.size_type)
    }
}
