//! Unrolls the innermost counted loops that load from memory, so that a thread waits for many loads at
//! once. The copies test for a fault only once, which a driver could not allow itself.

use super::cost::cost;
use super::counted_loop::CountedLoop;
use crate::ir::{self, Block, Statement, Variable};
use crate::tuning::{
    MAX_FURTHER_UNROLLED_COST, MAX_TOTAL_UNROLLED_COST, MAX_UNROLL_FACTOR, MAX_UNROLLED_COST,
    USUAL_UNROLL_FACTOR,
};

/// The block with its loops unrolled, and whether it has changed. The result defines values repeatedly.
/// The loops with the `cold` counters seldom run.
pub(super) fn unrolled(block: Block, cold: &[Variable]) -> (Block, bool) {
    unrolled_after(&[], block, cold, &mut { MAX_TOTAL_UNROLLED_COST })
}

/// `before` are the statements that run just before the block, in the blocks that enclose it.
fn unrolled_after(
    before: &[&[Statement]],
    block: Block,
    cold: &[Variable],
    budget: &mut usize,
) -> (Block, bool) {
    let (mut result, mut has_changed) = (Block::new(), false);
    for mut statement in block {
        if statement.blocks().next().is_none() {
            result.push(statement);
            continue;
        }
        let before = &[before, &[&result[..]]].concat()[..];
        if let Statement::Loop(iteration) = &statement
            && let Some(counted) =
                CountedLoop::of(iteration).filter(|it| !cold.contains(&it.counter))
            && *budget > 0
            && let Some(copies) = in_place_of(iteration, &counted, start(before, counted.counter))
        {
            *budget = budget.saturating_sub(cost(&copies));
            result.extend(copies);
            has_changed = true;
            continue;
        }
        let before = if matches!(statement, Statement::Loop(_)) { &[] } else { before };
        for inner in statement.blocks_mut() {
            let changed;
            (*inner, changed) = unrolled_after(before, std::mem::take(inner), cold, budget);
            has_changed |= changed;
        }
        result.push(statement);
    }
    (result, has_changed)
}

/// The constant that `counter` holds after `before`, if it is known.
fn start(before: &[&[Statement]], counter: Variable) -> Option<i128> {
    let writes = |it: &Statement| matches!(*it, Statement::Set(variable, _) if variable == counter);
    match before.iter().copied().flatten().rfind(|it| ir::any(std::slice::from_ref(it), &writes))? {
        Statement::Set(_, value) => value.known(),
        _ => None,
    }
}

fn in_place_of(iteration: &Block, counted: &CountedLoop, start: Option<i128>) -> Option<Block> {
    let CountedLoop { counter, index, end, header, body, stops_at_a_fault } = counted;
    if !counted.can_be_copied() || !ir::any(body, &|it| matches!(it, Statement::Load { .. })) {
        return None;
    }
    let ends = start.zip(end.known());
    let len = ends.map(|(start, end)| (end - start).max(0) as u64);
    let (cost, may_be_short) = (cost(body), len.is_none() && *stops_at_a_fault);
    let most = if may_be_short { USUAL_UNROLL_FACTOR } else { MAX_UNROLL_FACTOR };
    let affordable =
        (MAX_UNROLLED_COST / cost).min(USUAL_UNROLL_FACTOR).max(MAX_FURTHER_UNROLLED_COST / cost);
    let factor = 1_u64 << affordable.min(most).checked_ilog2().filter(|&it| it > 0)?;
    let copies = |count| (0..count).for_each(|_| ir::append([&header[..], body].concat()));
    Some(ir::block(|| {
        if len.is_none_or(|len| len >= factor) {
            ir::append(header.clone());
            let unsigned = index.ty.unsigned();
            let left = index.lt(*end).select(end.convert(unsigned) - index.convert(unsigned), 0);
            // The copies define the header's values again.
            let (first, left) = (index.copy(), left.copy());
            ir::for_range(left.like(0), left >> factor.ilog2(), 1, |round| {
                if *stops_at_a_fault {
                    ir::break_if(ir::FAULT.get().differs(0));
                }
                ir::assume((round * factor + (factor - 1)).lt(left));
                counter.set(first + (round * factor).convert(index.ty));
                copies(factor);
            });
        }
        match ends.zip(len) {
            Some(((start, _), len)) => {
                counter.set(start + i128::from(len / factor * factor));
                copies(len % factor);
                ir::append(header.clone());
            }
            None => ir::push(Statement::Loop(iteration.clone())),
        }
    }))
}

#[cfg(test)]
mod tests {
    use super::super::testing::{count, input, optimised, outcome, traced};
    use super::*;
    use crate::ir::{Type, Value};

    /// Stores a checksum of the words from `start` to `end`, which depends on their order.
    fn checksum(start: Value, end: Value) {
        let (words, total) = (input(Type::U64, 0), Variable::new(Value::u32(0)));
        ir::for_range(start, end, 1, |at| {
            total.set(total.get() * 3 + ir::load(Type::U32, words + at.convert(Type::U64) * 4));
        });
        ir::store(words, total.get());
    }

    #[test]
    fn every_length_runs_each_iteration_once_and_in_order() {
        for ty in [Type::U32, Type::I32, Type::U64] {
            for (start, end) in [(0, 0), (5, 2), (0, 3), (1, 17), (3, 32), (7, 60)] {
                let unknown = || checksum(input(ty, 1), input(ty, 2));
                let known = || checksum(Value::constant(ty, start), Value::constant(ty, end));
                let inputs = [4096, start, end];
                let expected = outcome(&traced(unknown), &inputs);
                assert_eq!(outcome(&optimised(unknown), &inputs), expected);
                assert_eq!(outcome(&optimised(known), &inputs), expected);
            }
        }
    }

    #[test]
    fn the_last_iterations_need_a_loop_only_if_their_number_is_unknown() {
        let loads = |block: Block| count(&block, |it| matches!(it, Statement::Load { .. }));
        let known = optimised(|| checksum(Value::u32(0), Value::u32(1024 + 3)));
        assert_eq!(loads(known), MAX_UNROLL_FACTOR + 3);
        let unknown = optimised(|| checksum(Value::u32(0), input(Type::U32, 1)));
        assert_eq!(loads(unknown), MAX_UNROLL_FACTOR + 1);
    }

    #[test]
    fn a_loop_whose_end_moves_is_left_alone() {
        let block = optimised(|| {
            let (at, end) = (Variable::new(Value::u32(0)), Variable::new(Value::u32(99)));
            ir::repeat(|| {
                ir::break_if(at.get().ge(end.get()));
                end.set(ir::load(Type::U32, at.get().convert(Type::U64) * 4));
                at.set(at.get() + 1);
            });
        });
        assert_eq!(count(&block, |it| matches!(it, Statement::Load { .. })), 1);
    }
}
