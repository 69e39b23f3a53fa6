//! The one observer that sees every event of a test's own process, before any sink does.
//!
//! It is no listener, so it takes no ids, and a recording beside it keeps its short way.

use super::sink::edit_process_wide;
use crate::event::AnyEvent;

pub(crate) trait Tap: Send + Sync {
    /// `thread` is the number of the thread that emits it.
    fn note(&self, event: &dyn AnyEvent, thread: u32);
}

pub(crate) fn install_tap(tap: &'static dyn Tap) {
    edit_process_wide(|all| all.tap = Some(tap));
}
