//! Records a block again, in its simplest form.
//!
//! The pass walks the statements in order, and keeps the [`Facts`] that hold at each. An integer is
//! kept as a [`Linear`] sum, and is computed only where something other than a sum needs it, in the
//! fewest bits that hold it.
//!
//! | File | Job |
//! |---|---|
//! | `emission` | records each operation once; computes sums and addresses |
//! | `integers`, `conditions` | the rules for arithmetic; for comparisons and selections |
//! | `variables` | replaces a read by the value that was written, and finds the variables' ranges |
//! | `control` | branches and loops |

mod conditions;
mod control;
mod emission;
mod integers;
#[cfg(test)]
mod tests;
mod variables;

use emission::Emitted;
pub(super) use variables::VariableRanges;
use variables::Variables;

use super::facts::Facts;
use super::linear::{Linear, Range};
use super::{Map, Set};
use crate::ir::{self, Array, Block, Operation, Statement, Type, Unary, Value, Variable};

/// What stands for a value of the old block in the new one.
#[derive(Debug, Clone, PartialEq)]
enum Symbol {
    /// An integer of 32 or 64 bits.
    Sum(Linear),
    Other(Value),
}

fn is_sum(ty: Type) -> bool {
    !ty.is_float() && !ty.is_subword()
}

impl Symbol {
    fn of(value: Value) -> Self {
        match is_sum(value.ty) {
            true => Self::Sum(Linear::of(value).wrapped(value.ty)),
            false => Self::Other(value),
        }
    }
}

/// Whether control gets to the end of a block.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    FallsThrough,
    Breaks,
}

struct Simplifier {
    symbols: Map<Value, Symbol>,
    /// The values that the old block defines.
    defined: Set<Value>,
    facts: Facts,
    emitted: Emitted,
    variables: Variables,
    /// The comparisons of the fault code with another value.
    fault_comparisons: Set<Value>,
}

/// The `kept` variables keep their types. `ranges` are those that the last call found for its result,
/// and are replaced by those of this one.
pub(super) fn simplified(block: &Block, kept: &[Variable], ranges: &mut VariableRanges) -> Block {
    let mut defined = Set::default();
    ir::visit(block, &mut |statement| match statement {
        Statement::Define(value, _) => _ = defined.insert(*value),
        Statement::Load { lanes, .. } => defined.extend(lanes),
        _ => {}
    });
    let mut simplifier = Simplifier {
        defined,
        symbols: Map::default(),
        facts: Facts::default(),
        emitted: Emitted::default(),
        variables: Variables::new(std::mem::take(ranges), kept),
        fault_comparisons: Set::default(),
    };
    let result = ir::block(|| _ = simplifier.block(block));
    *ranges = simplifier.variables.into_ranges();
    result
}

impl Simplifier {
    fn symbol(&self, old: Value) -> Symbol {
        self.symbols.get(&old).cloned().unwrap_or_else(|| {
            // A constant, or a value from before the block, stands for itself. Any other was defined in a
            // branch that has gone. Only an idle team's shuffle still uses it, and any value will do.
            Symbol::of(if self.defined.contains(&old) { Value::constant(old.ty, 0) } else { old })
        })
    }

    fn sum(&self, old: Value) -> Linear {
        let Symbol::Sum(sum) = self.symbol(old) else { unreachable!("it is an integer") };
        sum
    }

    fn value(&mut self, old: Value) -> Value {
        self.value_of(&self.symbol(old), old.ty)
    }

    /// A new integer value as a sum, which is known to be in this range.
    fn atom(&mut self, value: Value, range: Range) -> Linear {
        if value.known().is_none() {
            self.facts.restrict(value, range);
        }
        Linear::of(value)
    }

    fn block(&mut self, block: &[Statement]) -> Flow {
        let breaks = block.iter().any(|statement| self.statement(statement) == Flow::Breaks);
        if breaks { Flow::Breaks } else { Flow::FallsThrough }
    }

    fn statement(&mut self, statement: &Statement) -> Flow {
        match statement {
            Statement::Define(value, operation) => {
                let symbol = self.operation(*value, operation);
                self.symbols.insert(*value, symbol);
            }
            Statement::Set(variable, value) => self.set(*variable, self.symbol(*value)),
            &Statement::SetElement { array, index, value } => {
                let (index, value) = (self.value(index), self.value(value));
                ir::push(Statement::SetElement { array, index, value });
            }
            Statement::Load { lanes, address, read_only } => {
                let address = self.address(*address);
                let new = self.load(lanes, address, *read_only);
                self.symbols.extend(lanes.iter().copied().zip(new.into_iter().map(Symbol::of)));
            }
            Statement::Store { lanes, address } => {
                let lanes = lanes.iter().map(|&lane| self.value(lane)).collect();
                let address = self.address(*address);
                ir::push(Statement::Store { lanes, address });
            }
            Statement::Assume(condition) => {
                let condition = self.value(*condition);
                ir::assume(condition);
                self.facts.assume(condition, true);
            }
            Statement::If { condition, then, otherwise } => {
                return self.branch(*condition, then, otherwise);
            }
            Statement::IfSupported { feature, then, otherwise } => {
                self.by_feature(*feature, then, otherwise);
            }
            Statement::Loop(body) => self.repeat(body),
            Statement::Break => {
                ir::push(Statement::Break);
                return Flow::Breaks;
            }
            Statement::Barrier { .. } => ir::push(statement.clone()),
            Statement::Leave(_) | Statement::Phase(_) => unreachable!("the trace has not ended"),
        }
        Flow::FallsThrough
    }

    fn operation(&mut self, old: Value, operation: &Operation) -> Symbol {
        let ty = old.ty;
        Symbol::Sum(
            match *operation {
                Operation::Get(variable) => return self.get(variable),
                Operation::Select { condition, then, otherwise } => {
                    let condition = self.value(condition);
                    return self.select(ty, condition, [self.symbol(then), self.symbol(otherwise)]);
                }
                Operation::Compare(how, a, b) if is_sum(a.ty) => {
                    return Symbol::Other(self.compare(how, a.ty, self.sum(a), self.sum(b)));
                }
                Operation::Unary(Unary::Not, x) if ty == Type::Bool => {
                    let x = self.value(x);
                    return Symbol::Other(self.not(x));
                }
                Operation::Binary(op, a, b) if ty == Type::Bool => {
                    let (a, b) = (self.value(a), self.value(b));
                    return Symbol::Other(self.logic(op, a, b));
                }
                // The builder hides an integer again if the new code still needs that.
                Operation::Opaque(x) if is_sum(ty) => self.sum(x),
                Operation::Binary(op, a, b) if is_sum(ty) => {
                    self.binary(op, ty, self.sum(a), self.sum(b))
                }
                Operation::Unary(Unary::Negate, x) if is_sum(ty) => self.sum(x).negated(),
                Operation::Convert(x) | Operation::Bitcast(x) if is_sum(ty) && is_sum(x.ty) => {
                    self.convert(self.sum(x), x.ty, ty)
                }
                Operation::Convert(x) if ty.is_float() && is_sum(x.ty) => {
                    let sum = self.sum(x);
                    let narrow = self.facts.range_as(&sum, x.ty).narrowest(x.ty);
                    let x = self.compute(&sum, narrow);
                    return Symbol::Other(self.unchanged(old, Operation::Convert(x)));
                }
                Operation::Element(array, index) if let Some(entries) = array.entries() => {
                    return self.table_entry(old, array, &entries, index);
                }
                _ => return self.other(old, operation),
            }
            .wrapped(ty),
        )
    }

    /// An entry of a table is a constant if its index is, and otherwise lies between the table's extremes.
    fn table_entry(&mut self, old: Value, table: Array, entries: &[Value], index: Value) -> Symbol {
        let index = self.value(index);
        if let Some(&entry) = index.known().and_then(|at| entries.get(at as usize)) {
            return Symbol::of(entry);
        }
        let value = self.once(old.ty, Operation::Element(table, index), || table.get(index));
        let numbers = entries.iter().filter(|_| is_sum(old.ty)).filter_map(|it| it.known());
        match numbers.map(|it| Range::new(it, it)).reduce(Range::union) {
            Some(range) => Symbol::Sum(self.atom(value, range)),
            None => Symbol::of(value),
        }
    }

    /// An operation for which there is no rule but the range of its result.
    fn other(&mut self, old: Value, operation: &Operation) -> Symbol {
        let mut new = operation.clone();
        let address = operation.address();
        new.change_operands(
            |it| if Some(it) == address { self.address(it) } else { self.value(it) },
        );
        let range = match *operation {
            Operation::Convert(x) if !x.ty.is_float() && x.ty.is_subword() => Some(Range::of(x.ty)),
            Operation::Builtin(ir::Builtin::LocalId, axis) => {
                Some(Range::new(0, i128::from(ir::workgroup_size()[axis as usize]) - 1))
            }
            _ => None,
        };
        let value = self.unchanged(old, new);
        match range.filter(|it| is_sum(old.ty) && it.is_within(Range::of(old.ty))) {
            Some(range) => Symbol::Sum(self.atom(value, range)),
            None => Symbol::of(value),
        }
    }
}
