//! C and C++ programs run under the tool.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use wakeline::prelude::*;
use wakeline::{Flaw, Trace, UntypedEvent, has_field};

const KOKKOS_FLAGS: [&str; 2] = ["-I/usr/include/trilinos", "-ltrilinos_kokkoscore"];

static SOLVER: LazyLock<PathBuf> = LazyLock::new(|| build("g++", "solver.cpp", &KOKKOS_FLAGS));

fn build(compiler: &str, source: &str, flags: &[&str]) -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(source).with_extension("");
    // Another process may be running the old file, or building a new one.
    let fresh = program.with_extension(std::process::id().to_string());
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(source);
    let mut command = Command::new(compiler);
    command.arg(source).args(flags).args(["-ldl", "-pthread", "-o"]).arg(&fresh);
    assert!(command.status().unwrap().success());
    std::fs::rename(fresh, &program).unwrap();
    program
}

/// The standard error of a run that exits with `code`, or that the signal `-code` ends.
fn run(command: &mut Command, trace: &Path, code: i32) -> String {
    let tool = std::env::current_exe().unwrap().with_file_name("libwakeline_kokkos.so");
    command.env("KOKKOS_TOOLS_LIBS", &tool).env("KOKKOS_PROFILE_LIBRARY", &tool);
    let output = command.env("WAKELINE_TRACE", trace).output().unwrap();
    let warnings = String::from_utf8(output.stderr).unwrap();
    let signal = output.status.signal().map(|signal| -signal);
    assert_eq!(output.status.code().or(signal), Some(code), "{warnings}");
    warnings
}

fn trace_of(command: &mut Command, code: i32) -> Trace {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run(command.current_dir(&folder), &folder.path().join("trace"), code).trim(), "");
    Trace::load(folder.path().join("trace")).unwrap()
}

#[test]
#[ignore = "needs g++ and Kokkos"]
fn an_unmodified_program_writes_a_trace_to_assert_on() {
    let trace = trace_of(&mut Command::new(&*SOLVER), 0);
    contains_in_order!(trace, [
        CreateProfileSection { name: "io", section_id: ?io },
        AllocateData { alloc: Allocation { space: "Host", label: "x", size: 800, address: ?x } },
        PushRegion { name: "solve" },
        BeginParallelFor { name: "fill", event_id: ?fill },
        EndParallelFor { event_id: ?fill },
        BeginParallelReduce { name: "sum", event_id: ?sum },
        EndParallelReduce { event_id: ?sum },
        BeginParallelScan { name: "offsets", event_id: ?scan },
        EndParallelScan { event_id: ?scan },
        PopRegion,
        StartProfileSection { section_id: ?io },
        BeginDeepCopy { dst: Allocation { label: "y", size: 800 }, src: Allocation { label: "x" }, event_id: ?copy },
        EndDeepCopy { event_id: ?copy },
        StopProfileSection { section_id: ?io },
        ProfileEvent { name: "a \"b\"\n\u{1} \u{fffd}" },
        DeallocateData { alloc: Allocation { label: "x", address: ?x } },
        DestroyProfileSection { section_id: ?io },
    ]);
    let backwards =
        pattern![BeginParallelReduce { name: "sum" }, BeginParallelFor { name: "fill" }];
    assert!(backwards.check(&trace).is_err());
    // A deep copy fences, and this Kokkos does not tell.
    let no_fence = std::panic::AssertUnwindSafe(|| contains_none!(trace, BeginFence));
    let refusal = std::panic::catch_unwind(no_fence).unwrap_err();
    assert!(refusal.downcast_ref::<String>().unwrap().contains("reported no `BeginFence`"));
    trace.check().unwrap();
    assert_eq!(trace.profile().unwrap().bytes_copied(), 800);
}

#[test]
#[ignore = "needs g++ and Kokkos"]
fn only_the_program_s_own_mistakes_with_memory_are_found() {
    let program = build("g++", "memory.cpp", &KOKKOS_FLAGS);
    let correct = trace_of(&mut Command::new(&program), 0);
    correct.check().unwrap();
    assert!(correct.metadata().contains(&("cells".into(), "100".into())));
    assert_eq!(correct.profile().unwrap().bytes_copied(), 80);

    let leaky = trace_of(Command::new(&program).arg("leak"), 0);
    assert_eq!(Vec::from_iter(leaky.findings().iter().map(|it| it.flaw)), [Flaw::Leak; 2]);
}

#[test]
#[ignore = "needs g++ and Kokkos"]
fn a_program_that_skips_finalize_loses_no_event() {
    let trace = trace_of(Command::new(&*SOLVER).arg("exit"), 5);
    assert!(!trace.loss().cut_short);
    contains_exactly!(
        trace.slice(trace.len() - 2..),
        [BeginParallelFor { name: "fill" }, EndParallelFor]
    );
}

#[test]
#[ignore = "needs g++ and Kokkos"]
fn a_crash_or_a_signal_loses_no_event() {
    for (how, signal) in [("abort", 6), ("2", 2), ("9", 9), ("11", 11), ("15", 15)] {
        let trace = trace_of(Command::new(&*SOLVER).arg(how), -signal);
        contains_in_order!(trace, [BeginParallelFor { name: "fill" }, EndParallelFor]);
        assert!(trace.loss().cut_short);
    }
}

#[test]
#[ignore = "needs g++ and Kokkos"]
fn a_forked_child_leaves_the_trace_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace");
    let warning = run(Command::new(&*SOLVER).arg("fork"), &path, 0);
    assert!(warning.trim().ends_with("its events are left out"), "{warning}");
    let trace = Trace::load(path).unwrap();
    contains_exactly!(trace.only::<ProfileEvent>(), [ProfileEvent { name: "parent" }]);
}

#[test]
#[ignore = "needs g++ and Kokkos"]
fn a_signal_handler_may_exit_in_the_middle_of_an_event() {
    let trace = trace_of(Command::new(&*SOLVER).arg("handler"), 6);
    contains_in_order!(trace, [BeginParallelFor { name: "fill" }, EndParallelFor]);
}

#[test]
fn a_rust_program_under_the_tool_writes_one_trace_and_no_warning() {
    if std::env::var_os("IS_THE_PROGRAM").is_some() {
        return marker("once");
    }
    let mut itself = Command::new(std::env::current_exe().unwrap());
    let trace = trace_of(itself.arg("a_rust_program_under").env("IS_THE_PROGRAM", "1"), 0);
    contains_exactly!(trace, [ProfileEvent { name: "once" }]);
}

#[test]
#[ignore = "needs g++ and Kokkos"]
fn a_program_runs_on_without_its_trace() {
    let folder = tempfile::tempdir().unwrap();
    for (path, expected) in [("".as_ref(), "set WAKELINE_TRACE"), (folder.path(), "Is a directory")]
    {
        let warning = run(&mut Command::new(&*SOLVER), path, 0);
        assert!(warning.contains(expected) && warning.lines().count() == 1, "{warning}");
    }
}

#[test]
#[ignore = "needs a C compiler"]
fn the_interface_of_kokkos_4_is_followed() {
    let trace = trace_of(&mut Command::new(build("cc", "kokkos_4.c", &[])), 0);
    let (cuda, long_space) = (2 << 24, "H".repeat(63));
    contains_exactly!(trace.slice(..15), [
        BeginParallelReduce { name: "dot", dev_id: cuda + 5 },
        EndParallelReduce,
        BeginFence { dev_id: cuda + 5, cause: FenceCause::ReductionResult },
        EndFence,
        BeginFence { dev_id: cuda, cause: FenceCause::Explicit },
        EndFence,
        BeginFence { cause: FenceCause::Internal },
        EndFence,
        BeginFence { name: "mine", dev_id: cuda + 0xff_ffff, cause: FenceCause::Explicit },
        EndFence,
        UntypedEvent { name: "DualViewSync", fields: has_field("on_device", true) },
        BeginDeepCopy { dst: Allocation { space: "Cuda", label: "first" }, event_id: ?first },
        BeginDeepCopy { src: Allocation { space: long_space.clone(), label: "" }, event_id: ?second },
        EndDeepCopy { event_id: ?first },
        EndDeepCopy { event_id: ?second },
    ]);
    assert_eq!((trace.len(), trace.regions("worker").len()), (15 + 8000, 4000));
    assert_eq!(trace.metadata(), [("mesh \u{fffd}".into(), "".into())]);
    trace.check().unwrap();
}

#[wakeline::test]
#[ignore = "needs g++ and Kokkos"]
fn a_test_hears_a_program_that_it_starts(events: Recording) {
    let tool = std::env::current_exe().unwrap().with_file_name("libwakeline_kokkos.so");
    let output = Command::new(&*SOLVER).env("KOKKOS_PROFILE_LIBRARY", tool).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let trace = events.finish();
    contains_in_order!(trace, [BeginParallelFor { name: "fill" } in Process { name: "solver" }]);
    assert!(pattern![AllocateData].check_none(&trace).is_err());
}
