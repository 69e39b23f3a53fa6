//! The code that a phase runs for each index.
//!
//! It comes in two parts: `start` loads and computes, and `finish` stores. A lane starts several
//! indices before it finishes one, so that their loads overlap.

use std::iter;

use super::barriers::{Access, Owner, Resource};
use super::context::Context;
use super::hoisting::{self, Checks};
use crate::ir::{self, Statement, Type, Value, Variable};
use crate::tuning::{MAX_PHASE_COPIES, MAX_PHASE_STATEMENTS};

type Start<'a> = dyn Fn(&[Value]) -> Vec<Value> + 'a;
type Finish<'a> = dyn Fn(&[Value], &[Value]) + 'a;

pub(super) struct Work<'a> {
    team: &'a Context,
    start: &'a Start<'a>,
    finish: &'a Finish<'a>,
    may_use_registers: bool,
    has_loops: bool,
    /// Which of the bounds checks in `start` are hoisted, in the order in which it makes them.
    hoisted: Vec<bool>,
    /// Whether those checks pass at every index.
    pub is_in_bounds: Value,
    /// How many copies of the code a shader can afford, as a power of two.
    pub copies: u32,
    /// An array in registers that the code touches.
    pub own_array: Option<usize>,
    /// Whether it also reads shared memory, so that a lane's indices are likely to load the same elements.
    /// They then advance in step, and each element needs a register only briefly.
    pub shares_loads: bool,
}

/// One index of a phase.
pub(super) struct Item {
    pub index: Vec<Value>,
    /// Its position among those that the lane holds of the arrays in registers, if it holds it.
    pub held_at: Option<usize>,
}

impl<'a> Work<'a> {
    /// Traces the code once for an unknown index, to see what it is like.
    pub fn new(
        team: &'a Context,
        extents: &[Value],
        constant_len: Option<u64>,
        start: &'a Start<'a>,
        finish: &'a Finish<'a>,
        may_use_registers: bool,
    ) -> Self {
        let (hoisted, is_in_bounds) = (Vec::new(), Value::bool(true));
        let mut this = Self {
            team,
            start,
            finish,
            may_use_registers,
            has_loops: false,
            hoisted,
            is_in_bounds,
            copies: 1,
            own_array: None,
            shares_loads: false,
        };
        let first_inner = ir::value_count();
        let mut item = Item { index: Vec::new(), held_at: None };
        let mut seen = Checks::Kept;
        let (phase, block) = team.record_phase(Owner::Anyone, || {
            item.index.extend(extents.iter().map(|&it| Variable::unset(Type::U64).get().below(it)));
            let values;
            (values, seen) = this.start(&item, Checks::Listed(Vec::new()));
            this.finish(&item, &values);
        });
        let has_loops = ir::any(&block, &|it| matches!(it, Statement::Loop(_)));
        let copies = if has_loops { 1 } else { MAX_PHASE_STATEMENTS / team.size_of(&block).max(1) };
        this.copies = 1 << copies.clamp(1, MAX_PHASE_COPIES).ilog2();
        this.has_loops = has_loops;
        this.own_array = phase.own_arrays.first().copied();
        let is_shared_read =
            |it: &Access| matches!(it.resource, Resource::Scratch(_)) && !it.writes;
        this.shares_loads = this.own_array.is_some() && phase.accesses.iter().any(is_shared_read);
        if team.is_surveying {
            team.survey.borrow_mut().note_phase(constant_len, &phase.own_arrays);
            // Other analyses of this trace must see what the phase reads, and that it may not run.
            ir::note_user_loop();
            ir::if_then(Variable::unset(Type::Bool).get(), || ir::append(block));
        } else if !has_loops {
            (this.hoisted, this.is_in_bounds) =
                hoisting::hoist(seen, first_inner, &item.index, extents);
        }
        this
    }

    /// Traces `phase`. If the code has loops, a team that has a fault skips it: they could depend on
    /// what another lane computed after its fault, and never end.
    pub fn unless_faulted(&self, phase: impl FnOnce()) {
        let has_fault = match self.has_loops {
            true => self.team.knows_of_a_fault(|| Value::bool(true)),
            false => Value::bool(false),
        };
        ir::if_then(!has_fault, phase);
    }

    /// Traces the code for these indices, with all its bounds checks.
    pub fn run_checked(&self, items: &[Item]) {
        self.finish_all(items, &self.start_all(items, &Checks::Kept));
    }

    /// Traces the code for these indices, in a place that is reached only if `is_in_bounds` holds.
    pub fn run_in_bounds(&self, items: &[Item]) {
        self.finish_all(items, &self.start_all(items, &self.without_checks()));
    }

    /// Traces the code for these indices. Only its first part is traced both with and without checks,
    /// so that a barrier for the stores can come after the loads.
    pub fn run(&self, items: &[Item]) {
        match self.is_in_bounds.known() {
            Some(0) => return self.run_checked(items),
            Some(_) => return self.run_in_bounds(items),
            None => {}
        }
        let mut results: Vec<Vec<Variable>> = Vec::new();
        ir::if_then_else(
            self.is_in_bounds,
            || {
                let values = self.start_all(items, &self.without_checks());
                results.extend(
                    values.into_iter().map(|it| it.into_iter().map(Variable::new).collect()),
                );
                &results
            },
            |results| {
                let values = self.start_all(items, &Checks::Kept);
                iter::zip(results.iter().flatten(), values.concat())
                    .for_each(|(to, it)| to.set(it));
            },
        );
        let values = results.iter().map(|it| it.iter().map(|it| it.get()).collect());
        self.finish_all(items, &Vec::from_iter(values));
    }

    fn without_checks(&self) -> Checks {
        if self.hoisted.is_empty() {
            Checks::Kept
        } else {
            Checks::Skipped(self.hoisted.clone().into_iter())
        }
    }

    fn start_all(&self, items: &[Item], checks: &Checks) -> Vec<Vec<Value>> {
        let start = |item| {
            ir::open_block();
            (self.start(item, checks.clone()).0, ir::close_block())
        };
        let (values, blocks): (_, Vec<_>) = items.iter().map(start).unzip();
        // The fault code is the only variable that two indices could both write.
        if self.shares_loads && !blocks.iter().any(|it| ir::may_fault(it)) {
            let mut rests = Vec::from_iter(blocks.into_iter().map(Vec::into_iter));
            while rests.iter().any(|it| it.len() > 0) {
                ir::append(rests.iter_mut().filter_map(Iterator::next).collect());
            }
        } else {
            blocks.into_iter().for_each(ir::append);
        }
        values
    }

    fn finish_all(&self, items: &[Item], values: &[Vec<Value>]) {
        iter::zip(items, values).for_each(|(item, values)| self.finish(item, values));
    }

    fn start(&self, item: &Item, checks: Checks) -> (Vec<Value>, Checks) {
        self.enter(item);
        hoisting::with_checks(checks, || (self.start)(&item.index))
    }

    fn finish(&self, item: &Item, values: &[Value]) {
        self.enter(item);
        (self.finish)(&item.index, values);
    }

    fn enter(&self, item: &Item) {
        let index = self.may_use_registers.then(|| item.index.clone());
        self.team.with_phase(|phase| (phase.index, phase.item) = (index, item.held_at));
    }
}
