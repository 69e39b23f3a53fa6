//! Runs what the environment asks for, such as `WAKELINE_TRACE`, before the first event of the process.
//!
//! That code is in crates above this one, so `wakeline` hands it over when the program is loaded.

use std::io::Write;
use std::sync::{Once, OnceLock};

static START: OnceLock<fn()> = OnceLock::new();

/// Has `start` called once, before any thread emits or listens.
pub fn before_first_event(start: fn()) {
    START.get_or_init(|| start);
}

/// Each thread calls this before it emits or listens.
pub(super) fn run_once() {
    static STARTED: Once = Once::new();
    if !cfg!(feature = "off") {
        STARTED.call_once(START.get().copied().unwrap_or(warn_of_unread_variables));
    }
}

fn warn_of_unread_variables() {
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    for name in ["WAKELINE_TRACE", "KOKKOS_TOOLS_LIBS"].into_iter().filter(is_set) {
        // Unlike `eprintln!`, this cannot panic.
        let _ = writeln!(
            std::io::stderr(),
            "wakeline: {name} is ignored, since this program does not link the crate `wakeline`; \
             add `use wakeline as _;`, or link a static library with `--whole-archive`"
        );
    }
}
