//! Scans in one pass over memory. A tile stays in registers while it waits for the totals of the
//! earlier ones, which it finds on the [board](super::board).

use std::iter;

use wakeline_kernel::Operator;
use wakeline_kernel::ir::{self, Value};

use super::board::Board;
use super::reduce::partial_addresses;
use super::subgroup::Subgroup;
use super::{Accumulator, Blueprint, Inputs, SharedValues, Source};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::gpu) struct Chain {
    pub operator: Operator,
    /// The values that each thread takes.
    pub items: u32,
    pub inclusive: bool,
    pub lanes: u32,
    /// How often a missing total is looked for.
    pub polls: u32,
    /// Whether the first workgroup takes the last tile.
    pub is_backwards: bool,
}

pub(super) fn build<'a>(blueprint: &'a Blueprint, inputs: &mut Inputs, chain: Chain) -> Source<'a> {
    let Chain { operator, items, inclusive, lanes, polls, is_backwards } = chain;
    let subgroup = Subgroup::new(operator, lanes);
    let Subgroup { lane, id: own_subgroup, .. } = subgroup;
    let (types, subgroups) = (operator.types(), blueprint.threads / lanes);
    let (tiles, output, address) = (inputs.size(), inputs.address(), inputs.address());
    let source = Source::new(blueprint, inputs, Some(operator));
    let tile = if is_backwards { tiles - 1 - inputs.workgroup() } else { inputs.workgroup() };

    // A subgroup takes `items` rows, with a lane for each column.
    let first_of = |tile: Value, subgroup: Value| {
        tile * (blueprint.threads * items) + (subgroup * (lanes * items) + lane).convert(tile.ty())
    };
    let first = first_of(tile, own_subgroup);
    let positions = (0..items).map(|row| first + row * lanes);
    // Past the end the last value is loaded again, so that no branch keeps the loads apart.
    let inside: Vec<_> = positions.clone().map(|it| it.min(source.len - 1)).collect();
    let mut total = operator.identity();
    let scan_row = |(position, row): (Value, Vec<Value>)| {
        let scanned = subgroup.scan(subgroup.or_identity(position.lt(source.len), &row));
        let own = if inclusive { scanned.clone() } else { subgroup.below(&scanned, 1) };
        let own = operator.join(&total, &own);
        total = operator.join(&total, &subgroup.last(&scanned));
        own
    };
    let rows: Vec<_> = iter::zip(positions.clone(), source.values(&inside)).map(scan_row).collect();

    // One subgroup makes the joins of a whole workgroup, in the same order. This is for an earlier
    // tile, which is full. It is rare, so loops keep it from taking registers.
    let total_of = |tile: Value| {
        let totals = Accumulator::new(&operator.identity());
        ir::for_range(Value::u32(0), subgroups, 1, |other| {
            let (first, total) = (first_of(tile, other), Accumulator::new(&operator.identity()));
            ir::for_range(first.like(0), items, 1, |row| {
                let row = source.values(&[first + row * lanes]).remove(0);
                total.join(operator, &subgroup.last(&subgroup.scan(row)));
            });
            ir::if_then(lane.equals(other), || totals.set(&total.get()));
        });
        subgroup.last(&subgroup.scan(totals.get()))
    };

    // First each subgroup's total, and then the join of all that comes before it.
    let shared = SharedValues::new(&types, subgroups);
    ir::if_then(lane.equals(0), || shared.set(own_subgroup, &total));
    ir::barrier();
    ir::if_then(own_subgroup.equals(0), || {
        let is_there = lane.lt(subgroups);
        let totals = shared.get(&types, lane.min(subgroups - 1));
        let scanned = subgroup.scan(subgroup.or_identity(is_there, &totals));
        let board = Board { subgroup, address, tiles, polls };
        let earlier = board.exchange(tile, &subgroup.last(&scanned), total_of);
        let before = operator.join(&earlier, &subgroup.below(&scanned, 1));
        ir::if_then(is_there, || shared.set(lane, &before));
    });
    ir::barrier();

    let before = shared.get(&types, own_subgroup);
    for (position, row) in iter::zip(positions, rows) {
        let value = operator.join(&before, &row);
        ir::if_then(position.lt(source.len), || {
            let value = operator.result(value);
            let addresses = partial_addresses(output, position, &types[..value.len()]);
            iter::zip(addresses, value).for_each(|(to, scalar)| ir::store(to, scalar));
        });
    }
    source
}
