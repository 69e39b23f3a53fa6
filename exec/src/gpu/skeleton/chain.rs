//! Scans in one pass over memory. A tile stays in registers while it waits for the earlier ones, so
//! this needs a device that runs workgroups in order.

use std::iter;

use wakeline_kernel::ir::{self, Value};

use super::board::Board;
use super::reduce::partial_addresses;
use super::subgroup::Subgroup;
use super::{Blueprint, Inputs, SharedValues, Source};

pub(super) fn build<'a>(
    blueprint: &'a Blueprint,
    inputs: &mut Inputs,
    subgroup: Subgroup,
    items: u32,
    inclusive: bool,
) -> Source<'a> {
    let Subgroup { operator, lanes, lane } = subgroup;
    let (types, subgroups) = (operator.types(), blueprint.threads / lanes);
    let (tiles, output, address) = (inputs.size(), inputs.address(), inputs.address());
    let source = Source::new(blueprint, inputs, Some(operator));
    let (tile, own_subgroup) = (inputs.workgroup(), ir::local_id(0) / lanes);

    // A subgroup takes `items` rows, with a lane for each column.
    let within = own_subgroup * (lanes * items) + lane;
    let first = tile * (blueprint.threads * items) + within.convert(tile.ty());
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

    // First each subgroup's total, and then the join of all that comes before it.
    let shared = SharedValues::new(&types, subgroups);
    ir::if_then(lane.equals(0), || shared.set(own_subgroup, &total));
    ir::barrier();
    ir::if_then(own_subgroup.equals(0), || {
        let is_there = lane.lt(subgroups);
        let totals = shared.get(&types, lane.min(subgroups - 1));
        let scanned = subgroup.scan(subgroup.or_identity(is_there, &totals));
        let earlier = Board { subgroup, address, tiles }.exchange(tile, &subgroup.last(&scanned));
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
