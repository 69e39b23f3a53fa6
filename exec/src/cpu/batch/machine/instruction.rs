//! Instructions on virtual registers. Each becomes one or a few of the processor's.

use wakeline_kernel::ir::Type;

/// A virtual register.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Reg(pub u32);

impl Reg {
    /// Holds the address of the frame: the memory with the code's inputs and temporaries.
    pub const FRAME: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The kinds of register.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Scalar,
    Vector,
    Mask,
}

/// Where a value is even without a register, so that it never has to be saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Home {
    /// A scalar that becomes part of the instructions that use it.
    Immediate(i64),
    /// At this offset in the frame.
    Frame(u32),
    /// At this offset among the constants.
    Constants(u32),
}

/// The fields that identify a vector or mask instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Opcode {
    /// 1, 2 or 3, for `0F`, `0F38` or `0F3A`.
    pub map: u8,
    /// 0 for none, or 1, 2 or 3, for `66`, `F3` or `F2`.
    pub prefix: u8,
    pub byte: u8,
    /// The `W` bit, which mostly chooses lanes of 64 bits.
    pub is_wide: bool,
    pub immediate: Option<u8>,
}

/// How much of a vector register an instruction uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Length {
    Bits128 = 0,
    Bits256 = 1,
    Bits512 = 2,
}

/// An operation on two scalars of 64 bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Arithmetic {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
}

/// How two scalars compare, as the processor's condition code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Relation(pub u8);

impl Relation {
    pub const BELOW: Self = Self(2);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const BELOW_OR_EQUAL: Self = Self(6);
    pub const LESS: Self = Self(12);
    pub const LESS_OR_EQUAL: Self = Self(14);

    pub fn opposite(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// A place that a jump can go to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Label(pub u32);

/// What an instruction does. Its operands are called `a`, `b`, `c` and `d` here.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// Starts the life of a register whose contents do not matter yet.
    Declare,
    /// Loads the register from its [`Home`].
    Fetch,
    Move,

    Arithmetic(Arithmetic),
    Divide {
        is_signed: bool,
    },
    /// Extends the low bits of `a`, as an integer of this type, to 64.
    Extend(Type),
    /// `c` if `a` and `b` are so related, and otherwise `d`.
    Choose(Relation),
    /// Reads an integer at `a` plus the offset.
    Load(Type, i32),
    /// Writes `b` at `a` plus the offset.
    Store(i32),
    /// The address of this offset among the constants.
    AddressOfConstants(u32),

    /// Copies a scalar to all lanes.
    Broadcast {
        is_wide: bool,
    },
    /// The low bits of a vector or a mask, as a scalar.
    LowBits,
    /// The mask with the low bits of a scalar.
    ToMask,
    /// An operation on `b`, or on `a` and `b`, under the mask `d` if there is one.
    Vector(Opcode, Length),
    /// `a * b + c`.
    MultiplyAdd {
        is_wide: bool,
        length: Length,
    },
    /// An operation on the mask `b`, or on `a` and `b`.
    Mask(Opcode),
    /// Reads at `a` plus the offset, and plus each lane of `c` if there is one, under the mask `d`.
    LoadLanes(Opcode, Length, i32),
    /// Writes `b` in the same way.
    StoreLanes(Opcode, Length, i32),
    /// Reads a number of this type for each lane, the first at `a` and each further one `b` bytes on.
    /// That is about as fast as a gather, and on AMD's processors much faster.
    LoadStrided(Type, Length),
    /// Calls the function at this address with `a` and `b`.
    Call(usize),

    Label(Label),
    Jump(Label),
    JumpIf(Relation, Label),
    /// Jumps if the masks `a` and `b` are both empty.
    JumpIfEmpty(Opcode, Label),
    /// Returns this number unless `a` and `b` are so related.
    Guard(Relation, u32),
    /// Returns this number unless the mask `a` is empty.
    GuardEmpty(Opcode, u32),
}

impl Op {
    /// Whether it starts or ends a run of instructions that all execute, unless a guard fails.
    pub fn is_control(self) -> bool {
        matches!(self, Self::Label(_)) || self.target().is_some()
    }

    pub fn is_guard(self) -> bool {
        matches!(self, Self::Guard(..) | Self::GuardEmpty(..))
    }

    /// Whether it is safe only after the guards and stores before it.
    pub fn is_ordered(self) -> bool {
        use Op::*;
        matches!(
            self,
            Divide { .. } | Load(..) | LoadStrided(..) | Store(_) | LoadLanes(..) | StoreLanes(..)
        )
    }

    pub fn target(self) -> Option<Label> {
        match self {
            Self::Jump(label) | Self::JumpIf(_, label) | Self::JumpIfEmpty(_, label) => Some(label),
            _ => None,
        }
    }
}

/// The operands `a`, `b`, `c` and `d`.
pub(crate) type Operands = [Option<Reg>; 4];

/// These registers as the first operands.
pub(crate) fn operands<const N: usize>(regs: [Reg; N]) -> Operands {
    std::array::from_fn(|at| regs.get(at).copied())
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Instruction {
    pub op: Op,
    pub result: Option<Reg>,
    pub operands: Operands,
    /// The part of the batch that it works on, or `None` if it serves all.
    pub part: Option<u8>,
}

impl Instruction {
    pub fn reads(&self) -> impl Iterator<Item = Reg> + use<> {
        self.operands.into_iter().flatten()
    }

    pub fn mentions(&self) -> impl Iterator<Item = Reg> + use<> {
        self.reads().chain(self.result)
    }
}

/// A whole function.
#[derive(Clone)]
pub(crate) struct Listing {
    pub instructions: Vec<Instruction>,
    /// The class and the home of each virtual register.
    pub registers: Vec<(Class, Option<Home>)>,
    pub labels: u32,
    pub constants: Vec<u8>,
    /// How much of the frame is taken.
    pub frame_bytes: u32,
}

/// The size of a vector register, to which the frame and the constants are aligned.
pub(crate) const VECTOR_BYTES: u32 = 64;
