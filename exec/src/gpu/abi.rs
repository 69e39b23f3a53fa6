//! What the host and every shader agree on.
//!
//! A shader's arguments are a list of 64-bit *words*, passed as push constants. If there are too
//! many, they are *spilled*: they go to memory, and only their address is pushed. A shader reports
//! a fault by storing a nonzero code in its *fault word*, which the host reads afterwards.

use smallvec::SmallVec;

/// The words that are pushed before a shader's own: the address of its fault word, the number of the
/// dispatch's first workgroup, and the address of its tables.
pub const HEADER_WORDS: usize = 3;

/// Where that last address is. In the code it would differ from run to run, and so defeat a cache.
pub const TABLES_WORD: usize = 2;

/// A fault word holds the fault's code below this bit. Above it is the position of the faulting
/// kernel among the fused ones.
pub const STAGE_SHIFT: u32 = 20;

/// The alignment that the widest load needs.
pub const VECTOR_ALIGNMENT: u64 = 16;

/// What a word is, which decides what a shader may [assume](super::specialisation) about it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Address,
    /// An extent or a stride of a view.
    Extent,
    /// An integer argument of a kernel, or the end of a range. Either may be an index.
    Bound,
    /// Any other size, which follows from those.
    Derived,
    /// A float, or anything else that a shader gains little from knowing.
    Other,
}

/// What a shader assumes about a word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fact {
    Exactly(u64),
    /// It is from the first number to the second, which is below 2^31.
    Between(u64, u64),
    /// It is a multiple of [`VECTOR_ALIGNMENT`].
    Aligned,
    Unknown,
}

impl Fact {
    pub fn holds_for(self, word: u64) -> bool {
        match self {
            Self::Exactly(number) => word == number,
            Self::Between(least, greatest) => (least..=greatest).contains(&word),
            Self::Aligned => word.is_multiple_of(VECTOR_ALIGNMENT),
            Self::Unknown => true,
        }
    }
}

/// The words that describe a launch's kernels, with the role of each.
#[derive(Default)]
pub struct KernelWords {
    pub values: SmallVec<[u64; 24]>,
    pub roles: SmallVec<[Role; 24]>,
}

impl KernelWords {
    #[inline]
    pub fn push(&mut self, role: Role, word: u64) {
        self.values.push(word);
        self.roles.push(role);
    }

    #[inline]
    pub fn push_sizes(&mut self, role: Role, sizes: &[usize]) {
        sizes.iter().for_each(|&size| self.push(role, size as u64));
    }
}
