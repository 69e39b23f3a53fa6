//! Moves the bounds checks that ranges could not prove out of the innermost counted loops.
//!
//! An index that never falls as the counter rises is in bounds in every iteration if it is in the first
//! and in the last. So the loop gets a second version without such checks, which runs if they hold at both
//! ends. Otherwise the original runs, and has its fault where it always had.

use super::counted_loop::CountedLoop;
use super::{Map, Set};
use crate::ir::{self, Binary, Block, Comparison, Operation, Statement, Type, Value, Variable};
use crate::tuning::VERSIONING_OVERHEAD;

/// The block with its loops versioned. It defines values repeatedly. The counters of the loops that
/// keep their checks, and so seldom run, are added to `cold`. The new statements come out of `budget`.
pub(super) fn hoisted(block: Block, cold: &mut Vec<Variable>, budget: &mut usize) -> Block {
    let mut result = Block::new();
    for mut statement in block {
        if let Statement::Loop(iteration) = &statement
            && let Some(left) = budget.checked_sub(ir::size(iteration) + VERSIONING_OVERHEAD)
            && let Some(versions) = versions(iteration, cold)
        {
            *budget = left;
            result.extend(versions);
            continue;
        }
        statement
            .blocks_mut()
            .for_each(|inner| *inner = hoisted(std::mem::take(inner), cold, budget));
        result.push(statement);
    }
    result
}

fn versions(iteration: &Block, cold: &mut Vec<Variable>) -> Option<Block> {
    let counted =
        CountedLoop::of(iteration).filter(|it| it.can_be_copied() && is_unsigned(it.index.ty))?;
    let trends = Trends::of(iteration, counted.index);
    let mut checks = trends.checks(iteration);
    // The header also runs when the loop ends, so what it compares need not hold.
    checks.retain(|check| {
        !counted.header.iter().any(|it| matches!(it, Statement::Define(value, _) if value == check))
    });
    if checks.is_empty() {
        return None;
    }
    Some(ir::block(|| {
        ir::append(counted.header.clone());
        let all_hold = trends.guard(&checks, [counted.index, counted.end - 1]);
        let mut unchecked = iteration.clone();
        change_each(&mut unchecked, &|statement| match statement {
            Statement::Define(value, how) if checks.contains(value) => {
                *how = Operation::copy(Value::bool(true))
            }
            _ => {}
        });
        let checked = ir::block(|| {
            let (counter, mut body) = (Variable::new(counted.counter.get()), iteration.clone());
            change_each(&mut body, &|statement| match statement {
                Statement::Define(_, Operation::Get(it)) | Statement::Set(it, _)
                    if *it == counted.counter =>
                {
                    *it = counter
                }
                _ => {}
            });
            ir::push(Statement::Loop(body));
            counted.counter.set(counter.get());
            cold.push(counter);
        });
        ir::append_if(all_hold, vec![Statement::Loop(unchecked)], checked);
        // Later code may use the header's values.
        ir::append(counted.header.clone());
    }))
}

fn change_each(block: &mut Block, change: &impl Fn(&mut Statement)) {
    for statement in block {
        change(statement);
        statement.blocks_mut().for_each(|inner| change_each(inner, change));
    }
}

fn is_unsigned(ty: Type) -> bool {
    matches!(ty, Type::U32 | Type::U64)
}

#[derive(Clone, Copy, PartialEq)]
enum Trend {
    Constant,
    /// It never falls from one iteration to the next, unless it wraps.
    Rising,
    Irregular,
}

/// How each value of an iteration changes with the counter.
struct Trends<'a> {
    index: Value,
    /// The values that the loop computes. All others are constant.
    values: Map<Value, (Trend, Option<&'a Operation>)>,
    /// Those that are not irregular, in order.
    regular: Vec<Value>,
}

impl<'a> Trends<'a> {
    fn of(iteration: &'a Block, index: Value) -> Self {
        let written = ir::written_variables(&[iteration]);
        let mut trends = Self { index, values: Map::default(), regular: Vec::new() };
        ir::visit(iteration, &mut |statement| match statement {
            Statement::Define(value, operation) => {
                let trend = match operation {
                    _ if *value == index => Trend::Rising,
                    Operation::Get(variable) if !written.contains(variable) => Trend::Constant,
                    _ => trends.of_result(value.ty, operation),
                };
                trends.values.insert(*value, (trend, Some(operation)));
                trends.regular.extend((trend != Trend::Irregular).then_some(*value));
            }
            Statement::Load { lanes, .. } => {
                trends.values.extend(lanes.iter().map(|&lane| (lane, (Trend::Irregular, None))));
            }
            _ => {}
        });
        trends
    }

    fn trend(&self, value: Value) -> Trend {
        self.values.get(&value).map_or(Trend::Constant, |it| it.0)
    }

    fn operation(&self, value: Value) -> Option<&'a Operation> {
        self.values.get(&value)?.1
    }

    fn of_result(&self, ty: Type, operation: &Operation) -> Trend {
        use Trend::*;
        let trends: Vec<_> = operation.operands().into_iter().map(|it| self.trend(it)).collect();
        match (operation, &trends[..]) {
            // A division may be safe only where it stands.
            (Operation::Binary(Binary::Div | Binary::Rem, ..), _) => Irregular,
            _ if operation.is_pure() && trends.iter().all(|&it| it == Constant) => Constant,
            _ if !is_unsigned(ty) => Irregular,
            (
                Operation::Binary(Binary::Add | Binary::Mul, ..),
                [Rising, Constant] | [Constant, Rising],
            )
            | (Operation::Binary(Binary::Sub, ..), [Rising, Constant])
            | (Operation::Convert(_) | Operation::Opaque(_), [Rising]) => Rising,
            (Operation::Binary(Binary::Shl, _, count), [Rising, _])
                if matches!(count.known(), Some(..32)) =>
            {
                Rising
            }
            _ => Irregular,
        }
    }

    /// The comparisons that must hold for there to be no fault, and that can be tested before the loop.
    fn checks(&self, iteration: &Block) -> Vec<Value> {
        let mut pending = Vec::new();
        ir::visit(iteration, &mut |statement| {
            if let Statement::Set(ir::FAULT, code) = *statement
                && let Some(&Operation::Select { condition, .. }) = self.operation(code)
            {
                pending.push(condition);
            }
        });
        let (mut checks, mut seen) = (Vec::new(), Set::default());
        while let Some(condition) = pending.pop() {
            match self.operation(condition).filter(|_| seen.insert(condition)) {
                Some(&Operation::Binary(Binary::And | Binary::Or, a, b)) => pending.extend([a, b]),
                Some(&Operation::Compare(Comparison::Less | Comparison::LessOrEqual, a, b)) => {
                    let trends = [self.trend(a), self.trend(b)];
                    let is_regular =
                        trends.contains(&Trend::Constant) && !trends.contains(&Trend::Irregular);
                    checks.extend((is_regular && is_unsigned(a.ty)).then_some(condition));
                }
                _ => {}
            }
        }
        checks
    }

    /// Records whether the checks hold at both of these counts, with nothing wrapping in between.
    fn guard(&self, checks: &[Value], counts: [Value; 2]) -> Value {
        let mut needed: Set<_> =
            checks.iter().flat_map(|&it| self.definition(it).operands()).collect();
        for &value in self.regular.iter().rev() {
            if needed.contains(&value) {
                needed.extend(self.definition(value).operands());
            }
        }
        let operands = self.regular.iter().filter(|it| needed.contains(it));
        let slice: Vec<_> = operands.chain(checks).copied().collect();
        let ends = counts.map(|count| self.evaluated(&slice, count));
        let at = |end: usize, value: Value| ends[end].get(&value).copied().unwrap_or(value);

        let mut all_hold =
            checks.iter().fold(Value::bool(true), |all, &it| all & at(0, it) & at(1, it));
        for &value in slice.iter().filter(|&&it| self.trend(it) == Trend::Rising) {
            // A sum that wraps ends below its start. A product, or a cut, could wrap all the way round.
            let last = |operand| at(1, operand).convert(Type::U64);
            let is_small = |wide: Value| wide.le(u32::MAX);
            let product = |a: Value, b: Value| {
                is_small(a)
                    & is_small(b)
                    & if value.ty == Type::U32 { is_small(a * b) } else { Value::bool(true) }
            };
            all_hold = all_hold
                & match *self.definition(value) {
                    Operation::Binary(Binary::Mul, a, b) => product(last(a), last(b)),
                    Operation::Binary(Binary::Shl, a, count) => {
                        product(last(a), Value::u64(1) << count)
                    }
                    Operation::Convert(wide) if value.ty == Type::U32 => is_small(last(wide)),
                    _ => at(0, value).le(at(1, value)),
                };
        }
        all_hold
    }

    fn definition(&self, value: Value) -> &'a Operation {
        self.operation(value).expect("a regular value is no load")
    }

    /// Records these values as they are in the iteration with this count.
    fn evaluated(&self, slice: &[Value], count: Value) -> Map<Value, Value> {
        let mut copies = Map::default();
        copies.insert(self.index, count);
        for &value in slice.iter().filter(|&&it| it != self.index) {
            let (copy, mut operation) = (ir::new_value_like(value), self.definition(value).clone());
            operation.change_operands(|operand| copies.get(&operand).copied().unwrap_or(operand));
            ir::push(Statement::Define(copy, operation));
            copies.insert(value, copy);
        }
        copies
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{count, input, optimised, outcome, traced};
    use super::*;

    /// Sums the elements `k * stride + offset` of a slice, for `k` from `start` to `end`.
    fn strided_sum(ty: Type) {
        let [start, end, stride, offset, len] = [0, 1, 2, 3, 4].map(|at| input(ty, at));
        let total = Variable::new(Value::u32(0));
        ir::for_range(start, end, 1, |k| {
            ir::break_if(ir::FAULT.get().differs(0));
            let at = k * stride + offset;
            ir::require(at.lt(len), "index out of bounds");
            let address = at.lt(len).select(at, 0).convert(Type::U64) * 4;
            total.set(total.get() * 3 + ir::load(Type::U32, address));
        });
        ir::unless_faulted(|| ir::store(Value::u64(1), total.get()));
    }

    #[test]
    fn only_the_version_that_seldom_runs_has_a_check() {
        let block = optimised(|| strided_sum(Type::U32));
        assert!(count(&block, |it| matches!(it, Statement::Load { .. })) > 2);
        assert_eq!(
            count(
                &block,
                |it| matches!(it, Statement::Set(ir::FAULT, code) if code.known().is_none())
            ),
            1
        );
    }

    #[test]
    fn a_fault_is_found_even_if_both_ends_are_in_bounds() {
        for ty in [Type::U32, Type::U64] {
            let (plain, fast) = (traced(|| strided_sum(ty)), optimised(|| strided_sum(ty)));
            let (half, last) = (1 << (ty.bits() - 1), ty.bounds().1 as u64);
            let mut faults = [0; 2];
            for (start, end) in [(0, 0), (0, 1), (0, 3), (0, 5), (2, 9), (7, 2), (last - 6, last)] {
                for stride in [0, 1, 3, half, half / 2, half + 1, last] {
                    for (offset, len) in
                        [(0, 9), (0, 8), (4, 20), (last - 1, 9), (last - 1, last), (10, 11)]
                    {
                        let inputs = [start, end, stride, offset, len];
                        let expected = outcome(&plain, &inputs);
                        assert_eq!(outcome(&fast, &inputs), expected, "{ty:?} {inputs:?}");
                        faults[expected.fault as usize] += 1;
                    }
                }
            }
            assert!(faults.iter().all(|&it| it > 50), "{faults:?}");
        }
    }
}
