//! What `run.mjs` calls. A panic reaches it as a trap.

use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
struct Saved {
    step: u32,
}

fn solve() {
    let _solve = region("solve");
    emit(Saved { step: 3 });
}

/// Traps unless `step` is the step that is saved.
// SAFETY: nothing else in the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn assert_saved(step: u32) {
    let timed = Recorder::all().timed().record(solve);
    assert_eq!(timed.time(0), None, "this target has no clock");
    for trace in [record(solve), record_all(solve), timed] {
        contains_exactly!(
            trace,
            [PushRegion { name: "solve" }, Saved { step: eq(step) }, PopRegion]
        );
        contains_none!(trace, BeginFence);
        for_every!(trace, PushRegion => [Saved, PopRegion]);
        happens_before!(trace, PushRegion, Saved);
        trace.check().unwrap();
    }
}
