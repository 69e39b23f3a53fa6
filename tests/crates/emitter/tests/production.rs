//! What a library that emits costs its users, and what its own tests can assert.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use wakeline::prelude::*;
use wakeline_emitter::{CacheEvents, Computed, Lookup, square};

#[test]
fn its_tests_assert_on_events_that_were_derived_through_the_core() {
    let trace = Recorder::<CacheEvents>::new().record(|| {
        let mut known = Vec::new();
        assert_eq!([square(&mut known, 3), square(&mut known, 3)], [9, 9]);
    });
    contains_in_order!(trace, [Lookup::Miss { key: ?key }, Lookup::Hit { key: ?key }]);
    assert!(pattern![Lookup::Hit { key: ?key }, Lookup::Miss { key: ?key }].check(&trace).is_err());

    contains_times!(trace, { Lookup::matcher().hit().key(gt(2)) }, 1);
    assert!(pattern![{ Lookup::matcher().hit().key(gt(3)) }].check(&trace).is_err());

    let computed = |key: &str| Computed { key: key.into(), id: 77 }.partial();
    contains_times!(trace, computed("3"), 1);
    assert!(pattern![computed("4")].check(&trace).is_err());
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

fn cargo(arguments: &[&str]) -> String {
    let Output { status, stdout, stderr } =
        Command::new(env!("CARGO")).args(arguments).arg("--locked").output().unwrap();
    assert!(status.success(), "{}", text(stderr));
    text(stdout)
}

#[test]
fn the_core_needs_at_most_two_crates_at_run_time_and_no_regex_at_all() {
    let crates = |edges| {
        let tree = cargo(&["tree", "--package=wakeline-core", "--prefix=none", "--edges", edges]);
        Vec::from_iter(tree.lines().skip(1).map(String::from))
    };
    assert!(crates("normal,no-proc-macro").len() <= 2, "{:?}", crates("normal,no-proc-macro"));
    let all = crates("normal,build");
    assert!(all.iter().any(|it| it.starts_with("wakeline-macros ")), "{all:?}");
    assert!(!all.iter().any(|it| it.contains("regex")), "{all:?}");
}

/// Builds this package's programs for release, and gives their folder.
fn build(features: &str) -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("emitter");
    let options = ["--features", features, "--target-dir", target.to_str().unwrap()];
    cargo(&[&["build", "--release", "--package=wakeline-emitter"], &options[..]].concat());
    target.join("release")
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads the names of symbols from an ELF file")]
fn with_off_no_emit_is_left_in_the_binary_and_listening_is_an_error() {
    // A mangled symbol spells the crate's name in one of these ways.
    let links_the_core = |program: &Path| {
        let bytes = String::from_utf8_lossy(&std::fs::read(program).unwrap()).into_owned();
        bytes.contains("13wakeline_core") || bytes.contains("wakeline_core..")
    };
    let run = |program: PathBuf| Command::new(program).output().unwrap();

    let on = build("");
    assert!(links_the_core(&on.join("emits")));
    assert_eq!(text(run(on.join("listens")).stdout), "Lookup::Miss { key: 3 }\n");

    let off = build("wakeline-core/off");
    assert!(!links_the_core(&off.join("emits")));
    assert_eq!(text(run(off.join("emits")).stdout), "[9, 9]\n");
    let refused = run(off.join("listens"));
    assert!(!refused.status.success());
    assert!(text(refused.stderr).contains("feature `off` has compiled every event away"));
}

#[test]
fn a_program_that_cannot_write_a_trace_says_so() {
    let complaint = |trace: &str| {
        let mut program = Command::new(env!("CARGO_BIN_EXE_emits"));
        text(program.env("WAKELINE_TRACE", trace).output().unwrap().stderr)
    };
    assert!(complaint("run.jsonl").contains("WAKELINE_TRACE is ignored"));
    assert_eq!(complaint(""), "");
}
