//! The memory in which the tiles of a single-pass scan *post* their totals for later tiles.
//!
//! The totals form a fixed tree. There is one for each tile, one for each full group of as many
//! tiles as a subgroup has lanes, one for each full group of groups, and so on. A tile joins
//! exactly the nodes to its left, always in the same order, so floats give the same bits on every
//! run. The usual look-back scan joins whichever totals happen to be ready, and so does not.
//!
//! Vulkan does not promise that an earlier workgroup runs while a later one waits for it. So each
//! wait is bounded. A tile whose wait runs out computes the missing tile's total and posts it
//! itself.

use std::iter;

use wakeline_kernel::ir::{self, AtomicOp, Type, Value, Variable};

use super::subgroup::Subgroup;
use super::values::Accumulator;

/// Each word holds 32 bits of a value, and this flag once it has been posted. No word depends on
/// another, so relaxed atomics are enough.
const POSTED: u64 = 1 << 32;

/// The number of words in the tree. They must start as zeros.
pub(in crate::gpu) fn totals_tree_words(types: &[Type], tiles: u64, lanes: u32) -> u64 {
    (tiles + tiles / u64::from(lanes - 1)) * words_each(types)
}

fn words_each(types: &[Type]) -> u64 {
    types.iter().map(|ty| u64::from(ty.size().div_ceil(4))).sum()
}

pub(super) struct TotalsTree {
    pub subgroup: Subgroup,
    pub address: Value,
    pub tiles: Value,
    /// How often a missing total is looked for.
    pub polls: u32,
}

impl TotalsTree {
    /// Posts a tile's total, and gives the join of all earlier tiles. One subgroup calls this.
    /// `total_of` must give any tile's total with the bits that the tile's own workgroup gets.
    pub fn exchange(
        &self,
        tile: Value,
        total: &[Value],
        total_of: impl FnOnce(Value) -> Vec<Value>,
    ) -> Vec<Value> {
        let (current, current_total) = (Variable::new(tile), Accumulator::new(total));
        let (polls, earlier) = (Variable::new(Value::u32(self.polls)), Accumulator::new(total));
        // This loop ends without help from other workgroups. A tile can miss only earlier tiles,
        // and the first misses none. So following the missing tiles always reaches one whose
        // missing total can be posted.
        ir::repeat(|| {
            let attempted = current.get();
            let missing = self.attempt(attempted, &current_total.get(), polls.get(), &earlier);
            let is_complete = missing.equals(attempted);
            ir::break_if(is_complete & attempted.equals(tile));
            current.set(is_complete.select(tile, missing));
            current_total.set(total);
            ir::if_then(!is_complete, || current_total.set(&total_of(missing)));
            // Waiting has failed once, so later attempts do not wait.
            polls.set(Value::u32(1));
        });
        earlier.get()
    }

    /// Posts a tile's totals, and sets `earlier` to the join of all earlier tiles. Returns `tile`
    /// on success, or else an earlier tile whose total did not come in time.
    fn attempt(&self, tile: Value, total: &[Value], polls: Value, earlier: &Accumulator) -> Value {
        let Subgroup { operator, lanes, lane, .. } = self.subgroup;
        let column = lane.convert(tile.ty());
        earlier.set(&operator.identity());
        // For the current level of the tree: where it starts, its length, this tile's node in it,
        // and how many tiles one of its nodes covers.
        let [start, len, place, span] =
            [tile.like(0), self.tiles, tile, tile.like(1)].map(Variable::new);
        let (posts, missing) = (Variable::new(lane.equals(0)), Variable::new(tile));
        ir::repeat(|| {
            let (own, rank) = (start.get() + place.get(), place.get() % lanes);
            ir::if_then(posts.get(), || self.post(own, &operator.join(&earlier.get(), total)));
            ir::break_if(place.get().equals(0));
            let (mate, absent) = (Accumulator::new(&operator.identity()), Variable::new(tile));
            ir::if_then(column.lt(rank), || {
                let (value, is_posted) = self.awaited(own - rank + column, polls);
                mate.set(&value);
                // A node is posted by the last of the tiles that it covers.
                let poster = (place.get() - rank + column + 1) * span.get() - 1;
                absent.set(is_posted.select(tile, poster));
            });
            let mates = self.subgroup.last(&self.subgroup.scan(mate.get()));
            missing.set(self.subgroup.least(absent.get()));
            ir::break_if(missing.get().differs(tile));
            earlier.set(&operator.join(&mates, &earlier.get()));
            posts.set(posts.get() & rank.equals(lanes - 1));
            start.set(start.get() + len.get());
            len.set(len.get() / lanes);
            place.set(place.get() / lanes);
            span.set(span.get() * lanes);
        });
        missing.get()
    }

    fn addresses(&self, place: Value) -> impl Iterator<Item = Value> {
        let words = words_each(&self.subgroup.operator.types());
        let first = self.address + place.convert(Type::U64) * (8 * words);
        (0..words).map(move |word| first + 8 * word)
    }

    fn post(&self, place: Value, value: &[Value]) {
        let halves = value.iter().flat_map(|&scalar| {
            let bits = scalar.to_bits().convert(Type::U64);
            (0..scalar.ty().size().div_ceil(4)).map(move |half| (bits >> (32 * half)) & u32::MAX)
        });
        for (address, half) in iter::zip(self.addresses(place), halves) {
            // Several workgroups may post one total, all with the same bits.
            ir::atomic(AtomicOp::Max, address, half | POSTED);
        }
    }

    /// The total at a place, and whether it was posted in time.
    fn awaited(&self, place: Value, polls: Value) -> (Vec<Value>, Value) {
        let words =
            Vec::from_iter(self.addresses(place).map(|at| (at, Variable::unset(Type::U64))));
        let is_posted =
            || words.iter().fold(Value::bool(true), |all, (_, word)| all & word.get().ge(POSTED));
        ir::for_range(Value::u32(0), polls, 1, |_| {
            words.iter().for_each(|&(at, word)| word.set(ir::atomic_load(Type::U64, at)));
            ir::break_if(is_posted());
        });
        let mut halves = words.iter().map(|(_, word)| word.get() & u32::MAX);
        let scalar = |ty: Type| {
            let parts = iter::zip([0, 32], halves.by_ref().take(ty.size().div_ceil(4) as usize));
            let bits = parts.fold(Value::u64(0), |bits, (shift, half)| bits | (half << shift));
            bits.low_bits_as(ty)
        };
        (self.subgroup.operator.types().into_iter().map(scalar).collect(), is_posted())
    }
}
