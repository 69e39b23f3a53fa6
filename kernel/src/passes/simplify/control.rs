//! Branches and loops: what each side of a branch may assume, and what is known afterwards.

use super::variables::Content;
use super::{Flow, Simplifier, Symbol};
use crate::ir::{self, Binary, Block, Feature, Operation, Statement, Value, Variable};
use crate::tuning::MAX_SPECULATED_OPERATIONS;

/// One side of a branch in the new block.
struct Side {
    block: Block,
    flow: Flow,
    /// What each variable that the branch writes holds at the end of this side.
    contents: Vec<Option<Content>>,
}

/// How many operations a block has, if it only computes cheap integers and conditions, and so can run
/// whether or not its branch is taken.
fn speculation_cost(block: &[Statement]) -> Option<usize> {
    let cost = |statement: &Statement| match statement {
        Statement::Set(..) | Statement::Define(_, Operation::Get(_) | Operation::Opaque(_)) => {
            Some(0)
        }
        Statement::Define(_, Operation::Compare(..) | Operation::Select { .. }) => Some(1),
        Statement::Define(value, _) if value.ty.is_float() => None,
        Statement::Define(_, Operation::Convert(x)) if !x.ty.is_float() => Some(0),
        Statement::Define(_, Operation::Binary(Binary::Div | Binary::Rem, ..)) => None,
        Statement::Define(
            _,
            Operation::Unary(..) | Operation::Binary(..) | Operation::Bitcast(_),
        ) => Some(1),
        Statement::If { then, otherwise, .. } => {
            Some(1 + speculation_cost(then)? + speculation_cost(otherwise)?)
        }
        _ => None,
    };
    block.iter().try_fold(0, |total, it| {
        Some(total + cost(it)?).filter(|&it| it <= MAX_SPECULATED_OPERATIONS)
    })
}

impl Simplifier {
    /// Runs `body`, and then forgets all that it has learnt and computed.
    fn in_scope<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let marks = (self.facts.mark(), self.emitted.mark(), self.variables.contents.mark());
        let result = body(self);
        self.facts.restore(marks.0);
        self.emitted.restore(marks.1);
        self.variables.contents.restore(marks.2);
        result
    }

    fn side(
        &mut self,
        (condition, truth): (Value, bool),
        old: &[Statement],
        written: &[Variable],
    ) -> Side {
        self.in_scope(|this| {
            this.facts.assume(condition, truth);
            ir::open_block();
            let flow = this.block(old);
            let contents = written.iter().map(|&it| this.lasting_content(it)).collect();
            Side { block: ir::close_block(), flow, contents }
        })
    }

    pub(super) fn branch(
        &mut self,
        condition: Value,
        then: &[Statement],
        otherwise: &[Statement],
    ) -> Flow {
        let condition = self.value(condition);
        if let Some(truth) = condition.known() {
            return self.block(if truth != 0 { then } else { otherwise });
        }
        // After a side that leaves the loop, the rest of the block is part of the other side.
        for (leaving, staying, truth) in [(then, otherwise, true), (otherwise, then, false)] {
            if matches!(leaving.last(), Some(Statement::Break)) {
                let leaves = if truth { condition } else { self.not(condition) };
                ir::append_if(
                    leaves,
                    self.side((condition, truth), leaving, &[]).block,
                    Block::new(),
                );
                // Later passes let a loop run on after a fault, so nothing may rest on such a test.
                if !self.tests_for_a_fault(leaves) {
                    self.facts.assume(condition, !truth);
                }
                return self.block(staying);
            }
        }
        let written = ir::written_variables(&[then, otherwise]);
        if speculation_cost(then).and(speculation_cost(otherwise)).is_some() {
            self.as_selections(condition, [then, otherwise], &written);
            return Flow::FallsThrough;
        }
        let then = self.side((condition, true), then, &written);
        let otherwise = self.side((condition, false), otherwise, &written);
        let flow = if then.flow == otherwise.flow { then.flow } else { Flow::FallsThrough };
        ir::append_if(condition, then.block, otherwise.block);
        self.join(Some(condition), &written, then.contents, otherwise.contents);
        flow
    }

    /// Computes both sides, and selects each variable's value. That ties the value to the condition,
    /// which `&&`, `||` and a clamp written with `if` need in order to prove anything.
    fn as_selections(
        &mut self,
        condition: Value,
        [then, otherwise]: [&[Statement]; 2],
        written: &[Variable],
    ) {
        written.iter().for_each(|&variable| self.read_ahead(variable));
        let deferred = std::mem::replace(&mut self.variables.defers_writes, true);
        let [then, otherwise] = [(then, true), (otherwise, false)].map(|(block, truth)| {
            self.in_scope(|this| {
                this.facts.assume(condition, truth);
                this.block(block);
                written.iter().map(|&variable| this.get(variable)).collect::<Vec<_>>()
            })
        });
        self.variables.defers_writes = deferred;
        for ((&variable, a), b) in written.iter().zip(then).zip(otherwise) {
            let selected = self.select(variable.ty, condition, [a, b]);
            self.set(variable, selected);
        }
    }

    pub(super) fn by_feature(
        &mut self,
        feature: Feature,
        then: &[Statement],
        otherwise: &[Statement],
    ) {
        let written = ir::written_variables(&[then, otherwise]);
        let [then, otherwise] =
            [then, otherwise].map(|it| self.side((Value::bool(true), true), it, &written));
        ir::push(Statement::IfSupported { feature, then: then.block, otherwise: otherwise.block });
        self.join(None, &written, then.contents, otherwise.contents);
    }

    fn join(
        &mut self,
        condition: Option<Value>,
        written: &[Variable],
        then: Vec<Option<Content>>,
        otherwise: Vec<Option<Content>>,
    ) {
        for ((&variable, a), b) in written.iter().zip(then).zip(otherwise) {
            let content = match (a, b, condition) {
                // It was not written before the branch, so nothing is noted of it.
                (None, ..) | (_, None, _) => continue,
                (Some(Content::Within(a)), Some(Content::Within(b)), _) => {
                    Content::Within(a.union(b))
                }
                (Some(Content::Known(a)), Some(Content::Known(b)), Some(condition)) => {
                    Content::Known(self.select(variable.ty, condition, [a, b]))
                }
                _ => Content::Unknown,
            };
            let content = match content {
                Content::Within(it) if it.least == it.greatest => {
                    Content::Known(Symbol::of(Value::constant(variable.ty, it.least as u64)))
                }
                other => other,
            };
            self.variables.contents.insert(variable, content);
        }
    }

    pub(super) fn repeat(&mut self, body: &[Statement]) {
        // Later passes recognise a loop's test for a fault by its read of the fault code.
        let no_fault = Content::Known(Symbol::of(Value::u32(0)));
        let fault =
            (self.variables.contents.get(&ir::FAULT) != Some(&no_fault)).then_some(ir::FAULT);
        for variable in ir::written_variables(&[body]).into_iter().chain(fault) {
            if self.variables.contents.get(&variable).is_some() {
                self.variables.contents.insert(variable, Content::Unknown);
            }
        }
        let body = self.in_scope(|this| ir::block(|| _ = this.block(body)));
        ir::push(Statement::Loop(body));
    }
}
