//! Finds the variables that each branch and loop changes, and those of them that are read later.

use std::collections::BTreeSet;
use std::ptr;

use foldhash::HashMap;
use wakeline_kernel::ir::{Operation, Shader, Statement};

/// A statement's address, which stays the same from one walk to the next.
pub(super) type StatementId = *const Statement;

type Variables = BTreeSet<u32>;

/// The variables of one branch or loop.
#[derive(Default)]
pub(super) struct Changes {
    pub assigned: Vec<u32>,
    /// Those of them whose values may be read after the statement.
    pub live_after: Vec<u32>,
    /// Those whose values may pass from one iteration to the next.
    pub carried: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Liveness(HashMap<StatementId, Changes>);

impl Liveness {
    pub fn of(shader: &Shader) -> Self {
        let mut this = Self::default();
        this.before(&shader.body, Variables::new(), &Variables::new(), true);
        this
    }

    pub fn changes(&self, statement: &Statement) -> &Changes {
        &self.0[&ptr::from_ref(statement)]
    }

    /// The variables that are live before `block`, given those after it and after its loop. They are
    /// recorded only if `is_final` says that `live` is complete.
    fn before(
        &mut self,
        block: &[Statement],
        mut live: Variables,
        at_break: &Variables,
        is_final: bool,
    ) -> Variables {
        for statement in block.iter().rev() {
            let before = match statement {
                Statement::Define(_, Operation::Get(variable)) => {
                    live.insert(variable.id);
                    continue;
                }
                Statement::Set(variable, _) => {
                    live.remove(&variable.id);
                    continue;
                }
                Statement::Break => at_break.clone(),
                Statement::IfSupported { then, .. } => {
                    self.before(then, live.clone(), at_break, is_final)
                }
                Statement::If { then, otherwise, .. } => {
                    let [then, otherwise] = [then, otherwise]
                        .map(|it| self.before(it, live.clone(), at_break, is_final));
                    &then | &otherwise
                }
                Statement::Loop(body) => {
                    // A path that goes round the loop reads nothing that a shorter one does not.
                    let head = self.before(body, Variables::new(), &live, false);
                    if is_final { self.before(body, head, &live, true) } else { head }
                }
                _ => continue,
            };
            if is_final {
                let mut assigned = Variables::new();
                collect_assigned(std::slice::from_ref(statement), &mut assigned);
                let among = |others: &Variables| assigned.intersection(others).copied().collect();
                let (live_after, carried) = (among(&live), among(&before));
                let changes = Changes { live_after, carried, assigned: Vec::from_iter(assigned) };
                self.0.insert(statement, changes);
            }
            live = before;
        }
        live
    }
}

fn collect_assigned(block: &[Statement], assigned: &mut Variables) {
    for statement in block {
        match statement {
            Statement::Set(variable, _) => _ = assigned.insert(variable.id),
            Statement::If { then, otherwise, .. } => {
                collect_assigned(then, assigned);
                collect_assigned(otherwise, assigned);
            }
            Statement::Loop(body) | Statement::IfSupported { then: body, .. } => {
                collect_assigned(body, assigned)
            }
            _ => {}
        }
    }
}
