//! Joins a tile's values into one. The order depends on the length and the workgroup size alone.

use std::iter;

use wakeline_kernel::Operator;
use wakeline_kernel::ir::{self, Type, Value, Variable};

use super::{Accumulator, BATCH, Blueprint, Inputs, SharedValues, Source, Tile};

/// How many neighbours a thread joins between two barriers.
const RADIX: u32 = 8;

/// Whether a value has so many scalars that a shader should hold few copies of the code that moves
/// it. Compile time grows faster than their number.
pub(super) fn is_wide(types: &[Type]) -> bool {
    types.len() > 8
}

/// The room for one scalar of a partial result. Where all are alike, that is a view's layout.
fn scalar_bytes(types: &[Type]) -> u32 {
    types.iter().map(|ty| ty.size()).max().unwrap_or(4)
}

/// The room for one scalar of a partial result, and for the whole of one.
pub(in crate::gpu) fn partial_bytes(types: &[Type]) -> (u64, u64) {
    (scalar_bytes(types).into(), u64::from(scalar_bytes(types)) * types.len() as u64)
}

/// The address of each scalar of the partial result at `position`.
pub(super) fn partial_addresses(first: Value, position: Value, types: &[Type]) -> Vec<Value> {
    let (scalar, whole) = partial_bytes(types);
    let address = first + position.convert(Type::U64) * whole;
    (0..types.len() as u64).map(|at| address + at * scalar).collect()
}

pub(super) fn load_partial(first: Value, position: Value, types: &[Type]) -> Vec<Value> {
    let addresses = partial_addresses(first, position, types);
    iter::zip(types, addresses).map(|(&ty, address)| ir::load(ty, address)).collect()
}

pub(super) fn build<'a>(
    blueprint: &'a Blueprint,
    inputs: &mut Inputs,
    operator: Operator,
) -> Source<'a> {
    let types = operator.types();
    let (items, spacing) = (inputs.size(), inputs.address());
    let results: Vec<_> = types.iter().map(|_| inputs.address()).collect();
    let source = Source::new(blueprint, inputs, Some(operator));
    let tile = Tile::new(blueprint, inputs, &source, items);

    let total = Accumulator::new(&operator.identity());
    let join = |_, value: &[Value]| total.join(operator, value);
    let batch = if is_wide(&types) { 1 } else { BATCH };
    if operator.commutative {
        // Neighbouring threads read neighbouring elements.
        source.sweep(tile.start + tile.thread, tile.end, blueprint.threads, batch, join);
    } else {
        let first = tile.start + tile.thread * items;
        source.sweep(first, (first + items).min(tile.end), 1, batch, join);
    }

    join_across(blueprint.threads, operator, &total);
    ir::if_then(tile.thread.equals(0), || {
        let offset = tile.group.convert(Type::U64) * spacing;
        let store = |(&first, scalar): (&Value, Value)| ir::store(first + offset, scalar);
        if operator.result_len() == types.len() {
            return iter::zip(&results, total.get()).for_each(store);
        }
        // Only the last workgroup, which has no spacing, has a result to check.
        let is_last = spacing.equals(0);
        ir::if_then(is_last, || iter::zip(&results, operator.result(total.get())).for_each(store));
        ir::if_then(!is_last, || iter::zip(&results, total.get()).for_each(store));
    });
    source
}

/// Leaves the join of all threads' totals, in their order, in thread 0's and in the first of the
/// shared values.
pub(super) fn join_across(threads: u32, operator: Operator, total: &Accumulator) -> SharedValues {
    let (types, thread) = (operator.types(), ir::local_id(0));
    let shared = SharedValues::new(&types, threads);
    if is_wide(&types) {
        let gap = Variable::new(Value::u32(1));
        ir::repeat(|| {
            let step = gap.get();
            shared.set(thread, &total.get());
            ir::break_if(step.ge(threads));
            ir::barrier();
            let is_left = (thread & (step * 2 - 1)).equals(0) & (thread + step).lt(threads);
            ir::if_then(is_left, || total.join(operator, &shared.get(&types, thread + step)));
            ir::barrier();
            gap.set(step * 2);
        });
        return shared;
    }
    shared.set(thread, &total.get());
    for gap in iter::successors(Some(1), |gap| Some(gap * RADIX)).take_while(|&gap| gap < threads) {
        ir::barrier();
        let first = thread * (gap * RADIX);
        ir::if_then(first.lt(threads), || {
            total.set(&shared.get(&types, first));
            for offset in (1..RADIX).map(|k| k * gap).filter(|&offset| offset < threads) {
                let is_there = match threads % (gap * RADIX) {
                    0 => Value::bool(true),
                    _ => (first + offset).lt(threads),
                };
                ir::if_then(is_there, || total.join(operator, &shared.get(&types, first + offset)));
            }
            shared.set(first, &total.get());
        });
    }
    shared
}
