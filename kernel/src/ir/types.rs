//! The types of scalars, and the names of the functions of floats.

/// The type of a scalar. `usize` is `U64` on a 64-bit host.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say enough")]
pub enum Type {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl Type {
    /// The size in bytes in a view, which is the same as on the host.
    pub const fn size(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The size in bits.
    pub const fn bits(self) -> u32 {
        self.size() * 8
    }

    /// Whether it is smaller than a 32-bit word. A shader keeps such a number in a whole word, with
    /// its sign extended, so that no device needs arithmetic on fewer bits.
    pub const fn is_subword(self) -> bool {
        self.size() < 4
    }

    /// The type of the word or words that hold it in a variable, an array or a push constant.
    pub const fn in_words(self) -> Self {
        match self {
            Self::I8 | Self::I16 => Self::I32,
            Self::Bool | Self::U8 | Self::U16 | Self::F16 => Self::U32,
            _ => self,
        }
    }

    /// Whether this is `F16`, `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The unsigned integer of the same size.
    pub const fn unsigned(self) -> Self {
        match self.size() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }

    /// The least and the greatest value of an integer type.
    pub const fn bounds(self) -> (i128, i128) {
        let count = 1 << self.bits();
        if self.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
    }
}

/// A method of `f32` and `f64` that takes no argument.
///
/// A trace keeps it as one operation. For a GPU, `wakeline-exec` then replaces it with code that
/// suits the device.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is the method of that name")]
pub enum UnaryFunction {
    Abs,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,
    Cbrt,
    Exp,
    Exp2,
    ExpM1,
    Ln,
    Ln1p,
    Log2,
    Log10,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
}

/// Like [`UnaryFunction`], for a method that takes a second float.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is the method of that name")]
pub enum BinaryFunction {
    Min,
    Max,
    Hypot,
    Powf,
    Atan2,
}

/// How exact a float operation must be. One operation cannot stand in for another whose precision
/// differs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Precision {
    /// It gives Rust's result. `wakeline-exec` replaces a device's instruction that does not.
    #[default]
    Exact,
    /// It is the device's own instruction, which may get a quotient or a root wrong by a few units
    /// in the last place, and may treat subnormal numbers as zero. It is neither fused nor regrouped.
    Approximate,
    /// It comes from `fast_math` code. It may also be fused and regrouped with others of this
    /// precision, and a function may be a cheaper variant.
    Fast,
}

/// A GPU's own instruction for a float, which is only as exact as Vulkan demands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say enough")]
pub enum Instruction {
    Abs,
    Ceil,
    Trunc,
    RoundEven,
    InverseSqrt,
    /// This and those after it take only an `F32`.
    Exp2,
    Log2,
    Sin,
    Cos,
}
