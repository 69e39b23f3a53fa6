//! Finds out whether a kernel assigns to its `&mut T` on every path, before any read of it.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::kernel::ir::{self, Operation, Statement, Type, Variable};
use crate::kernel::param::{Description, Kind};
use crate::kernel::{Binding, Program};
use crate::listen::lock;

/// Whether the old value of the parameter at this position is sure to be replaced, and unused.
pub(super) fn element(program: &Program, position: usize) -> bool {
    static KNOWN: Mutex<BTreeMap<(TypeId, usize), bool>> = Mutex::new(BTreeMap::new());
    *lock(&KNOWN).entry((program.id, position)).or_insert_with(|| analyze(program, position))
}

fn analyze(program: &Program, position: usize) -> bool {
    let mut scalars = Vec::new();
    let traced = ir::build([1; 3], || {
        let unknown = |ty| Variable::unset(ty).get();
        let sizes = |rank| Vec::from_iter((0..rank).map(|_| unknown(Type::U64)));
        let params = program.params();
        scalars.extend(params[position].types.iter().map(|&ty| Variable::unset(ty)));
        let bind = |(at, param): (usize, &Description)| match param.kind {
            Kind::Uniform => Binding::Uniform(param.types.iter().map(|&ty| unknown(ty)).collect()),
            _ => Binding::View {
                address: unknown(Type::U64),
                extents: sizes(param.rank),
                strides: sizes(param.rank),
                own: (at == position).then(|| scalars.clone()),
                sums: None,
            },
        };
        program.trace(&sizes(program.rank), &Vec::from_iter(params.iter().enumerate().map(bind)));
    });
    traced.is_ok_and(|shader| unassigned(&shader.body, scalars).is_some_and(|it| it.is_empty()))
}

/// Those of `old` that may still hold their old values after the block. `None` if one may be read.
fn unassigned(block: &[Statement], mut old: Vec<Variable>) -> Option<Vec<Variable>> {
    for statement in block {
        match statement {
            Statement::Define(_, Operation::Get(read)) if old.contains(read) => return None,
            Statement::Set(assigned, _) => old.retain(|it| it != assigned),
            Statement::If { then, otherwise, .. }
            | Statement::IfSupported { then, otherwise, .. } => {
                let ends = [unassigned(then, old.clone())?, unassigned(otherwise, old.clone())?];
                old.retain(|it| ends.iter().any(|end| end.contains(it)));
            }
            // A loop can be left before any of its assignments.
            Statement::Loop(body) => drop(unassigned(body, old.clone())?),
            _ => {}
        }
    }
    Some(old)
}
