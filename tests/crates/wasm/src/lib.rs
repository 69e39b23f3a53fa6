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

/// Traps if anything reads the clock that this target lacks.
// SAFETY: nothing else in the module has this name.
#[unsafe(no_mangle)]
pub extern "C" fn assert_no_clock() {
    let ((), report) = profile(solve);
    let error = report.region("solve").unwrap_err();
    assert_eq!(error.kind(), wakeline::ErrorKind::NotMeasured);
    assert!(error.to_string().contains("no clock") && report.to_string().contains("no clock"));

    // An event that a listener emits waits for the other listeners, and takes its time along.
    let _listeners = (listen(|_: &Saved| marker("echo")), listen(|_: &ProfileEvent| ()));
    contains_in_order!(record(solve), [Saved, ProfileEvent { name: "echo" }]);
}
