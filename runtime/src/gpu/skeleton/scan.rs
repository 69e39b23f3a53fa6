//! Scans a tile, starting from the join of all earlier tiles.
//!
//! Vulkan promises no progress between workgroups, so none waits for another: earlier dispatches
//! reduce the tiles and scan those totals.

use std::iter;

use super::reduce::{load_partial, partial_addresses};
use super::{Accumulator, Blueprint, Inputs, SharedValues, Source, Tile};
use crate::kernel::Operator;
use crate::kernel::ir::{self, Value};

/// The shared memory that a workgroup needs, for values of this size.
pub(in crate::gpu) fn shared_bytes(threads: u32, items: u32, value_bytes: u64) -> u64 {
    u64::from(threads * (items + 2) + threads.div_ceil(threads.isqrt())) * value_bytes
}

pub(super) fn build<'a>(
    blueprint: &'a Blueprint,
    inputs: &mut Inputs,
    operator: Operator,
    items: u32,
    inclusive: bool,
) -> Source<'a> {
    let (types, threads) = (operator.types(), blueprint.threads);
    let (output, prefixes) = (inputs.address(), inputs.address());
    let source = Source::new(blueprint, inputs, &types);
    let tile = Tile::new(blueprint, inputs, &source, source.len.like(items));

    let before = Accumulator::new(&operator.identity());
    ir::if_then(prefixes.differs(0), || before.set(&load_partial(prefixes, tile.group, &types)));

    // Memory is read and written with neighbouring threads on neighbouring elements, and scanned
    // with each thread on a run of its own. A gap after each run spreads them over the banks.
    let staged = SharedValues::new(&types, threads * (items + 1));
    let slot = |position: Value| {
        let within = (position - tile.start).convert(ir::Type::U32);
        within + within / items
    };
    let stage = |position, value: &[Value]| staged.set(slot(position), value);
    source.sweep(tile.start + tile.thread, tile.end, threads, items, stage);
    ir::barrier();

    let (first, first_slot) = (tile.start + tile.thread * items, ir::local_id(0) * (items + 1));
    let mut running = vec![operator.identity()];
    for item in 0..items {
        let is_there = (first + item).lt(tile.end);
        let value = iter::zip(staged.get(&types, first_slot + item), operator.identity());
        let value: Vec<_> = value.map(|(scalar, none)| is_there.select(scalar, none)).collect();
        running.push(if item == 0 {
            value
        } else {
            operator.join(&running[item as usize], &value)
        });
    }

    join_earlier_threads(threads, operator, &running[items as usize], &before);
    for (item, own) in (0..items).zip(&running[usize::from(inclusive)..]) {
        staged.set(first_slot + item, &operator.join(&before.get(), own));
    }
    ir::barrier();

    for position in (0..items).map(|item| tile.start + tile.thread + item * threads) {
        ir::if_then(position.lt(tile.end), || {
            let addresses = partial_addresses(output, position, &types);
            iter::zip(addresses, staged.get(&types, slot(position)))
                .for_each(|(to, it)| ir::store(to, it));
        });
    }
    source
}

/// Joins the totals of all earlier threads to `before`.
fn join_earlier_threads(threads: u32, operator: Operator, total: &[Value], before: &Accumulator) {
    let (types, thread, row) = (operator.types(), ir::local_id(0), threads.isqrt());
    let rows = threads.div_ceil(row);
    let (totals, row_totals) =
        (SharedValues::new(&types, threads), SharedValues::new(&types, rows));
    // Replaces each value by the join of those before it, and gives the join of all.
    let scan = |values: &SharedValues, start: Value, end: Value| {
        let sum = Accumulator::new(&operator.identity());
        ir::for_range(start, end, 1, |at| {
            let value = values.get(&types, at);
            values.set(at, &sum.get());
            sum.join(operator, &value);
        });
        sum.get()
    };

    totals.set(thread, total);
    ir::barrier();
    ir::if_then(thread.lt(rows), || {
        let start = thread * row;
        row_totals.set(thread, &scan(&totals, start, (start + row).min(threads)));
    });
    ir::barrier();
    ir::if_then(thread.equals(0), || drop(scan(&row_totals, Value::u32(0), Value::u32(rows))));
    ir::barrier();
    before.join(operator, &row_totals.get(&types, thread / row));
    before.join(operator, &totals.get(&types, thread));
}
