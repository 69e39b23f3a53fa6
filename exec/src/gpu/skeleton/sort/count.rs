//! The shaders that find, for each tile and digit, how many keys of earlier tiles have that digit.
//!
//! The places past the end of the last tile count as the highest digit. No key comes after those, so
//! they move none.

use wakeline_kernel::ir::{self, Array, Type, Value, Variable};

use super::round::{Round, Table};
use super::spec::{COLUMNS, DIGITS, Tiling};
use super::tile::{KeyTile, digit_of, ordinal_of};
use crate::gpu::skeleton::inputs::Inputs;
use crate::gpu::tuning::{SORT_COLUMNS_PER_WORKGROUP, SORT_GROUPS_PER_THREAD};

pub(super) fn count(round: &Round, tiling: Tiling, group: Value) {
    let (Tiling { key, threads, .. }, [keys, _]) = (tiling, round.keys);
    let (thread, counts) = (ir::local_id(0), Array::shared(Type::U32, COLUMNS));
    let for_own_of = |columns: u32, action: &dyn Fn(Value)| {
        for column in (0..columns).step_by(threads as usize).map(|first| thread + first) {
            ir::if_then(column.lt(columns), || action(column));
        }
    };
    let write = |table: Table, row, columns| {
        for_own_of(columns, &|column| ir::store(table.entry(row, column), counts.get(column)));
    };
    let bits = key.unsigned();
    let first_ordinal = ordinal_of(key, ir::load(bits, keys).convert(bits.in_words()));
    let differences = Variable::new(first_ordinal.like(0));

    for_own_of(COLUMNS, &|column| counts.set(column, 0));
    let (first, tiles) = (group * round.tiles_per_group, (round.len - 1) / tiling.len() + 1);
    ir::for_range(first, tiles.min(first + round.tiles_per_group), 1, |number| {
        let tile = KeyTile::new(tiling, number, round.len, (thread, threads));
        let ordinals = tile.load_keys(keys);
        write(round.tiles, number, DIGITS);
        ir::barrier();
        for (ordinal, place) in ordinals.into_iter().zip(tile.places()) {
            counts.fetch_add(digit_of(ordinal, round.shift), Value::u32(1));
            differences.set(differences.get() | tile.has(place).select(ordinal ^ first_ordinal, 0));
        }
        ir::barrier();
    });
    for byte in 0..key.size() {
        let differs = digit_of(differences.get(), Value::u32(8 * byte)).differs(0);
        ir::if_then(differs, || _ = counts.fetch_add(Value::u32(DIGITS + byte), Value::u32(1)));
    }
    ir::barrier();
    write(round.groups, group, COLUMNS);
}

/// A workgroup takes a few neighbouring columns, and each thread takes one of those in a run of groups.
pub(super) fn offsets(inputs: &mut Inputs, threads: u32) {
    let (groups, table) = (inputs.next(Type::U32), Table(inputs.address()));
    let (thread, columns) = (ir::local_id(0), SORT_COLUMNS_PER_WORKGROUP);
    let column = inputs.workgroup().convert(Type::U32) * columns + thread % columns;
    let first = thread / columns * SORT_GROUPS_PER_THREAD;
    let own = Vec::from_iter((0..SORT_GROUPS_PER_THREAD).map(|at| first + at));
    let load = |&group: &Value| {
        let count = Variable::new(Value::u32(0));
        let address = table.entry(group, column);
        ir::if_then(group.lt(groups), || count.set(ir::load(Type::U32, address)));
        count.get()
    };
    let counts = Vec::from_iter(own.iter().map(load));
    let total = counts.iter().fold(Value::u32(0), |sum, &count| sum + count);

    let sums = [(); 2].map(|()| Array::shared(Type::U32, threads));
    let steps = (columns.ilog2()..threads.ilog2()).zip(sums.iter().cycle());
    let running = steps.fold(total, |sum, (step, sums)| {
        sums.set(thread, sum);
        ir::barrier();
        let lower = sums.get((thread + (threads - (1 << step))) % threads);
        sum + thread.ge(1_u32 << step).select(lower, 0)
    });

    let mut before = running - total;
    for (group, count) in own.into_iter().zip(counts) {
        ir::if_then(group.lt(groups), || ir::store(table.entry(group, column), before));
        before = before + count;
    }
    ir::if_then(thread.ge(threads - columns), || {
        ir::store(table.total(column), running);
    });
}
