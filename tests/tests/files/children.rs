//! A `#[wakeline::test]` hears the Wakeline programs that it starts.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use wakeline::prelude::*;
use wakeline::{FailureKind, Trace};

use crate::{Checkpoint, PROGRAM, assert_panics, assert_says, fresh_path, run};

const TRACED: &str = env!("CARGO_BIN_EXE_traced");

fn child(scenario: &str) -> Command {
    let mut command = Command::new(TRACED);
    command.arg(scenario);
    command
}

/// How the claim that no copy occurs fails, if it does. The scenario "everything" has one.
fn no_copy(trace: &Trace) -> Option<FailureKind> {
    pattern![BeginDeepCopy].check_none(trace).err().map(|failure| failure.kind())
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

#[wakeline::test]
fn a_running_child_that_has_not_emitted_leaves_absence_unproven(events: Recording) {
    // The relay is no direct child on Unix, so only its note tells of it.
    let mut command = if cfg!(unix) { Command::new("sh") } else { Command::new(TRACED) };
    command.args(if cfg!(unix) { &["-c", r#""$0" obey; true"#, TRACED][..] } else { &["obey"] });
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(server.stdin.as_mut().unwrap(), "0 markers").unwrap();
    server.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();

    let trace = events.snapshot();
    assert_says(pattern![BeginDeepCopy].check_none(&trace).unwrap_err(), "is still running");
    let verdicts = Vec::from_iter(trace.processes().iter().map(no_copy));
    assert_eq!(verdicts, [None, Some(FailureKind::Incomplete)]);
    assert_eq!(no_copy(&trace.assume_complete()), None);
    assert!(server.wait().unwrap().success());
    assert_eq!(no_copy(&events.finish()), None);
}

#[cfg(target_os = "linux")]
#[wakeline::test]
fn a_child_counts_as_soon_as_it_is_spawned_if_it_can_be_heard(events: Recording) {
    for _ in 0..10 {
        let cases = [
            (child("obey"), Some(FailureKind::Incomplete)),
            (Command::new("cat"), None),
            (crate::program("obey"), None),
        ];
        for (mut command, expected) in cases {
            let mut server = command.stdin(Stdio::piped()).spawn().unwrap();
            assert_eq!(no_copy(&events.snapshot()), expected, "{command:?}");
            assert!(server.wait().unwrap().success());
        }
    }
    assert_eq!(no_copy(&events.finish()), None);
}

#[cfg(target_os = "linux")]
#[wakeline::test]
fn a_region_has_the_events_of_programs_behind_silent_ones(events: Recording) {
    run(child("step").args(["sh", "-c", r#""$0" everything; true"#, TRACED]), 0);
    run(child("step").args([TRACED, "relay", TRACED, "everything"]), 0);
    run(child("step").args([TRACED, "relay", TRACED, "print"]), 0);
    let trace = events.finish();
    for trace in [Trace::merge([trace.clone()]).unwrap(), trace] {
        let verdicts = Vec::from_iter(trace.regions("step").iter().map(no_copy));
        assert_eq!(verdicts, [Some(FailureKind::Mismatch), Some(FailureKind::Mismatch), None]);
    }
}

#[cfg(unix)]
#[wakeline::test]
fn an_orphan_may_belong_to_any_region_that_it_overlaps(events: Recording) {
    let orphan = r#"(while kill -0 $$; do sleep 0.01; done; "$0" everything) &"#;
    run(child("step").args(["sh", "-c", orphan, TRACED]), 0);
    run(child("step").arg("true"), 0);
    let trace = events.finish();
    for trace in [Trace::merge([trace.clone()]).unwrap(), trace] {
        let [during, after] = <[_; 2]>::try_from(trace.regions("step")).unwrap();
        assert_eq!([no_copy(&during), no_copy(&after)], [Some(FailureKind::Incomplete), None]);
        assert!(during.processes().iter().any(|process| no_copy(process).is_some()));
        contains_none!(during, BeginParallelScan);
    }
}

#[cfg(unix)]
#[wakeline::test]
fn a_child_that_cannot_be_read_is_one_of_the_processes(events: Recording) {
    run(&mut child("print"), 0);
    run(child("everything").env("WAKELINE_TRACE", "/dev/null"), 0);
    let trace = events.finish();
    let processes = trace.processes();
    let verdicts = Vec::from_iter(processes.iter().map(no_copy));
    assert_eq!(verdicts, [None, None, Some(FailureKind::Incomplete)]);
    assert_eq!(processes[2].process().unwrap().name, PROGRAM);
    assert_eq!(no_copy(&Trace::merge([trace.clone()]).unwrap()), Some(FailureKind::Incomplete));
    assert!(trace.assume_complete().processes().iter().all(|it| no_copy(it).is_none()));
}

#[wakeline::test]
fn the_processes_of_an_open_region_are_cut_short(events: Recording) {
    let open = region("open");
    run(&mut child("print"), 0);
    let verdicts =
        |trace: Trace| Vec::from_iter(trace.regions("open")[0].processes().iter().map(no_copy));
    assert_eq!(verdicts(events.snapshot()), [Some(FailureKind::Incomplete); 2]);
    assert_eq!(verdicts(events.snapshot().assume_complete()), [None; 2]);
    drop(open);
    assert_eq!(verdicts(events.finish()), [None; 2]);
}

#[cfg(unix)]
#[wakeline::test]
fn a_fork_that_emits_leaves_absence_unproven(events: Recording) {
    run(&mut child("fork"), 0);
    let trace = events.finish();
    contains_in_order!(trace, [ProfileEvent { name: "before" }, ProfileEvent { name: "after" }]);
    assert_says(pattern![BeginDeepCopy].check_none(&trace).unwrap_err(), "is a fork");
}

#[cfg(unix)]
#[wakeline::test]
fn a_program_is_not_forgotten_when_it_calls_exec(events: Recording) {
    let (folder, _) = fresh_path();
    let pattern = folder.path().join("%p.jsonl");
    run(child("exec").args([TRACED, "print"]).env("WAKELINE_TRACE", pattern), 0);
    let trace = events.finish();
    contains_in_order!(trace, [ProfileEvent { name: "between" }]);
    assert!(pattern![ProfileEvent { name: "replaced" }].check_none(&trace).is_err());
}

#[wakeline::test]
fn another_run_s_trace_is_not_taken_for_a_child_s(events: Recording) {
    let (_folder, path) = fresh_path();
    run(child("everything").env("WAKELINE_TRACE", &path), 0);
    assert_eq!(no_copy(&events.snapshot()), Some(FailureKind::Mismatch));
    run(crate::program("print").env("WAKELINE_TRACE", &path), 0);
    let trace = events.finish();
    assert_says(pattern![BeginDeepCopy].check_none(&trace).unwrap_err(), "has taken its file");
    assert!(trace.is_empty());
}
