//! Faults, the GPU's replacement for panics.
//!
//! Each invocation keeps the code of its first failed check, and runs on. It cannot stop, because
//! it must still reach its workgroup's barriers, and a branch after each check would keep loads
//! from overlapping. The twin makes running on safe: a bad index selects element 0, stores are
//! skipped after a fault, and loops end at their next iteration.

use super::builder::{FAULT, with_builder};
use super::host::{is_for_host, on_host};
use super::{HostOperation, Statement, Value, any};

/// Records a fault with this message unless `holds`. It adds no branch.
pub fn require(holds: Value, message: &str) {
    if holds == Value::bool(true) {
        return;
    }
    if is_for_host() {
        return on_host(HostOperation::Require, holds);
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

/// Updates the fault code with the pending checks. This must happen before the code is read and
/// before any branch or jump.
///
/// Consecutive checks often share a code, as a stencil's bounds checks do, and one update for all
/// of them costs far less than one for each.
pub(super) fn flush_checks() {
    if let Some((code, all_hold)) = with_builder(|builder| builder.pending_checks.take()) {
        let earlier = FAULT.get();
        FAULT.set((all_hold | earlier.differs(0)).select(earlier, code));
    }
}

/// Whether a closed block has a check.
pub(crate) fn may_fault(block: &[Statement]) -> bool {
    any(block, &|statement| matches!(statement, Statement::Set(FAULT, _)))
}

/// Whether a check that has been traced so far has failed.
pub(crate) fn has_faulted() -> Value {
    fault_code().differs(0)
}

/// The `U32` code of this invocation's first fault, or 0 if it has none. It is a constant if
/// nothing traced so far can fault. Reading the code does not clear it.
pub fn fault_code() -> Value {
    flush_checks();
    if with_builder(|builder| builder.shader.fault_sites.is_empty()) {
        Value::u32(0)
    } else {
        FAULT.get()
    }
}
