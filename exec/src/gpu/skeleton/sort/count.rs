//! The shaders that find, for each tile and digit, how many keys of earlier tiles have that digit.
//!
//! The places past the end of the last tile count as the highest digit. No key comes after those, so
//! they move none.

use wakeline_kernel::ir::{self, Array, Type, Value, Variable};

use super::spec::{DIGITS, Tiling};
use super::tile::{Tile, digit_of, entry_of};
use crate::gpu::skeleton::inputs::Inputs;
use crate::gpu::tuning::{SORT_DIGITS_PER_WORKGROUP, SORT_GROUPS_PER_THREAD};

pub(super) fn count(inputs: &mut Inputs, tiling: Tiling) {
    let [len, shift, tiles_per_group] = [(); 3].map(|()| inputs.next(Type::U32));
    let [of_tiles, of_groups, keys] = [(); 3].map(|()| inputs.address());
    let (thread, group) = (ir::local_id(0), inputs.workgroup().convert(Type::U32));
    let counts = Array::shared(Type::U32, DIGITS);
    let for_own_digits = |action: &dyn Fn(Value)| {
        for digit in (0..DIGITS).step_by(tiling.threads as usize).map(|first| thread + first) {
            ir::if_then(digit.lt(DIGITS), || action(digit));
        }
    };
    let write = |table, row| for_own_digits(&|it| ir::store(entry_of(table, row, it), counts.get(it)));

    for_own_digits(&|digit| counts.set(digit, 0));
    let (first, tiles) = (group * tiles_per_group, (len - 1) / tiling.len() + 1);
    ir::for_range(first, tiles.min(first + tiles_per_group), 1, |number| {
        let ordinals = Tile::new(tiling, number, len, (thread, tiling.threads)).load_keys(keys);
        write(of_tiles, number);
        ir::barrier();
        for ordinal in ordinals {
            counts.fetch_add(digit_of(ordinal, shift), Value::u32(1));
        }
        ir::barrier();
    });
    write(of_groups, group);
}

/// A workgroup takes a few neighbouring digits, and each thread takes one of those in a run of groups.
pub(super) fn offsets(inputs: &mut Inputs, threads: u32) {
    let (groups, of_groups) = (inputs.next(Type::U32), inputs.address());
    let (thread, columns) = (ir::local_id(0), SORT_DIGITS_PER_WORKGROUP);
    let digit = inputs.workgroup().convert(Type::U32) * columns + thread % columns;
    let first = thread / columns * SORT_GROUPS_PER_THREAD;
    let own = Vec::from_iter((0..SORT_GROUPS_PER_THREAD).map(|at| first + at));
    let load = |&group: &Value| {
        let count = Variable::new(Value::u32(0));
        let address = entry_of(of_groups, group, digit);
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
        ir::if_then(group.lt(groups), || ir::store(entry_of(of_groups, group, digit), before));
        before = before + count;
    }
    ir::if_then(thread.ge(threads - columns), || {
        ir::store(entry_of(of_groups - 4 * DIGITS, Value::u32(0), digit), running);
    });
}
