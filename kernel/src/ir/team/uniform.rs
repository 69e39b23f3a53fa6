//! Keeps the code outside phases the same for all lanes, where it touches memory or tests for a fault.
//! Each function here also serves inside a phase, and in a kernel that has no team.

use super::barriers::{Owner, Resource};
use super::context::Context;
use crate::ir::{self, Scope, Value};
use crate::tuning::ITERATIONS_PER_FAULT_POLL;

/// Traces a read that gives every lane the same value, once the team's earlier writes are done.
pub fn read_by_all<T>(resource: Resource, read: impl FnOnce() -> T) -> T {
    let Some(team) = Context::current() else { return read() };
    let noted = || {
        team.note(resource, false, Owner::Anyone);
        read()
    };
    if team.is_in_phase() { noted() } else { team.in_phase(Owner::Anyone, noted) }
}

/// Traces a write that must happen only once, however many lanes run the code around it.
pub fn write_once(resource: Resource, write: impl FnOnce()) {
    once(resource, true, write);
}

/// Traces an access whose result could differ from lane to lane, so that the leader alone makes it.
pub fn read_once(resource: Resource, writes: bool, access: impl FnOnce() -> Value) -> Value {
    let value = once(resource, writes, access);
    match Context::current().filter(|team| !team.is_in_phase()) {
        Some(team) => team.broadcast(value),
        None => value,
    }
}

/// What `access` returns means nothing to a lane that skips it.
fn once<T>(resource: Resource, writes: bool, access: impl FnOnce() -> T) -> T {
    let Some(team) = Context::current() else { return access() };
    if team.is_in_phase() {
        team.note(resource, writes, Owner::Anyone);
        return access();
    }
    let mut result = None;
    team.in_phase(Owner::Leader, || {
        team.note(resource, writes, Owner::Leader);
        ir::if_then(team.lane.equals(0), || result = Some(access()));
    });
    result.expect("both sides of a branch are traced")
}

/// Whether a loop must end at this iteration, since values that follow a fault are arbitrary and
/// might keep it from ever ending.
pub fn must_stop() -> Value {
    let Some(team) = Context::current().filter(|team| !team.is_in_phase()) else {
        return ir::has_faulted();
    };
    team.knows_of_a_fault(|| {
        team.iterations.set(team.iterations.get() + 1);
        (team.iterations.get() % ITERATIONS_PER_FAULT_POLL).equals(0)
    })
}

impl Context {
    /// Whether the team has found that a lane has a fault. A workgroup needs barriers to find out, so
    /// it looks only if `is_due` holds.
    pub(super) fn knows_of_a_fault(&self, is_due: impl FnOnce() -> Value) -> Value {
        self.survey.borrow_mut().polls_for_faults = true;
        let has_faulted = ir::has_faulted();
        match self.shape.scope().filter(|_| has_faulted.known().is_none()) {
            None => has_faulted,
            // Another team's fault counts too, since it fails the same launch.
            Some(Scope::Subgroup) => ir::subgroup_any(has_faulted),
            Some(Scope::Workgroup) => {
                ir::if_then(is_due(), || {
                    let (flag, at) = (self.fault_flag, Value::u32(0));
                    ir::barrier();
                    ir::if_then(self.lane.equals(0), || flag.set(at, 0));
                    ir::barrier();
                    ir::if_then(has_faulted, || _ = flag.fetch_add(at, Value::u32(1)));
                    ir::barrier();
                    self.has_stopped.set(flag.get(at).differs(0));
                });
                self.has_stopped.get()
            }
        }
    }
}
