//! Everything that the code of a sort's shader depends on.

use wakeline_kernel::ir::Type;

/// How many values a digit can have.
pub const DIGITS: u32 = 256;

/// The columns of a [table](super::round).
pub const COLUMNS: u32 = DIGITS + Type::U64.size();

/// One dispatch of a sort.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum SortStep {
    /// Each workgroup counts the digits of one group. It gives each tile the counts of the group's
    /// earlier tiles. Words: those of a [round](super::round).
    Count(Tiling),
    /// Replaces each group's counts with those of all earlier groups, and writes the totals. Words: the
    /// number of groups, and their table's address.
    Offsets,
    /// Each workgroup moves one tile to its places. Words: those of a round.
    Scatter(Tiling, Payload),
    /// One workgroup makes all the rounds of a sort, in place. Words: the length, and the addresses
    /// of the keys and the values.
    OneTile(Tiling, Payload),
    /// Copies elements of so many bytes. Words: their number, and the addresses of the destination,
    /// the source and, for a gather, each element's position in the source.
    Copy { bytes: u32, is_gather: bool },
}

/// How a workgroup's threads share a tile.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tiling {
    pub key: Type,
    pub threads: u32,
    /// The keys of each thread.
    pub items: u32,
    /// The size of a subgroup, if the shaders may use subgroup operations.
    pub lanes: Option<u32>,
}

/// What moves with each key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Payload {
    None,
    /// The bits of a value, as an unsigned integer of this type.
    Bits(Type),
    /// The key's position before this dispatch, as a `U32`.
    Position,
}

impl Tiling {
    /// The keys of a tile.
    pub fn len(&self) -> u32 {
        self.threads * self.items
    }

    /// The threads of a [squad](super::squad).
    pub fn squad_len(lanes: Option<u32>) -> u32 {
        lanes.map_or(u32::BITS, |lanes| lanes.min(u32::BITS))
    }

    pub fn squads(&self) -> u32 {
        self.threads / Self::squad_len(self.lanes)
    }

    /// The words of the shared array that holds the squads' counts, and later the tile.
    pub(super) fn stage_len(&self) -> u32 {
        self.len().max(self.squads() * DIGITS)
    }

    /// The most shared memory that a shader takes.
    pub fn shared_bytes(&self) -> u32 {
        let messages = if self.lanes.is_some() { 0 } else { self.squads() * DIGITS };
        4 * (self.stage_len() + messages + DIGITS + 2 * self.squads())
    }
}
