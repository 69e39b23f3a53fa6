//! Keeps the teams of one subgroup together.
//!
//! Vulkan defines a shuffle or a barrier only if the whole subgroup reaches it, but each team takes
//! its own branches. So a branch or a loop that holds such a statement runs while any team needs it,
//! and a team that does not skips only the statements in between.

use std::slice;

use crate::ir::{self, Block, Statement, Value, Variable, any};

/// Appends `block`, to be run by the teams for which `is_active` holds.
pub(super) fn append(block: Block, is_active: Value) {
    Mask { condition: is_active, is_running: None }.append(block);
}

/// Which teams run a block.
#[derive(Clone, Copy)]
struct Mask {
    /// Whether the team has taken the branches that lead here from the innermost loop.
    condition: Value,
    /// Whether the team has yet to leave that loop.
    is_running: Option<Variable>,
}

impl Mask {
    fn is_active(self) -> Value {
        self.is_running.map_or(self.condition, |it| self.condition & it.get())
    }

    fn append(self, block: Block) {
        let mut rest = block.into_iter().peekable();
        while rest.peek().is_some() {
            let is_plain = |it: &Statement| !synchronises(slice::from_ref(it)) && !it.may_break();
            let plain: Block = std::iter::from_fn(|| rest.next_if(is_plain)).collect();
            if !plain.is_empty() {
                ir::if_then(self.is_active(), || ir::append(plain));
            }
            rest.next().into_iter().for_each(|statement| self.append_split(statement));
        }
    }

    fn append_split(self, statement: Statement) {
        match statement {
            Statement::If { condition, then, otherwise } => {
                let is_active = self.is_active();
                let sides = [(then, is_active & condition), (otherwise, is_active & !condition)];
                for (side, condition) in sides {
                    let is_needed = match synchronises(&side) {
                        true => ir::subgroup_any(condition),
                        false => Value::bool(true),
                    };
                    ir::if_then(is_needed, || Self { condition, ..self }.append(side));
                }
            }
            Statement::Loop(body) => {
                let is_running = Variable::new(self.is_active());
                ir::repeat(|| {
                    ir::break_if(!ir::subgroup_any(is_running.get()));
                    Self { condition: Value::bool(true), is_running: Some(is_running) }
                        .append(body);
                });
            }
            Statement::Break => {
                let is_running = self.is_running.expect("a loop is open");
                is_running.set(is_running.get() & !self.condition);
            }
            together => ir::append(vec![together]),
        }
    }
}

/// Whether the block has a statement that the whole subgroup must reach.
fn synchronises(block: &[Statement]) -> bool {
    any(block, &Statement::involves_other_lanes)
}
