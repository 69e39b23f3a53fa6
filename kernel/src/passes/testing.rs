//! What the passes' tests share: ways to get a block, and an interpreter for blocks of integers.

use std::collections::{BTreeMap, HashMap};

use super::{Surroundings, optimise};
use crate::ir::{self, Block, Operation, Statement, Type, Unary, Value};

/// The input at this position.
pub fn input(ty: Type, position: u32) -> Value {
    ir::argument(ty, 8 * position)
}

/// What `pass` makes of the statements that `trace` records.
pub fn passed(trace: impl FnOnce(), pass: impl FnOnce(Block) -> Block) -> Block {
    ir::build([64, 1, 1], || ir::append(pass(ir::block(trace)))).unwrap().body
}

pub fn traced(trace: impl FnOnce()) -> Block {
    passed(trace, |block| block)
}

pub fn optimised(trace: impl FnOnce()) -> Block {
    passed(trace, |block| optimise(block, &Surroundings::default()))
}

pub fn count(block: &[Statement], test: impl Fn(&Statement) -> bool) -> usize {
    let mut count = 0;
    ir::visit(block, &mut |statement| count += usize::from(test(statement)));
    count
}

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub fault: u64,
    pub stored: BTreeMap<u64, Value>,
}

/// Runs a block as one thread. Memory that has not been written holds a hash of its address.
pub fn outcome(block: &[Statement], inputs: &[u64]) -> Outcome {
    let mut thread = Thread { inputs, ..Thread::default() };
    thread.run(block);
    let fault = thread.variables[&ir::FAULT.id].known_bits().unwrap();
    Outcome { fault, stored: thread.stored }
}

/// It holds constants, so that the builder's constant folding does the arithmetic.
#[derive(Default)]
struct Thread<'a> {
    inputs: &'a [u64],
    values: HashMap<Value, Value>,
    variables: HashMap<u32, Value>,
    elements: HashMap<(u32, Value), Value>,
    stored: BTreeMap<u64, Value>,
}

impl Thread<'_> {
    /// Returns whether the block has left its loop.
    fn run(&mut self, block: &[Statement]) -> bool {
        block.iter().any(|statement| {
            let mut known = statement.clone();
            known.change_operands(
                |it| if it.known_bits().is_some() { it } else { self.values[&it] },
            );
            match known {
                Statement::Define(value, operation) => {
                    _ = self.values.insert(value, self.result(value.ty, operation))
                }
                Statement::Set(variable, value) => _ = self.variables.insert(variable.id, value),
                Statement::SetElement { array, index, value } => {
                    _ = self.elements.insert((array.id, index), value)
                }
                Statement::Load { lanes, address, .. } => {
                    let (first, size) =
                        (address.known_bits().unwrap(), u64::from(lanes[0].ty.size()));
                    assert!(
                        first.is_multiple_of(size * lanes.len() as u64),
                        "a load is not aligned"
                    );
                    for (lane, at) in
                        lanes.into_iter().zip(0..).map(|(it, k)| (it, first + k * size))
                    {
                        let hash =
                            Value::constant(lane.ty, at.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 8);
                        self.values.insert(lane, self.stored.get(&at).copied().unwrap_or(hash));
                    }
                }
                Statement::Store { lanes, address } => {
                    _ = self.stored.insert(address.known_bits().unwrap(), lanes[0])
                }
                Statement::Assume(condition) => assert_eq!(condition, Value::bool(true)),
                Statement::If { condition, then, otherwise } => {
                    return self.run(if condition == Value::bool(true) {
                        &then
                    } else {
                        &otherwise
                    });
                }
                Statement::Loop(body) => {
                    assert!((0..10_000).any(|_| self.run(&body)), "a loop does not end")
                }
                Statement::Break => return true,
                other => panic!("the tests use only integers and one thread, not {other:?}"),
            }
            false
        })
    }

    fn result(&self, ty: Type, operation: Operation) -> Value {
        match operation {
            Operation::Unary(op @ (Unary::Not | Unary::Negate), x) => x.unary(op),
            Operation::Binary(op, a, b) => a.binary(op, b),
            Operation::Compare(how, a, b) => a.compare(how, b),
            Operation::Select { condition, then, otherwise } => condition.select(then, otherwise),
            Operation::Convert(x) => x.convert(ty),
            Operation::Bitcast(x) => x.bitcast(ty),
            Operation::Opaque(x) => x,
            Operation::Get(it) => {
                self.variables.get(&it.id).copied().unwrap_or(Value::constant(ty, 0))
            }
            Operation::Element(array, index) => self.elements[&(array.id, index)],
            Operation::Argument { offset } => Value::constant(ty, self.inputs[offset as usize / 8]),
            other => panic!("the tests use only integers and one thread, not {other:?}"),
        }
    }
}
