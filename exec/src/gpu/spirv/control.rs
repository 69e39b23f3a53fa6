//! Statements and structured control flow.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, LoopControl, MemorySemantics, Op, Scope, SelectionControl, Word};
use wakeline_kernel::ir::{self, Statement, Value};

use super::module::Module;

/// Whether control gets to the end of a block.
#[derive(PartialEq)]
pub(super) enum Flow {
    FallsThrough,
    Jumps,
}

impl Module<'_> {
    pub fn block(&mut self, block: &[Statement]) -> Flow {
        let jumps = block.iter().any(|statement| self.statement(statement) == Flow::Jumps);
        if jumps { Flow::Jumps } else { Flow::FallsThrough }
    }

    fn statement(&mut self, statement: &Statement) -> Flow {
        match statement {
            Statement::Define(value, operation) => {
                let id = self.operation(*value, operation);
                self.define(*value, id);
            }
            Statement::Set(variable, value) => {
                let operands = [self.variable(*variable), self.id(*value)];
                self.emit(Op::Store, &operands, &[]);
            }
            Statement::SetElement { array, index, value } => {
                let operands = [self.element(*array, *index), self.id(*value)];
                self.emit(Op::Store, &operands, &[]);
            }
            Statement::Load { lanes, address, read_only } => self.load(lanes, *address, *read_only),
            Statement::Store { lanes, address } => self.store(lanes, *address),
            Statement::If { condition, then, otherwise } => {
                self.branch(*condition, then, otherwise)
            }
            Statement::IfSupported { feature, then, otherwise } => {
                return self.block(if self.features.has(*feature) { then } else { otherwise });
            }
            Statement::Loop(body) => self.repeat(body),
            Statement::Break => {
                self.jump(*self.loop_exits.last().expect("a loop is open"));
                return Flow::Jumps;
            }
            Statement::Assume(_) => {}
            Statement::Leave(_) => unreachable!("a scope is still open"),
            Statement::Phase(_) => unreachable!("a team's trace is still open"),
            Statement::Barrier { scope, orders_views } => self.barrier(*scope, *orders_views),
        }
        Flow::FallsThrough
    }

    fn barrier(&mut self, scope: ir::Scope, orders_views: bool) {
        self.capabilities
            .extend((scope == ir::Scope::Subgroup).then_some(Capability::GroupNonUniform));
        let has_met = scope == ir::Scope::Subgroup && self.features.runs_in_step;
        let scope = self.word(match scope {
            ir::Scope::Subgroup => Scope::Subgroup,
            ir::Scope::Workgroup => Scope::Workgroup,
        } as u32);
        let mut semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        semantics.set(MemorySemantics::UNIFORM_MEMORY, orders_views);
        let semantics = self.word(semantics.bits());
        match has_met {
            true => self.emit(Op::MemoryBarrier, &[scope, semantics], &[]),
            false => self.emit(Op::ControlBarrier, &[scope, scope, semantics], &[]),
        }
    }

    fn label(&mut self, label: Word) {
        self.code.push(Instruction::new(Op::Label, None, Some(label), Vec::new()));
    }

    fn jump(&mut self, label: Word) {
        self.emit(Op::Branch, &[label], &[]);
    }

    fn block_between(&mut self, label: Word, block: &[Statement], next: Word) {
        self.label(label);
        self.open_blocks.push(label);
        if self.block(block) == Flow::FallsThrough {
            self.jump(next);
        }
        self.open_blocks.pop();
    }

    fn branch(&mut self, condition: Value, then: &[Statement], otherwise: &[Statement]) {
        let condition = self.id(condition);
        let [merge, if_true, if_false] = [(); 3].map(|()| self.builder.id());
        let if_false = if otherwise.is_empty() { merge } else { if_false };
        self.emit(
            Op::SelectionMerge,
            &[merge],
            &[Operand::SelectionControl(SelectionControl::NONE)],
        );
        self.emit(Op::BranchConditional, &[condition, if_true, if_false], &[]);
        self.block_between(if_true, then, merge);
        if !otherwise.is_empty() {
            self.block_between(if_false, otherwise, merge);
        }
        self.label(merge);
    }

    fn repeat(&mut self, body: &[Statement]) {
        let [header, start, again, exit] = [(); 4].map(|()| self.builder.id());
        self.jump(header);
        self.label(header);
        self.emit(Op::LoopMerge, &[exit, again], &[Operand::LoopControl(LoopControl::NONE)]);
        self.jump(start);
        self.loop_exits.push(exit);
        self.block_between(start, body, again);
        self.loop_exits.pop();
        self.block_between(again, &[], header);
        self.label(exit);
    }
}
