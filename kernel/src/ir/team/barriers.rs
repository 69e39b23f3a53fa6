//! Puts a barrier between the accesses of a team that conflict, and nowhere else.

use std::collections::BTreeSet;

use crate::ir::{Block, Scope, Statement, any};

/// Memory that a team may write.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    /// The view that is this parameter of the kernel.
    View(usize),
    /// The scratch array with this number.
    Scratch(usize),
    /// The buffer with this number, through which lanes pass values.
    Exchange(usize),
    /// The elements at the kernel's index, which every lane loads first and the leader stores last.
    /// No lane has to see that store, so it only has to wait for the loads, which any barrier ensures.
    OwnElements,
    /// The place for the value that the kernel returns.
    Result,
}

/// Which lane touches each element of a resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    Anyone,
    Leader,
    /// The lanes take the elements in turn.
    InTurn,
    /// Each lane takes the indices that it holds of the scratch array with this number.
    AsHeldIn(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Access {
    pub resource: Resource,
    pub writes: bool,
    pub owner: Owner,
}

pub(super) type Accesses = BTreeSet<Access>;

impl Access {
    fn conflicts_with(&self, other: &Self) -> bool {
        self.resource == other.resource
            && (self.writes || other.writes)
            && (self.owner == Owner::Anyone || self.owner != other.owner)
    }

    fn is_to_a_view(&self) -> bool {
        matches!(self.resource, Resource::View(_))
    }
}

pub(super) struct Placement<'a> {
    /// The accesses of each phase, by the number in its [`Statement::Phase`].
    pub phases: &'a [Accesses],
    /// `None` for a team that needs no barriers.
    pub scope: Option<Scope>,
}

impl Placement<'_> {
    /// The block with a barrier, or nothing, in place of each [`Statement::Phase`].
    pub fn with_barriers(&self, block: &[Statement]) -> Block {
        self.place(block, &mut Accesses::new(), &mut Accesses::new())
    }

    /// `pending` has the accesses that no barrier has followed yet. `at_breaks` collects those that
    /// are pending where the innermost loop is left.
    fn place(
        &self,
        block: &[Statement],
        pending: &mut Accesses,
        at_breaks: &mut Accesses,
    ) -> Block {
        let mut placed = Block::new();
        for statement in block {
            match statement {
                &Statement::Phase(number) => {
                    placed.extend(self.barrier_before(&self.phases[number], pending));
                    pending.extend(&self.phases[number]);
                }
                Statement::If { condition, then, otherwise } => {
                    let mut after_then = pending.clone();
                    let then = self.place(then, &mut after_then, at_breaks);
                    let otherwise = self.place(otherwise, pending, at_breaks);
                    pending.extend(after_then);
                    placed.push(Statement::If { condition: *condition, then, otherwise });
                }
                Statement::Loop(body) if any(body, &|it| matches!(it, Statement::Phase(_))) => {
                    // One barrier here saves one in every iteration.
                    placed.extend(self.barrier_before(&self.accesses_in(body), pending));
                    placed.push(Statement::Loop(self.place_in_loop(body, pending)));
                }
                Statement::Break => {
                    at_breaks.extend(pending.iter());
                    placed.push(Statement::Break);
                }
                other => placed.push(other.clone()),
            }
        }
        placed
    }

    /// An iteration may follow the code before the loop, or another iteration.
    fn place_in_loop(&self, body: &[Statement], pending: &mut Accesses) -> Block {
        loop {
            let (mut at_end, mut at_breaks) = (pending.clone(), Accesses::new());
            let placed = self.place(body, &mut at_end, &mut at_breaks);
            if at_end.is_subset(pending) {
                *pending = at_breaks;
                return placed;
            }
            pending.extend(at_end);
        }
    }

    fn barrier_before(&self, next: &Accesses, pending: &mut Accesses) -> Option<Statement> {
        let scope = self.scope?;
        let conflicts = pending.iter().filter(|it| next.iter().any(|next| it.conflicts_with(next)));
        let orders_views = conflicts.map(Access::is_to_a_view).max()?;
        pending.retain(|it| it.is_to_a_view() && !orders_views);
        Some(Statement::Barrier { scope, orders_views })
    }

    fn accesses_in(&self, block: &[Statement]) -> Accesses {
        let inner = |statement: &Statement| match statement {
            &Statement::Phase(number) => self.phases[number].clone(),
            Statement::If { then, otherwise, .. } => {
                &self.accesses_in(then) | &self.accesses_in(otherwise)
            }
            Statement::Loop(body) => self.accesses_in(body),
            _ => Accesses::new(),
        };
        block.iter().flat_map(inner).collect()
    }
}
