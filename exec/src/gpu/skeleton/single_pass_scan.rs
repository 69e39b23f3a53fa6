//! Scans in one pass over memory. A tile stays in registers while it waits for the totals of the
//! earlier tiles, which it finds in the [`TotalsTree`].

use std::iter;

use wakeline_kernel::ir::{self, Value};

use super::inputs::Inputs;
use super::source::ValueSource;
use super::spec::{ScanShape, ShaderSpec, SinglePassScan};
use super::subgroup::Subgroup;
use super::totals_tree::TotalsTree;
use super::values::{Accumulator, ScanOutput, SharedValues};

pub(super) fn build<'a>(
    spec: &'a ShaderSpec,
    inputs: &mut Inputs,
    options: SinglePassScan,
) -> ValueSource<'a> {
    let SinglePassScan { shape, lanes, polls, is_backwards } = options;
    let ScanShape { operator, element, items, inclusive } = shape;
    let subgroup = Subgroup::new(operator, lanes);
    let Subgroup { lane, id: own_subgroup, .. } = subgroup;
    let (types, subgroups) = (operator.types(), spec.threads / lanes);
    let (tiles, output, address) = (inputs.size(), inputs.address(), inputs.address());
    let output = ScanOutput { address: output, element };
    let source = ValueSource::new(spec, inputs, Some(operator));
    let tile = if is_backwards { tiles - 1 - inputs.workgroup() } else { inputs.workgroup() };

    // A subgroup takes `items` rows, with a lane for each column.
    let first_of = |tile: Value, subgroup: Value| {
        tile * (spec.threads * items) + (subgroup * (lanes * items) + lane).convert(tile.ty())
    };
    let first = first_of(tile, own_subgroup);
    let positions = (0..items).map(|row| first + row * lanes);
    // Positions past the end load the last value again, so that no branch keeps the loads from
    // overlapping.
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

    // Computes the total of an earlier, full tile that has not posted it in time. One subgroup
    // makes the joins of a whole workgroup, in the same order. This is rare, so it uses loops,
    // which take few registers.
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

    // These hold each subgroup's total at first, and then the join of all that comes before that
    // subgroup.
    let shared = SharedValues::new(&types, subgroups);
    ir::if_then(lane.equals(0), || shared.set(own_subgroup, &total));
    ir::barrier();
    ir::if_then(own_subgroup.equals(0), || {
        let is_there = lane.lt(subgroups);
        let totals = shared.get(&types, lane.min(subgroups - 1));
        let scanned = subgroup.scan(subgroup.or_identity(is_there, &totals));
        let tree = TotalsTree { subgroup, address, tiles, polls };
        let earlier = tree.exchange(tile, &subgroup.last(&scanned), total_of);
        let before = operator.join(&earlier, &subgroup.below(&scanned, 1));
        ir::if_then(is_there, || shared.set(lane, &before));
    });
    ir::barrier();

    let before = shared.get(&types, own_subgroup);
    for (position, row) in iter::zip(positions, rows) {
        let value = operator.join(&before, &row);
        ir::if_then(position.lt(source.len), || output.store(operator, position, value));
    }
    source
}
