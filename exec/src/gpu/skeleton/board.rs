//! Where the running tiles of a scan post totals for later ones.
//!
//! The totals form a tree: one for each tile, one for each full team of as many tiles as a subgroup
//! has lanes, one for each full team of teams, and so on. A tile joins the same ones in the same
//! order however the timing falls, so floats give the same bits on every run.

use std::iter;

use wakeline_kernel::ir::{self, AtomicOp, Type, Value, Variable};

use super::Accumulator;
use super::subgroup::Subgroup;

/// Seconds of polling. A device that breaks its order gives an error rather than a hang.
const MOST_POLLS: u32 = 1 << 23;
/// Each word holds 32 bits of a value and says itself whether it has been posted, so relaxed atomics
/// are enough.
const POSTED: u64 = 1 << 32;

/// The length of a board, which must start as zeros.
pub(in crate::gpu) fn board_words(types: &[Type], tiles: u64, lanes: u32) -> u64 {
    (tiles + tiles / u64::from(lanes - 1)) * words_each(types)
}

fn words_each(types: &[Type]) -> u64 {
    types.iter().map(|ty| u64::from(ty.size() / 4)).sum()
}

pub(super) struct Board {
    pub subgroup: Subgroup,
    pub address: Value,
    pub tiles: Value,
}

impl Board {
    /// Posts a tile's total, and waits for the join of all earlier tiles. One subgroup calls this.
    pub fn exchange(&self, tile: Value, total: &[Value]) -> Vec<Value> {
        let Subgroup { operator, lanes, lane } = self.subgroup;
        let (lane, earlier) = (lane.convert(tile.ty()), Accumulator::new(&operator.identity()));
        // For each level of the tree: where it starts, its length, and this tile's place in it.
        let [start, len, place] = [tile.like(0), self.tiles, tile].map(Variable::new);
        let posts = Variable::new(lane.equals(0));
        ir::repeat(|| {
            let (own, rank) = (start.get() + place.get(), place.get() % lanes);
            ir::if_then(posts.get(), || self.post(own, &operator.join(&earlier.get(), total)));
            ir::break_if(place.get().equals(0));
            let mate = Accumulator::new(&operator.identity());
            ir::if_then(lane.lt(rank), || mate.set(&self.awaited(own - rank + lane)));
            let mates = self.subgroup.last(&self.subgroup.scan(mate.get()));
            earlier.set(&operator.join(&mates, &earlier.get()));
            posts.set(posts.get() & rank.equals(lanes - 1));
            start.set(start.get() + len.get());
            len.set(len.get() / lanes);
            place.set(place.get() / lanes);
        });
        earlier.get()
    }

    fn addresses(&self, place: Value) -> impl Iterator<Item = Value> {
        let words = words_each(&self.subgroup.operator.types());
        let first = self.address + place.convert(Type::U64) * (8 * words);
        (0..words).map(move |word| first + 8 * word)
    }

    fn post(&self, place: Value, value: &[Value]) {
        let halves = value.iter().flat_map(|&scalar| {
            let bits = scalar.bitcast(scalar.ty().unsigned()).convert(Type::U64);
            (0..scalar.ty().size() / 4).map(move |half| (bits >> (32 * half)) & u32::MAX)
        });
        for (address, half) in iter::zip(self.addresses(place), halves) {
            ir::atomic(AtomicOp::Add, address, half | POSTED);
        }
    }

    fn awaited(&self, place: Value) -> Vec<Value> {
        let words =
            Vec::from_iter(self.addresses(place).map(|at| (at, Variable::unset(Type::U64))));
        let is_posted =
            || words.iter().fold(Value::bool(true), |all, (_, word)| all & word.get().ge(POSTED));
        ir::for_range(Value::u32(0), MOST_POLLS, 1, |_| {
            words.iter().for_each(|&(at, word)| word.set(ir::atomic_load(Type::U64, at)));
            ir::break_if(is_posted());
        });
        ir::require(is_posted(), "the device did not start its workgroups in order");
        let mut halves = words.iter().map(|(_, word)| word.get() & u32::MAX);
        let scalar = |ty: Type| {
            let parts = iter::zip([0, 32], halves.by_ref().take(ty.size() as usize / 4));
            let bits = parts.fold(Value::u64(0), |bits, (shift, half)| bits | (half << shift));
            bits.convert(ty.unsigned()).bitcast(ty)
        };
        self.subgroup.operator.types().into_iter().map(scalar).collect()
    }
}
