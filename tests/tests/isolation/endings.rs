//! Tests that end badly, for `outcomes` to run. In any other run they return at once.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, thread};

use wakeline::prelude::*;

/// Emits, and says whether this run is meant to end badly.
fn begin() -> bool {
    println!("to the output");
    eprintln!("to the errors");
    (0..40).for_each(|step| marker(format!("step {step}")));
    thread::spawn(|| marker("last\u{1b}[2J")).join().unwrap();
    env::var_os("END_BADLY").is_some()
}

#[wakeline::test]
fn passes() {
    assert!(begin() || env::var_os("END_BADLY").is_none());
}

#[wakeline::test]
fn panics() {
    assert!(!begin(), "on purpose");
}

#[wakeline::test]
fn returns_an_error() -> Result<(), String> {
    if begin() { Err("on purpose".into()) } else { Ok(()) }
}

#[wakeline::test]
fn returns_a_code() -> ExitCode {
    u8::from(begin()).into()
}

#[wakeline::test]
fn exits_with_0() {
    begin().then(|| std::process::exit(0));
}

#[wakeline::test]
fn aborts() {
    begin().then(std::process::abort);
}

#[cfg(unix)]
#[wakeline::test]
fn is_killed() {
    // SAFETY: the call takes no pointer, and only ends this process.
    begin().then(|| unsafe { libc::raise(libc::SIGKILL) });
}

#[wakeline::test]
fn overflows_its_stack() {
    fn dive(depth: u64) -> u64 {
        if depth == u64::MAX { 0 } else { std::hint::black_box(dive(depth + 1)) + 1 }
    }
    begin().then(|| dive(0));
}

/// On Windows `process::exit` runs no such handler.
#[cfg(unix)]
#[wakeline::test]
fn aborts_at_exit() {
    extern "C" fn abort() {
        std::process::abort();
    }
    // SAFETY: the handler can be called at any time.
    begin().then(|| unsafe { libc::atexit(abort) });
}

#[wakeline::test]
#[should_panic]
fn aborts_where_it_should_panic() {
    begin().then(std::process::abort);
    panic!("as it should");
}

#[wakeline::test]
#[should_panic]
fn does_not_panic() {
    assert!(begin());
}

#[wakeline::test]
#[should_panic(expected = "the right words")]
fn panics_with_other_words() {
    assert!(!begin(), "other words");
    panic!("the right words");
}

#[wakeline::test]
#[ignore = "it is ignored on purpose"]
fn is_ignored() {
    assert!(!begin(), "on purpose");
}

/// Starts `holds_a_lock` as a helper, and then crashes or waits for its parent to be killed.
#[wakeline::test]
fn waits_with_a_helper() {
    let Some(folder) = env::var_os("LOCKS_GO_TO").map(PathBuf::from) else { return };
    let _lock = locked(&folder.join("test"));
    let mut helper = Command::new(env::current_exe().unwrap());
    let mut helper = helper.args(["endings::holds_a_lock", "--exact"]).spawn().unwrap();
    while env::var_os("END_BADLY").is_some() && helper.try_wait().unwrap().is_none() {
        folder.join("ready").exists().then(std::process::abort);
        thread::sleep(Duration::from_millis(5));
    }
    helper.wait().unwrap();
}

#[test]
fn holds_a_lock() {
    let Some(folder) = env::var_os("LOCKS_GO_TO").map(PathBuf::from) else { return };
    let _lock = locked(&folder.join("helper"));
    File::create(folder.join("ready")).unwrap();
    thread::sleep(Duration::from_secs(60));
}

/// The lock tells another process whether this one still lives.
fn locked(path: &Path) -> File {
    let file = File::create(path).unwrap();
    file.try_lock().unwrap();
    file
}

/// Its process is told of a test that the harness does not know.
#[test]
fn has_another_name() {
    use wakeline::__private::{Expectation, Test, run_test};

    if env::var_os("END_BADLY").is_some() {
        run_test(&Test { path: "isolation::renamed", expectation: Expectation::Returns }, || ());
    }
}
