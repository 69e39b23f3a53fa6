//! Unroll and jam: replaces a thread's loop over a few indices by copies of its body that run in step.
//!
//! What does not [vary](super::dependence) with the index is kept once, loops included. So the rows of a
//! matrix product share each element of the other matrix, and those of a stencil share their neighbours.
//! Each index keeps the order of its own operations.

use super::Map;
use super::cost::cost;
use super::counted_loop::CountedLoop;
use super::dependence::{Dependence, involves_other_threads};
use crate::ir::{self, Array, Block, Operation, Statement, Value, Variable};
use crate::tuning::MAX_JAMMED_COST;

/// The block with the loops that have these counters jammed. Each counts from 0 to a power of two.
pub(super) fn jammed(block: Block, counters: &[Variable]) -> Block {
    let mut result = Block::new();
    for mut statement in block {
        if let Statement::Loop(iteration) = &statement
            && let Some(counted) =
                CountedLoop::of(iteration).filter(|it| counters.contains(&it.counter))
            && let Some(len) = counted.end.known()
            && let Some(affordable @ 1..) = (MAX_JAMMED_COST / cost(&counted.body)).checked_ilog2()
            && !ir::any(iteration, &involves_other_threads)
            && !checks_in_a_loop(&counted)
        {
            let (len, copies) = (len as u32, (len as u32).min(1 << affordable));
            let append = |round: Value| append_in_step(&counted, round * copies, copies);
            result.extend(ir::block(|| match len / copies {
                1 => append(Value::u32(0)),
                rounds => ir::for_range(Value::u32(0), rounds, 1, append),
            }));
            continue;
        }
        statement.blocks_mut().for_each(|inner| *inner = jammed(std::mem::take(inner), counters));
        result.push(statement);
    }
    result
}

/// Whether each index has checks of its own inside a loop. They gain more from being hoisted, which needs
/// the loop to be the index's own.
fn checks_in_a_loop(CountedLoop { index, body, .. }: &CountedLoop) -> bool {
    ir::any(body, &|it| matches!(it, Statement::Loop(inner) if ir::may_fault(inner)))
        && Dependence::on(*index, body).has_variable(ir::FAULT)
}

/// Appends `len` iterations from `first` on.
fn append_in_step(counted: &CountedLoop, first: Value, len: u32) {
    let (index, mut body) = (counted.index, [&counted.header[..], &counted.body].concat());
    body.retain(|it| !matches!(it, Statement::Define(value, _) if *value == index));
    let dependence = &Dependence::on(index, &body);
    let copy = |number: u32| {
        let mut copy = Renaming {
            dependence,
            values: Map::default(),
            variables: Map::default(),
            arrays: Map::default(),
        };
        copy.values.insert(index, first + number);
        copy.variable(ir::FAULT).set(ir::FAULT.get());
        copy
    };
    let mut copies: Vec<_> = (0..len).map(copy).collect();
    let body = in_step(&body, dependence, &mut copies);
    ir::append(body);
    for copy in &mut copies {
        let earlier = ir::FAULT.get();
        ir::FAULT.set(earlier.equals(0).select(copy.variable(ir::FAULT).get(), earlier));
    }
}

fn in_step(block: &[Statement], dependence: &Dependence, copies: &mut [Renaming]) -> Block {
    ir::block(|| {
        // Whole runs of one index stay together, which needs fewer registers. Stores come between runs,
        // so that all the indices' loads before them overlap.
        let is_plain = |it: &Statement| {
            matches!(it, Statement::Define(..) | Statement::Load { .. } | Statement::Set(..))
        };
        for run in block.chunk_by(|a, b| is_plain(a) && is_plain(b)) {
            let statement = &run[0];
            if let Some(has_faulted) = dependence.fault_test(statement) {
                ir::break_if(
                    copies.iter().fold(Value::bool(true), |all, it| all & it.value(has_faulted)),
                );
            } else if is_plain(statement) || dependence.varies(statement) {
                for (number, copy) in copies.iter_mut().enumerate() {
                    let own = run.iter().filter(|it| number == 0 || dependence.varies(it));
                    own.for_each(|it| ir::push(copy.statement(it.clone())));
                }
            } else {
                let mut shared = statement.clone();
                shared.blocks_mut().for_each(|inner| *inner = in_step(inner, dependence, copies));
                ir::push(shared);
            }
        }
    })
}

/// One index's own values, variables and arrays, by those of the loop's body.
struct Renaming<'a> {
    dependence: &'a Dependence,
    values: Map<Value, Value>,
    variables: Map<Variable, Variable>,
    arrays: Map<Array, Array>,
}

impl Renaming<'_> {
    fn value(&self, old: Value) -> Value {
        self.values.get(&old).copied().unwrap_or(old)
    }

    fn define(&mut self, value: &mut Value) {
        if self.dependence.has_value(*value) {
            let new = ir::new_value_like(*value);
            self.values.insert(std::mem::replace(value, new), new);
        }
    }

    fn variable(&mut self, old: Variable) -> Variable {
        match self.dependence.has_variable(old) {
            true => *self.variables.entry(old).or_insert_with(|| Variable::unset(old.ty)),
            false => old,
        }
    }

    fn statement(&mut self, mut statement: Statement) -> Statement {
        statement.change_operands(|old| self.value(old));
        if let Statement::Define(_, Operation::Get(variable)) | Statement::Set(variable, _) =
            &mut statement
        {
            *variable = self.variable(*variable);
        }
        if let Statement::Define(_, Operation::Element(array, _))
        | Statement::SetElement { array, .. } = &mut statement
        {
            *array = *self.arrays.entry(*array).or_insert_with(|| array.for_another_index());
        }
        match &mut statement {
            Statement::Define(value, _) => self.define(value),
            Statement::Load { lanes, .. } => lanes.iter_mut().for_each(|lane| self.define(lane)),
            _ => {}
        }
        for inner in statement.blocks_mut() {
            *inner = inner.drain(..).map(|it| self.statement(it)).collect();
        }
        statement
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{count, input, outcome, passed};
    use super::super::{Surroundings, optimise};
    use super::*;
    use crate::ir::Type;

    /// Four indices of `kernel`, one after another and jammed.
    fn both(kernel: impl Fn(Value)) -> [Block; 2] {
        [false, true].map(|jams| {
            let counter = std::cell::Cell::new(None);
            let trace =
                || counter.set(Some(ir::for_indices(4, |it| kernel(it.convert(Type::U64)))));
            passed(trace, |block| match jams {
                true => optimise(
                    block,
                    &Surroundings {
                        index_loops: Vec::from_iter(counter.get()),
                        read_later: Vec::new(),
                    },
                ),
                false => block,
            })
        })
    }

    /// Row `i` times a vector. The check fails in row `faulty`.
    fn product(i: Value, len: Value) {
        let (total, faulty) = (Variable::new(Value::u32(0)), input(Type::U64, 1));
        let word = |at: Value| ir::load_lanes(Type::U32, 1, at * 4, true)[0];
        ir::require(i.differs(faulty), "a check");
        ir::for_range(Value::u64(0), len, 1, |k| {
            ir::break_if(ir::FAULT.get().differs(0));
            total.set(total.get() * 3 + word(k) * word(i * 100 + k + 100));
        });
        ir::unless_faulted(|| ir::store(i * 4 + 8000, total.get()));
    }

    #[test]
    fn indices_share_a_loop_only_if_it_has_the_same_length_for_all() {
        let loops = |block: &Block| count(block, |it| matches!(it, Statement::Loop(_)));
        let [plain, shared] = both(|i| product(i, input(Type::U64, 0)));
        assert_eq!(outcome(&shared, &[7, 9]), outcome(&plain, &[7, 9]));
        let [plain, separate] = both(|i| product(i, input(Type::U64, 0) + i));
        assert_eq!(outcome(&separate, &[7, 9]), outcome(&plain, &[7, 9]));
        assert_eq!([&shared, &separate].map(loops), [1, 4]);
    }

    #[test]
    fn the_fault_of_any_index_is_kept() {
        let [_, jammed] = both(|i| product(i, input(Type::U64, 0)));
        let faults = (0..5).map(|faulty| outcome(&jammed, &[7, faulty]).fault);
        assert_eq!(Vec::from_iter(faults), [1, 1, 1, 1, 0]);
        assert!(!outcome(&jammed, &[7, 2]).stored.contains_key(&(2 * 4 + 8000)));
    }

    #[test]
    fn each_index_has_its_own_local_arrays() {
        let [plain, jammed] = both(|i| {
            let array = Array::local(Type::U64, 3);
            ir::for_range(Value::u64(0), 3, 1, |k| array.set(k, i * 10 + k));
            ir::store(i * 8, array.get(input(Type::U32, 0)));
        });
        assert_eq!(outcome(&jammed, &[1]), outcome(&plain, &[1]));
    }
}
