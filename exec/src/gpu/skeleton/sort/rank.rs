//! Orders one tile by one digit. A key's *rank* is its place in the tile afterwards.
//!
//! Each squad takes a run of the tile, in *rows* of one key for each member. It counts its digits
//! row by row, which gives each key the number of equal digits before it in the squad. Sums over
//! the squads and over the digits give the rest of the rank.

use std::iter;

use wakeline_kernel::ir::{self, Array, Type, Unary, Value, Variable};

use super::spec::{DIGITS, Tiling};
use super::squad::Squad;
use super::tile::KeyTile;

/// All threads of the workgroup must make each call.
pub(super) struct Ranker {
    tiling: Tiling,
    squad: Squad,
    /// It holds the squads' counts during `ranks`, and one word of each item during `reorder`.
    stage: Array,
}

impl Ranker {
    pub fn new(tiling: Tiling) -> Self {
        let stage = Array::shared(Type::U32, tiling.stage_len());
        Self { tiling, squad: Squad::new(tiling), stage }
    }

    pub fn tile(&self, number: Value, len: Value) -> KeyTile {
        let Squad { id, member, len: row, .. } = self.squad;
        KeyTile::new(self.tiling, number, len, (id * (row * self.tiling.items) + member, row))
    }

    /// The neighbouring digits for which this thread does the sums. Threads that are left over get
    /// the last ones again.
    pub fn own_digits(&self) -> Vec<Value> {
        let each = DIGITS.div_ceil(self.tiling.threads);
        (0..each).map(|at| (self.squad.thread * each + at).min(DIGITS - 1)).collect()
    }

    /// Runs `action` unless this thread is left over.
    pub fn if_it_owns_digits(&self, action: impl FnOnce()) {
        match self.tiling.threads > DIGITS {
            true => ir::if_then(self.squad.thread.lt(DIGITS), action),
            false => action(),
        }
    }

    /// The rank of each of this thread's keys, given their digits. `with_starts` gets the rank of the
    /// first key with each of the thread's own digits, and a barrier follows it.
    pub fn ranks(&self, digits: &[Value], with_starts: impl FnOnce(&[Value])) -> Vec<Value> {
        let (squad, counts) = (&self.squad, self.stage);
        squad.clear(counts);
        let in_squad = Vec::from_iter(digits.iter().map(|&digit| self.count_row(digit)));
        ir::barrier();

        let slots = |digit: Value| (0..self.tiling.squads()).map(move |it| digit + it * DIGITS);
        let own = self.own_digits();
        let totals = Vec::from_iter(own.iter().map(|_| Variable::new(Value::u32(0))));
        self.if_it_owns_digits(|| {
            for (&digit, total) in iter::zip(&own, &totals) {
                total.set(slots(digit).fold(Value::u32(0), |sum, slot| sum + counts.get(slot)));
            }
        });
        let starts = self.sums_before(&Vec::from_iter(totals.into_iter().map(Variable::get)));
        self.if_it_owns_digits(|| {
            for (&digit, &start) in iter::zip(&own, &starts) {
                slots(digit).fold(start, |start, slot| {
                    let count = counts.get(slot);
                    counts.set(slot, start);
                    start + count
                });
            }
        });
        with_starts(&starts);
        ir::barrier();
        iter::zip(digits, in_squad).map(|(&digit, it)| it + counts.get(squad.slot(digit))).collect()
    }

    /// Adds a row to the squad's counts, and gives the number of its keys so far that have this digit
    /// and come before this thread's.
    fn count_row(&self, digit: Value) -> Value {
        let (squad, counts) = (&self.squad, self.stage);
        let (peers, slot) = (squad.peers(digit), squad.slot(digit));
        let lower = peers & ((Value::u32(1) << squad.member) - 1);
        let before = counts.get(slot) + lower.unary(Unary::CountOnes);
        squad.barrier();
        // The last of the peers writes.
        ir::if_then((peers >> squad.member).equals(1), || counts.set(slot, before + 1));
        squad.barrier();
        before
    }

    /// Given a number for each of this thread's own digits, the sum of the numbers of all lower digits.
    pub fn sums_before(&self, numbers: &[Value]) -> Vec<Value> {
        let Squad { id, member, len, .. } = self.squad;
        let own = numbers.iter().fold(Value::u32(0), |sum, &number| sum + number);
        let (running, squads) = (self.squad.running_sum(own), self.tiling.squads());
        let totals = Array::shared(Type::U32, squads);
        ir::if_then(member.equals(len - 1), || totals.set(id, running));
        ir::barrier();
        let earlier = |other: u32| id.gt(other).select(totals.get(Value::u32(other)), 0);
        let others = 0..squads.min(DIGITS / len) - 1;
        let mut sum = others.fold(running - own, |sum, other| sum + earlier(other));
        let advance = |&number: &Value| {
            let before = sum;
            sum = sum + number;
            before
        };
        numbers.iter().map(advance).collect()
    }

    /// Moves each item to its rank, and gives the items that are then at this thread's places.
    pub fn reorder(&self, tile: &KeyTile, ranks: &[Value], items: &[Value]) -> Vec<Value> {
        let ty = items[0].ty();
        let mut moved = vec![Value::constant(ty, 0); items.len()];
        for shift in (0..ty.bits()).step_by(32) {
            ir::barrier();
            for (&rank, &item) in iter::zip(ranks, items) {
                self.stage.set(rank, (item >> shift).convert(Type::U32));
            }
            ir::barrier();
            for (item, place) in iter::zip(&mut moved, tile.places()) {
                *item = *item | (self.stage.get(place).convert(ty) << shift);
            }
        }
        moved
    }
}
