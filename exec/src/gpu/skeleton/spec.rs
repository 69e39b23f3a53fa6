//! Everything that a shader's code depends on. It is the key of the shader cache.

use wakeline_kernel::ir::Type;
use wakeline_kernel::ir::team::TeamShape;
use wakeline_kernel::{ElementLayout, ErasedReducer};

use super::signature::Signature;
use super::sort::SortStep;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ShaderSpec {
    pub skeleton: Skeleton,
    /// The kernels that give the values. If there are none, the values are partial results, and the
    /// last word is their address.
    pub kernels: Option<Signature>,
    pub threads: u32,
    /// Whether the words are in memory, with only their address pushed.
    pub is_spilled: bool,
    pub truncates_loops: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Skeleton {
    /// Each thread takes `items` indices. No words.
    Each { items: u32 },
    /// Each workgroup takes a rectangle of a narrow launch. No words.
    Patches(PatchShape),
    /// Like `Each`, but each workgroup adds to its own copies of some views. Word: the items for
    /// each thread.
    Binned { batch: u32 },
    /// Each team takes one index. With a reducer, it stores its value as a partial result. Word: the
    /// address of those.
    Teams(TeamShape, Option<ErasedReducer>),
    /// Each workgroup joins one tile. Words: the items for each thread, the bytes between two
    /// workgroups' results, and the address of each scalar of the first workgroup's.
    Reduce(ErasedReducer),
    /// Each workgroup scans one tile. Words: the rounds of `items` for each thread, the number of
    /// tiles, the output's address, and that of the tiles' totals.
    Scan(ScanShape),
    /// A whole scan in one dispatch, after a `Clear` of its tree of totals. Words: the number of
    /// tiles, the output's address, and the tree's.
    SinglePassScan(SinglePassScan),
    /// Each thread zeroes one word of the partial results. No words.
    Clear,
    /// Each thread checks two neighbouring offsets of this type. Its input is the word for the
    /// [verdict](super::segments), after a `Clear`. Words: the first offset's address, and the number
    /// of values.
    CheckOffsets(Type),
    /// Each thread moves one of a graph's fault words, and leaves zero in its place. Its input is
    /// the list of their addresses. Word: the address that they are moved to.
    MoveFaults,
    /// One dispatch of a sort. The step lists all its words.
    Sort(SortStep),
}

/// See [`patches`](super::patches).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::gpu) struct PatchShape {
    /// The threads across a patch, which divide a workgroup's.
    pub width: u32,
    /// The extents of a thread's block. It has several columns only if it has several rows.
    pub rows: u32,
    pub columns: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::gpu) struct ScanShape {
    pub operator: ErasedReducer,
    /// The layout of the output's elements.
    pub element: &'static ElementLayout,
    /// The values that each thread takes at a time.
    pub items: u32,
    pub inclusive: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::gpu) struct SinglePassScan {
    pub shape: ScanShape,
    pub lanes: u32,
    /// How often a missing total is looked for.
    pub polls: u32,
    /// Whether the first workgroup takes the last tile.
    pub is_backwards: bool,
}
