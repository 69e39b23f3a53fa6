//! A `#[wakeline::test]` hears the Wakeline programs that it starts.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use wakeline::prelude::*;
use wakeline::{FailureKind, Trace};

use crate::{Checkpoint, PROGRAM, assert_panics, assert_says, fresh_path, run};

fn child(scenario: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_traced"));
    command.arg(scenario);
    command
}

#[wakeline::test]
fn a_child_s_events_are_in_their_place(events: Recording) {
    marker("before");
    let (_, warnings) = run(&mut child("everything"), 0);
    marker("after");
    let trace = events.with::<Checkpoint>().finish();
    contains_in_order!(trace, [
        ProfileEvent { name: "before" } in Process { id: std::process::id() },
        Checkpoint { step: 3 } in Process { name: PROGRAM },
        ProfileEvent { name: "after" },
    ]);
    assert!(pattern![ProfileEvent { name: "after" }, Checkpoint].check(&trace).is_err());
    assert!(pattern![BeginDeepCopy].check_none(&trace).is_err());
    contains_none!(trace, BeginParallelScan);
    assert_eq!((trace.processes().len(), &*warnings), (2, ""));
}

#[wakeline::test]
fn a_type_that_was_not_named_is_not_taken_for_absent(events: Recording) {
    run(&mut child("everything"), 0);
    let failure = pattern![Checkpoint].check_none(&events.finish()).unwrap_err();
    assert_says(failure, "`with::<Checkpoint>()` on the test's recording");
}

#[wakeline::test]
fn a_narrow_recording_takes_only_its_types(events: Recording<BeginDeepCopy>) {
    run(&mut child("everything"), 0);
    assert_eq!(events.snapshot().len(), 1);
    run(&mut child("everything"), 0);
    let trace = events.finish();
    assert_eq!(Vec::from_iter(trace.iter().map(|copy| &*copy.dst.label)), ["y", "y"]);
}

#[wakeline::test]
fn a_region_has_what_a_child_emits_meanwhile(events: Recording) {
    for has_child in [false, true] {
        let _call = region("call");
        marker("inside");
        if has_child {
            run(&mut child("everything"), 0);
        }
    }
    let [quiet, busy] = <[_; 2]>::try_from(events.finish().regions("call")).unwrap();
    contains_exactly!(quiet, [ProfileEvent { name: "inside" }]);
    contains_in_order!(busy, [ProfileEvent { name: "inside" }, BeginDeepCopy]);
    assert!(pattern![BeginDeepCopy].check_none(&busy).is_err());
}

#[wakeline::test]
fn a_child_with_a_trace_file_of_its_own_is_heard_too(events: Recording) {
    let (folder, path) = fresh_path();
    run(child("everything").env("WAKELINE_TRACE", &path), 0);
    contains_times!(Trace::load(&path).unwrap(), BeginDeepCopy, 1);
    contains_times!(events.snapshot(), BeginDeepCopy, 1);
    drop(folder);
    let failure = pattern![BeginDeepCopy].check_none(&events.finish()).unwrap_err();
    assert_says(failure, "a program that the test has started");
}

#[wakeline::test]
fn a_running_child_leaves_absence_unproven(mut events: Recording) {
    let mut server = child("obey").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    marker("asked");
    writeln!(server.stdin.as_mut().unwrap(), "1 failed").unwrap();
    server.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    marker("answered");

    contains_in_order!(
        events.snapshot(),
        [ProfileEvent { name: "failed" }, ProfileEvent { name: "answered" }]
    );
    let failure = pattern![BeginFence].check_none(&events.snapshot()).unwrap_err();
    assert_eq!(failure.kind(), FailureKind::Incomplete);
    assert_panics("no wait sees", || {
        eventually!(
            events,
            [
                ProfileEvent { name: "asked" },
                !ProfileEvent { name: "failed" },
                ProfileEvent { name: "answered" }
            ],
            timeout = Duration::from_millis(50)
        );
    });
    assert!(server.wait().unwrap().success());
    contains_none!(events.finish(), BeginFence);
}

#[wakeline::test]
fn a_test_with_no_recording_has_its_children_write_nothing() {
    run(&mut child("everything"), 0);
    assert!(!std::path::Path::new(&std::env::var_os("WAKELINE_TEST_TRACES").unwrap()).exists());
    assert_panics("only the `Recording` parameter", || {
        drop(Recorder::all().start().with::<Checkpoint>())
    });
}
