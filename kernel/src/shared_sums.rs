//! Integer counters in a workgroup's shared memory.

use crate::ir::{self, Array, Type, Value};

/// Integer counters in a workgroup's shared memory, which its threads add to atomically. Not every
/// device has 64-bit atomics there, so a 64-bit counter is kept as two 32-bit words.
#[derive(Debug, Clone, Copy)]
pub struct SharedSums {
    ty: Type,
    low: Array,
    high: Option<Array>,
}

impl SharedSums {
    /// Declares `len` counters of type `ty`. They are undefined until they are cleared.
    pub fn new(ty: Type, len: u32) -> Self {
        let words = || Array::shared(Type::U32, len);
        Self { ty, low: words(), high: (ty.size() == 8).then(words) }
    }

    /// Sets the counter `at` to zero.
    pub fn clear(self, at: Value) {
        self.high.into_iter().chain([self.low]).for_each(|words| words.set(at, 0));
    }

    /// Adds `value` to the counter `at`, wrapping.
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

    /// Reads the counter `at`. A barrier must separate this from the additions.
    pub fn get(self, at: Value) -> Value {
        let word = |words: Array| words.get(at).convert(self.ty);
        self.high.map_or(word(self.low), |high| word(high) << 32 | word(self.low))
    }
}
