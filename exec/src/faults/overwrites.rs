//! Finds out whether a kernel assigns to its `&mut T` on every path, before any read of it.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Mutex;

use wakeline_core::internal::lock;
use wakeline_kernel::Program;
use wakeline_kernel::ir::{self, Operation, Statement, Type, Unary, Value, Variable};

/// Whether the kernel is sure to replace the old value of the parameter at this position, without
/// reading it.
pub(crate) fn overwrites_element(program: &Program, position: usize) -> bool {
    static KNOWN: Mutex<BTreeMap<(TypeId, usize), bool>> = Mutex::new(BTreeMap::new());
    *lock(&KNOWN).entry((program.id, position)).or_insert_with(|| analyze(program, position))
}

fn analyze(program: &Program, position: usize) -> bool {
    let mut scalars = Vec::new();
    let traced = ir::build([1; 3], || {
        scalars.extend(program.params()[position].types.iter().map(|&ty| Variable::unset(ty)));
        program.trace_unknown(|at| (at == position).then(|| scalars.clone()));
    });
    let start = Unassigned { old: scalars, flags: Vec::new(), conditions: Vec::new() };
    traced.is_ok_and(|shader| start.after(&shader.body).is_some_and(|it| it.old.is_empty()))
}

/// What is known on the control paths that have not yet assigned the whole element. A `return` is
/// traced as a flag that skips the rest, so the flags tell which branches those paths take.
#[derive(Clone)]
struct Unassigned {
    /// The scalars that may still hold their old values.
    old: Vec<Variable>,
    flags: Vec<(Variable, bool)>,
    conditions: Vec<(Value, bool)>,
}

impl Unassigned {
    /// What is known after `block`, or `None` if the block may read an old value.
    fn after(mut self, block: &[Statement]) -> Option<Self> {
        for statement in block {
            match statement {
                _ if self.old.is_empty() => break,
                Statement::Define(_, Operation::Get(read)) if self.old.contains(read) => {
                    return None;
                }
                Statement::Define(value, Operation::Get(read)) => {
                    self.conditions.extend(find(&self.flags, read).map(|it| (*value, it)));
                }
                Statement::Define(value, Operation::Unary(Unary::Not, operand)) => {
                    self.conditions.extend(find(&self.conditions, operand).map(|it| (*value, !it)));
                }
                Statement::Set(assigned, value) => {
                    self.old.retain(|it| it != assigned);
                    self.flags.retain(|(it, _)| it != assigned);
                    let bits = value.known_bits().filter(|_| value.ty() == Type::Bool);
                    self.flags.extend(bits.map(|it| (*assigned, it != 0)));
                }
                Statement::If { condition, then, otherwise }
                    if let Some(holds) = find(&self.conditions, condition) =>
                {
                    self = self.after(if holds { then } else { otherwise })?;
                }
                Statement::If { then, otherwise, .. }
                | Statement::IfSupported { then, otherwise, .. } => {
                    self = self.clone().after(then)?.join(self.after(otherwise)?);
                }
                // A loop can be left before any of its assignments.
                Statement::Loop(body) => {
                    self.flags.retain(|(flag, _)| {
                        !ir::any(body, &|it| matches!(it, Statement::Set(set, _) if set == flag))
                    });
                    self.clone().after(body)?;
                }
                _ => {}
            }
        }
        Some(self)
    }

    fn join(mut self, mut other: Self) -> Self {
        if self.old.is_empty() || other.old.is_empty() {
            return if self.old.is_empty() { other } else { self };
        }
        other.old.retain(|it| !self.old.contains(it));
        self.old.extend(other.old);
        self.flags.retain(|it| other.flags.contains(it));
        self.conditions.retain(|it| other.conditions.contains(it));
        self
    }
}

fn find<K: PartialEq>(known: &[(K, bool)], key: &K) -> Option<bool> {
    known.iter().find(|(it, _)| it == key).map(|&(_, holds)| holds)
}
