//! Joins a tile's values into one. The order depends on the length and the workgroup size alone.

use std::iter;

use wakeline_kernel::ErasedReducer;
use wakeline_kernel::ir::{self, Type, Value, Variable};

use super::inputs::Inputs;
use super::source::{Tile, ValueSource};
use super::spec::ShaderSpec;
use super::values::{Accumulator, SharedValues, is_wide};
use crate::gpu::tuning;

pub(super) fn build<'a>(
    spec: &'a ShaderSpec,
    inputs: &mut Inputs,
    operator: ErasedReducer,
) -> ValueSource<'a> {
    let types = operator.types();
    let (items, spacing) = (inputs.size(), inputs.address());
    let results: Vec<_> = types.iter().map(|_| inputs.address()).collect();
    let source = ValueSource::new(spec, inputs, Some(operator));
    let tile = Tile::new(spec, inputs, &source, items);

    let total = Accumulator::new(&operator.identity());
    let join = |value: &[Value]| total.join(operator, value);
    let batch = if is_wide(&types) { 1 } else { tuning::LOAD_BATCH };
    if operator.commutative {
        source.sweep_tile(&tile, spec.threads, batch, join);
    } else {
        let first = tile.start + tile.thread * items;
        source.sweep(first, (first + items).min(tile.end), 1, batch, |_, value| join(value));
    }

    join_across(spec.threads, operator, &total);
    ir::if_then(tile.thread.equals(0), || {
        let offset = tile.group.convert(Type::U64) * spacing;
        let store = |(&first, scalar): (&Value, Value)| ir::store(first + offset, scalar);
        if operator.result_len() == types.len() {
            return iter::zip(&results, total.get()).for_each(store);
        }
        // Only the last dispatch, whose one workgroup has a spacing of 0, has a final result to
        // check for overflow.
        let is_last = spacing.equals(0);
        ir::if_then(is_last, || iter::zip(&results, operator.result(total.get())).for_each(store));
        ir::if_then(!is_last, || iter::zip(&results, total.get()).for_each(store));
    });
    source
}

/// Joins the totals of all threads, in thread order. The result is in thread 0's `total`, and in
/// the first of the shared values that this returns.
pub(super) fn join_across(
    threads: u32,
    operator: ErasedReducer,
    total: &Accumulator,
) -> SharedValues {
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
    for gap in iter::successors(Some(1), |gap| Some(gap * tuning::JOIN_RADIX))
        .take_while(|&gap| gap < threads)
    {
        ir::barrier();
        let first = thread * (gap * tuning::JOIN_RADIX);
        ir::if_then(first.lt(threads), || {
            total.set(&shared.get(&types, first));
            for offset in
                (1..tuning::JOIN_RADIX).map(|k| k * gap).filter(|&offset| offset < threads)
            {
                let is_there = match threads % (gap * tuning::JOIN_RADIX) {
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
