//! Runs the tests of `endings` under the harness, and reads what it prints.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

fn harness(arguments: &[&str]) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(arguments).env_remove("RUST_TEST_NOCAPTURE").env("RUST_BACKTRACE", "0");
    command
}

/// Whether the run passed, and all that it printed.
fn run(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn end_badly(test: &str, options: &[&str]) -> (bool, String) {
    run(harness(&[&format!("endings::{test}"), "--exact"]).args(options).env("END_BADLY", "1"))
}

#[test]
fn each_bad_ending_fails_says_why_and_prints_the_last_events() {
    let abort = if cfg!(unix) { "crashed (signal: 6" } else { "crashed (exit code: 0xc" };
    let endings = [
        ("panics", "on purpose"),
        ("returns_an_error", "Error: \"on purpose\""),
        ("returns_a_code", "the test returned an error"),
        ("exits_with_0", "exited before the test had ended (exit "),
        ("aborts", abort),
        #[cfg(unix)]
        ("is_killed", "crashed (signal: 9"),
        ("overflows_its_stack", "overflowed its stack"),
        #[cfg(unix)]
        ("aborts_at_exit", "failed after the test had ended"),
        ("aborts_where_it_should_panic", abort),
        ("does_not_panic", "did not panic"),
        ("panics_with_other_words", "did not contain expected string"),
    ];
    let events = [
        "to the output",
        "to the errors",
        "the last 32 of the test's 41 events:\n   9  [thread A] ProfileEvent { name: \"step 9\" }",
        "40  [thread B] ProfileEvent { name: \"last\\u{1b}[2J\" }",
    ];
    for options in [&[][..], &["--test-threads=1"], &["--nocapture"]] {
        for (test, cause) in endings {
            let (has_passed, text) = end_badly(test, options);
            assert!(!has_passed && text.contains("0 passed; 1 failed"), "{test}: {text}");
            for words in events.into_iter().chain([cause]) {
                assert_eq!(text.matches(words).count(), 1, "{words:?} in {test}: {text}");
            }
        }
    }
}

#[test]
fn a_process_that_ran_no_test_is_a_failure() {
    let (has_passed, text) = end_badly("has_another_name", &[]);
    assert!(!has_passed && text.contains("ran no test named `renamed`"), "{text}");
}

#[test]
fn output_is_captured_and_shown_as_for_any_test() {
    let (has_passed, text) = end_badly("passes", &[]);
    assert!(has_passed && !text.contains("to the"), "{text}");
    let (_, text) = end_badly("passes", &["--show-output"]);
    assert!(text.contains("stdout ----\nto the output\nto the errors\n"), "{text}");
    let output = harness(&["endings::passes", "--nocapture"]).output().unwrap();
    assert_eq!(String::from_utf8(output.stderr).unwrap(), "to the errors\n");
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("to the output\n") && text.matches("test result").count() == 1, "{text}");
}

#[test]
fn an_ignored_test_runs_only_when_it_is_asked_for() {
    assert!(end_badly("is_ignored", &[]).1.contains("0 failed; 1 ignored"));
    assert!(end_badly("is_ignored", &["--ignored"]).1.contains("1 failed; 0 ignored"));
}

#[test]
fn every_test_is_listed_once_and_passes_one_at_a_time() {
    let (_, list) = run(&mut harness(&["--list", "attributes::"]));
    let mut names: Vec<_> = list.lines().filter(|line| line.ends_with(": test")).collect();
    names.dedup();
    let (has_passed, text) = run(&mut harness(&["attributes::", "--test-threads=1"]));
    assert!(has_passed && names.len() == 17 && text.contains(" 17 passed"), "{list}{text}");
}

#[test]
fn a_debugger_can_have_one_test_in_its_own_process() {
    let in_process = |filter| run(harness(&[filter]).env("WAKELINE_TEST_IN_PROCESS", "1"));
    assert!(in_process("attributes::the_recording_is_timed").0);
    let (has_passed, text) = in_process("attributes::beside_rstest_and_tokio");
    assert!(!has_passed && text.contains("allows one test"), "{text}");
}

#[test]
fn a_temporary_folder_is_needed_and_is_left_empty() {
    let (folder, variable) =
        (tempfile::tempdir().unwrap(), if cfg!(unix) { "TMPDIR" } else { "TMP" });
    assert!(!run(harness(&["endings::"]).env("END_BADLY", "1").env(variable, folder.path())).0);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    let (has_passed, text) =
        run(harness(&["endings::passes"]).env(variable, folder.path().join("none")));
    assert!(!has_passed && text.contains("cannot create"), "{text}");
}

#[test]
fn each_test_streams_a_trace_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = harness(&["endings::passes", "endings::aborts", "--exact", "--nocapture"]);
    command.env("END_BADLY", "1").env("WAKELINE_TRACE", "run.jsonl").current_dir(&folder);
    for runs in 1..=2 {
        let (_, text) = run(&mut command);
        assert!(text.contains("1 passed; 1 failed"), "{text}");
        assert_eq!(text.contains("wakeline:"), runs == 2, "only a rerun moves traces: {text}");
        for (test, is_cut) in [("passes", false), ("aborts", true)] {
            let path = folder.path().join(format!("run.endings.{test}.jsonl"));
            let trace = wakeline::Trace::load(path).unwrap();
            assert_eq!((trace.len(), trace.loss().cut_short), (41, is_cut));
        }
        let names = fs::read_dir(&folder).unwrap().map(|it| it.unwrap().file_name());
        let (journals, traces): (Vec<_>, Vec<_>) =
            names.partition(|name| name.to_string_lossy().ends_with(".journal"));
        // The first crash's journal is kept only if it still had events.
        assert!(traces.len() == 2 * runs && (1..=runs).contains(&journals.len()), "{traces:?}");
    }
}

#[track_caller]
fn wait_for<T>(mut poll: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match poll() {
            Some(value) => return value,
            None => assert!(start.elapsed() < Duration::from_secs(30), "it never happened"),
        }
        thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn no_process_outlives_a_killed_parent_or_a_crashed_test() {
    for crashes in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let is_running = |name| File::open(folder.path().join(name)).unwrap().try_lock().is_err();
        let mut command = harness(&["endings::waits_with_a_helper"]);
        command
            .env("LOCKS_GO_TO", folder.path())
            .envs(crashes.then_some(("END_BADLY", "1")))
            .stdout(Stdio::null());
        let mut parent = command.spawn().unwrap();
        wait_for(|| folder.path().join("ready").exists().then_some(()));
        if !crashes {
            assert!(is_running("test") && is_running("helper"));
            parent.kill().unwrap();
        }
        assert!(!parent.wait().unwrap().success());
        wait_for(|| (!is_running("test") && !is_running("helper")).then_some(()));
    }
}

/// With `#[test]` above the attribute, the harness lists a test twice.
#[test]
#[wakeline::test]
fn a_test_that_is_listed_twice_has_its_process_to_itself() {
    let trace = wakeline::record(|| {
        wakeline::marker("once");
        std::thread::sleep(std::time::Duration::from_millis(50));
    });
    assert_eq!(trace.len(), 1);
}
