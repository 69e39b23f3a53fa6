//! What stands in for a panic: each invocation keeps the code of its first fault and runs on, so
//! that it still reaches every barrier.

use super::builder::with;
use super::{Type, Value, Variable, for_range, if_then, workgroup_count};

/// The first variable of every shader.
pub(super) const FAULT: Variable = Variable { id: 0, ty: Type::U32 };

/// Records a fault unless `holds`. There is no branch.
pub fn require(holds: Value, message: &str) {
    if holds == Value::bool(true) {
        return;
    }
    let code = with(|builder| {
        let sites = &mut builder.shader.fault_sites;
        1 + sites.iter().position(|site| site == message).unwrap_or_else(|| {
            sites.push(message.to_owned());
            sites.len() - 1
        })
    });
    let code = code as u32;
    let earlier = with(|builder| builder.checks.take_if(|(pending, _)| *pending == code));
    record_checks();
    let all_hold = earlier.map_or(holds, |(_, earlier)| earlier & holds);
    with(|builder| builder.checks = Some((code, all_hold)));
}

/// A stencil's checks share a code, and cost far less recorded together. This comes before the
/// fault is read and before control goes anywhere.
pub(super) fn record_checks() {
    if let Some((code, all_hold)) = with(|builder| builder.checks.take()) {
        let earlier = FAULT.get();
        FAULT.set((all_hold | earlier.differs(0)).select(earlier, code));
    }
}

/// Whether a check that has been traced so far has failed.
pub fn has_faulted() -> Value {
    take_fault().differs(0)
}

pub fn unless_faulted(action: impl FnOnce()) {
    if_then(!has_faulted(), action);
}

/// This invocation's first fault as a `U32` code, or 0. It is the constant 0 if nothing traced so
/// far can fault. The fault stays set.
pub fn take_fault() -> Value {
    record_checks();
    if with(|builder| builder.shader.fault_sites.is_empty()) { Value::u32(0) } else { FAULT.get() }
}

/// Faults if the driver has cut a loop short. Lavapipe gives all loops of an invocation 65,535
/// turns between them and then runs each loop once, so a loop of two turns shows it.
pub fn check_loop_budget() {
    // Two, in a form that the driver cannot unroll.
    let two = (workgroup_count(2) >> 31) + 2;
    let turns = Variable::new(Value::u32(0));
    for_range(Value::u32(0), two, 1, |turn| turns.set(turns.get() * 3 + turn + 1));
    require(
        turns.get().equals(5),
        "its loops took more than the 65,535 turns that this driver allows a group of neighbouring threads",
    );
}
