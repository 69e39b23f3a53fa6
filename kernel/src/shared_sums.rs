use crate::ir::{self, Array, Type, Value};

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
