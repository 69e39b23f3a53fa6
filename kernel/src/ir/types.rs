//! The types of scalars.

/// The type of a scalar. `usize` is `U64` on a 64-bit host.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say enough")]
pub enum Type {
    Bool,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Type {
    /// The size in bytes in device memory and in push constants, where a `Bool` is a 32-bit word.
    pub const fn size(self) -> u32 {
        match self {
            Self::Bool | Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The size in bits.
    pub const fn bits(self) -> u32 {
        self.size() * 8
    }

    /// Whether this is `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }

    /// The unsigned integer of the same size.
    pub const fn unsigned(self) -> Self {
        if self.size() == 4 { Self::U32 } else { Self::U64 }
    }

    /// The least and the greatest value of an integer type.
    pub const fn bounds(self) -> (i128, i128) {
        let count = 1 << self.bits();
        if self.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }
}
