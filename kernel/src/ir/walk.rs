//! Visits and changes the parts of statements, for code that treats all kinds alike.

use smallvec::SmallVec;

use super::tree::{Block, Operation, Statement, Value, Variable};

impl Operation {
    /// Whether its result depends on its operands alone, and it has no effect.
    pub(crate) fn is_pure(&self) -> bool {
        use Operation::*;
        matches!(
            self,
            Unary(..)
                | Binary(..)
                | Compare(..)
                | Select { .. }
                | FusedMultiplyAdd(_)
                | Convert(_)
                | Bitcast(_)
                | Opaque(_)
                | Argument { .. }
                | Builtin(..)
        )
    }

    /// The device address that it uses, if it is atomic.
    pub(crate) fn address(&self) -> Option<Value> {
        match *self {
            Self::AtomicLoad { address }
            | Self::Atomic { address, .. }
            | Self::CompareExchange { address, .. } => Some(address),
            _ => None,
        }
    }

    pub(crate) fn operands(&self) -> SmallVec<[Value; 3]> {
        let mut operands = SmallVec::new();
        self.clone().change_operands(|operand| {
            operands.push(operand);
            operand
        });
        operands
    }

    pub(crate) fn change_operands(&mut self, mut change: impl FnMut(Value) -> Value) {
        use Operation::*;
        let operands: &mut [&mut Value] = match self {
            Get(_) | Argument { .. } | Builtin(..) => &mut [],
            Unary(_, x)
            | Convert(x)
            | Bitcast(x)
            | Opaque(x)
            | Host(_, x)
            | SubgroupAny(x)
            | Element(_, x)
            | AtomicLoad { address: x } => &mut [x],
            Binary(_, a, b)
            | Compare(_, a, b)
            | Shuffle { value: a, lane: b }
            | Ballot { condition: a, word: b }
            | AddToElement { index: a, value: b, .. }
            | Atomic { address: a, value: b, .. } => &mut [a, b],
            Select { condition: a, then: b, otherwise: c }
            | FusedMultiplyAdd([a, b, c])
            | CompareExchange { address: a, expected: b, new: c } => &mut [a, b, c],
        };
        operands.iter_mut().for_each(|operand| **operand = change(**operand));
    }
}

impl Statement {
    /// Replaces each value that it uses, but not those that its blocks use.
    pub(crate) fn change_operands(&mut self, mut change: impl FnMut(Value) -> Value) {
        match self {
            Self::Define(_, operation) => operation.change_operands(change),
            Self::Set(_, x)
            | Self::Load { address: x, .. }
            | Self::If { condition: x, .. }
            | Self::Assume(x) => *x = change(*x),
            Self::SetElement { index, value, .. } => {
                (*index, *value) = (change(*index), change(*value))
            }
            Self::Store { lanes, address } => {
                lanes.iter_mut().chain([address]).for_each(|x| *x = change(*x))
            }
            Self::IfSupported { .. }
            | Self::Loop(_)
            | Self::Break
            | Self::Leave(_)
            | Self::Phase(_)
            | Self::Barrier { .. } => {}
        }
    }

    /// Calls `take` with each value that it uses, but not with those that its blocks use.
    pub(crate) fn for_each_operand(&self, mut take: impl FnMut(Value)) {
        match self {
            Self::If { condition, .. } => take(*condition),
            Self::IfSupported { .. } | Self::Loop(_) => {}
            _ => self.clone().change_operands(|operand| {
                take(operand);
                operand
            }),
        }
    }

    /// The blocks that it holds.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = &Block> {
        let (first, second) = match self {
            Self::If { then, otherwise, .. } | Self::IfSupported { then, otherwise, .. } => {
                (Some(then), Some(otherwise))
            }
            Self::Loop(body) => (Some(body), None),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }

    pub(crate) fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let (first, second) = match self {
            Self::If { then, otherwise, .. } | Self::IfSupported { then, otherwise, .. } => {
                (Some(then), Some(otherwise))
            }
            Self::Loop(body) => (Some(body), None),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }

    /// Whether all the threads of a subgroup or a workgroup must reach it together.
    pub(crate) fn involves_other_lanes(&self) -> bool {
        use Operation::{Ballot, Shuffle, SubgroupAny};
        matches!(
            self,
            Self::Barrier { .. } | Self::Define(_, Shuffle { .. } | SubgroupAny(_) | Ballot { .. })
        )
    }

    /// Whether it can leave the loop that it is in.
    pub(crate) fn may_break(&self) -> bool {
        match self {
            Self::Break => true,
            Self::Loop(_) => false,
            _ => self.blocks().flatten().any(Self::may_break),
        }
    }
}

/// Calls `take` with each statement, at any depth.
pub(crate) fn visit<'a>(block: &'a [Statement], take: &mut impl FnMut(&'a Statement)) {
    for statement in block {
        take(statement);
        statement.blocks().for_each(|inner| visit(inner, take));
    }
}

/// The variables that these blocks write, in order.
pub(crate) fn written_variables(blocks: &[&[Statement]]) -> Vec<Variable> {
    let mut variables = Vec::new();
    for block in blocks {
        visit(block, &mut |statement| {
            if let Statement::Set(variable, _) = *statement {
                variables.push(variable);
            }
        });
    }
    variables.sort_by_key(|it| it.id);
    variables.dedup();
    variables
}
