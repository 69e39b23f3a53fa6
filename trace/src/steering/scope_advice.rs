//! What to tell a user whose controller has not seen the event that it was made for.

use wakeline_core::internal::SteeredThreads;

use crate::pattern::plural;

/// `wanted` describes that event, and `seen` counts the events that did reach the controller.
pub fn unseen(threads: &SteeredThreads, seen: u64, wanted: &str) -> String {
    let mut advice = format!(
        "\nnote: it has seen {}. It sees none from before it was made, so make it before the work starts",
        plural(seen as usize, "event")
    );
    if !threads.are_all() {
        advice += "\nhelp: to steer the threads and tasks that the test spawns, mark it `#[wakeline::test]`, or \
                   hand them a `current_scope()` that is taken after steering or a recording has begun";
        if wanted.contains("Tracing") {
            advice +=
                "\nhelp: in a plain test, `tracing` and `log` need `wakeline::tracing::init()`";
        }
    }
    advice
}
