//! What must still be done if Wakeline ends the process with `_exit`, which runs no exit handlers.

use std::sync::Mutex;

use super::lock::lock;

static ACTIONS: Mutex<Vec<extern "C" fn()>> = Mutex::new(Vec::new());

/// Adds an action. It may already have run as an exit handler, and must then do nothing.
pub fn add_exit_action(action: extern "C" fn()) {
    lock(&ACTIONS).push(action);
}

/// Runs the actions, the latest first.
pub fn run_exit_actions() {
    let actions = std::mem::take(&mut *lock(&ACTIONS));
    actions.into_iter().rev().for_each(|action| action());
}
