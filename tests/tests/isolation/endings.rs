//! Tests that end badly, for `outcomes` to run. In any other run they return at once.

use std::process::{Command, ExitCode};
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

fn signal(number: libc::c_int) {
    // SAFETY: the call takes no pointer, and only ends this process.
    unsafe { libc::raise(number) };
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

#[wakeline::test]
fn is_killed() {
    begin().then(|| signal(libc::SIGKILL));
}

#[wakeline::test]
fn overflows_its_stack() {
    fn dive(depth: u64) -> u64 {
        if depth == u64::MAX { 0 } else { std::hint::black_box(dive(depth + 1)) + 1 }
    }
    begin().then(|| dive(0));
}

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

/// Writes its own process id and that of a helper, and then waits for its parent to be killed.
#[wakeline::test]
fn waits_with_a_helper() {
    let Some(path) = env::var_os("IDS_GO_TO") else { return };
    let mut helper = Command::new("sleep").arg("60").spawn().unwrap();
    std::fs::write(path, format!("{} {}\n", std::process::id(), helper.id())).unwrap();
    if env::var_os("END_BADLY").is_some() {
        std::process::abort();
    }
    helper.wait().unwrap();
}

/// Its process is told of a test that the harness does not know.
#[test]
fn has_another_name() {
    use wakeline::__private::{Expectation, Test, run_test};

    if env::var_os("END_BADLY").is_some() {
        run_test(&Test { path: "isolation::renamed", expectation: Expectation::Returns }, || ());
    }
}
