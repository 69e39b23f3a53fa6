//! What stands in for a panic: each invocation keeps the code of its first fault and runs on, so
//! that it still reaches every barrier.

use super::Value;
use super::builder::{FAULT, with_builder};

/// Records a fault unless `holds`. There is no branch.
pub(crate) fn require(holds: Value, message: &str) {
    if holds == Value::bool(true) {
        return;
    }
    let code = with_builder(|builder| {
        let sites = &mut builder.shader.fault_sites;
        let known = sites.iter().position(|site| site == message);
        sites.extend(known.is_none().then(|| message.to_owned()));
        known.map_or(sites.len(), |at| at + 1) as u32
    });
    let earlier =
        with_builder(|builder| builder.pending_checks.take_if(|(pending, _)| *pending == code));
    flush_checks();
    let all_hold = earlier.map_or(holds, |(_, earlier)| earlier & holds);
    with_builder(|builder| builder.pending_checks = Some((code, all_hold)));
}

/// A stencil's checks share a code, and cost far less recorded together. This comes before the
/// fault is read and before control goes anywhere.
pub(super) fn flush_checks() {
    if let Some((code, all_hold)) = with_builder(|builder| builder.pending_checks.take()) {
        let earlier = FAULT.get();
        FAULT.set((all_hold | earlier.differs(0)).select(earlier, code));
    }
}

/// Whether a check that has been traced so far has failed.
pub(crate) fn has_faulted() -> Value {
    take_fault().differs(0)
}

/// This invocation's first fault as a `U32` code, or 0. It is the constant 0 if nothing traced so
/// far can fault. The fault stays set.
pub fn take_fault() -> Value {
    flush_checks();
    if with_builder(|builder| builder.shader.fault_sites.is_empty()) {
        Value::u32(0)
    } else {
        FAULT.get()
    }
}
