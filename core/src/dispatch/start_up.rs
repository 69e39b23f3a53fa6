//! Runs what the environment asks for, such as `WAKELINE_TRACE`, before the first event of the process.
//!
//! That code is in crates above this one, so `wakeline` hands it over when the program is loaded.

use std::io::Write;
use std::sync::{Once, OnceLock};

/// Whether every emit is compiled away.
pub const IS_OFF: bool = cfg!(feature = "off");

static START: OnceLock<fn()> = OnceLock::new();

/// Has `start` called once, before any thread emits or listens.
#[inline(always)]
pub fn before_first_event(start: fn()) {
    // Under `off` nothing may refer to `start`, so that the linker drops all that it calls.
    if !cfg!(feature = "off") {
        START.get_or_init(|| start);
    }
}

/// Each thread calls this before it emits or listens.
pub(super) fn run_once() {
    static STARTED: Once = Once::new();
    if !cfg!(feature = "off") {
        STARTED.call_once(START.get().copied().unwrap_or(warn_of_unread_variables));
    }
}

fn warn_of_unread_variables() {
    let cause = "this program does not link the crate `wakeline`; \
                 add `use wakeline as _;`, or link a static library with `--whole-archive`";
    warn_if_set("WAKELINE_TRACE", cause);
    warn_if_set("KOKKOS_TOOLS_LIBS", cause);
}

/// Says that the environment variable `name` is ignored, and why, if it has a value.
pub fn warn_if_set(name: &str, cause: &str) {
    if std::env::var_os(name).is_some_and(|value| !value.is_empty()) {
        // Unlike `eprintln!`, this cannot panic.
        let _ = writeln!(std::io::stderr(), "wakeline: {name} is ignored, since {cause}");
    }
}
