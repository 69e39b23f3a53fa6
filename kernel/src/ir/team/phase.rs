//! The three kinds of phase: one that runs code for each index, a reduction and a scan.

use std::iter;

use super::barriers::Owner;
use super::collective::Operator;
use super::context::Context;
use super::sweep::{Indices, Sweep};
use super::work::Work;
use crate::ir::{self, Type, Value, Variable};
use crate::tuning::SCANNED_ITEMS;

/// Runs a phase. `start` loads and computes, and `finish` takes what that returns and stores. Both get
/// the coordinates of an index, as `U64`s.
pub fn each(
    indices: &Indices,
    start: impl Fn(&[Value]) -> Vec<Value>,
    finish: impl Fn(&[Value], &[Value]),
) {
    let team = Context::expect();
    let work = Work::new(&team, &indices.extents, indices.constant_len(), &start, &finish, true);
    let sweep = Sweep::new(&team, indices, &work);
    work.unless_faulted(|| match work.own_array {
        _ if team.is_surveying => {}
        Some(id) => team.in_phase(Owner::AsHeldIn(id), || sweep.as_held_in(id)),
        None => team.in_phase(Owner::InTurn, || sweep.in_turn()),
    });
}

/// Runs a phase of one axis, and gives every lane the join of the values of all its indices.
pub fn reduce(
    indices: &Indices,
    operator: &Operator<'_>,
    value: impl Fn(Value) -> Vec<Value>,
) -> Vec<Value> {
    let (team, total) = (Context::expect(), Total::new(operator));
    let start = |index: &[Value]| value(index[0]);
    let finish = |_: &[Value], value: &[Value]| total.join(value);
    if operator.is_commutative {
        each(indices, start, finish);
    } else {
        let work =
            Work::new(&team, &indices.extents, indices.constant_len(), &start, &finish, false);
        let sweep = Sweep::new(&team, indices, &work);
        work.unless_faulted(|| team.in_phase(Owner::Anyone, || sweep.in_stretches()));
    }
    team.join_lanes(operator, total.get())
}

/// Runs a phase of one axis that calls `write` with each index, the join of the values before it, and
/// the join with its own too. It gives every lane the join of all the values.
pub fn scan(
    indices: &Indices,
    operator: &Operator<'_>,
    value: impl Fn(Value) -> Vec<Value>,
    write: impl Fn(Value, [&[Value]; 2]),
) -> Vec<Value> {
    let (team, carry, len) = (Context::expect(), Total::new(operator), indices.extents[0]);
    let start = |index: &[Value]| value(index[0]);
    let work =
        Work::new(&team, &indices.extents, indices.constant_len(), &start, &|_, _| (), false);
    let most = indices.constant_len().map_or(u64::MAX, |len| len.div_ceil(team.shape.size.into()));
    let items = u64::from(work.copies.min(SCANNED_ITEMS)).min(most.max(1));
    let round = |start: Value| {
        let first = start + team.lane.convert(Type::U64) * items;
        let if_inside = |item: u64, body: &dyn Fn(Value)| {
            ir::if_then((first + item).lt(len), || body((first + item).below(len)));
        };
        // The joins of this lane's first values: of none, of one, and so on.
        let mut running = vec![operator.identity.clone()];
        team.in_phase(Owner::Anyone, || {
            let values = Vec::from_iter((0..items).map(|item| {
                let own = Total::new(operator);
                if_inside(item, &|index| own.set(&value(index)));
                own.get()
            }));
            for value in values {
                running.push((operator.join)(&running[running.len() - 1], &value));
            }
        });
        let [before, total] = team.scan_lanes(operator, running[items as usize].clone());
        team.in_phase(Owner::Anyone, || {
            let before = (operator.join)(&carry.get(), &before);
            let joins = Vec::from_iter(running.iter().map(|own| (operator.join)(&before, own)));
            for (item, pair) in iter::zip(0.., joins.windows(2)) {
                if_inside(item, &|index| write(index, [&pair[0], &pair[1]]));
            }
        });
        carry.join(&total);
    };
    work.unless_faulted(|| {
        if most <= items {
            round(Value::u64(0));
        } else {
            ir::note_user_loop();
            ir::for_range(Value::u64(0), len, items * u64::from(team.shape.size), round);
        }
    });
    carry.get()
}

/// The join of the values so far, in variables.
struct Total<'a> {
    operator: &'a Operator<'a>,
    scalars: Vec<Variable>,
}

impl<'a> Total<'a> {
    fn new(operator: &'a Operator<'a>) -> Self {
        Self { operator, scalars: operator.identity.iter().map(|&it| Variable::new(it)).collect() }
    }

    fn get(&self) -> Vec<Value> {
        self.scalars.iter().map(|it| it.get()).collect()
    }

    fn set(&self, value: &[Value]) {
        iter::zip(&self.scalars, value).for_each(|(variable, &scalar)| variable.set(scalar));
    }

    fn join(&self, later: &[Value]) {
        self.set(&(self.operator.join)(&self.get(), later));
    }
}
