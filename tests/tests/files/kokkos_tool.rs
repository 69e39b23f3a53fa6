//! A Wakeline program feeds `tool.c`.
#![cfg(unix)]

use std::process::Command;
use std::sync::LazyLock;

use crate::*;

static TOOL: LazyLock<String> = LazyLock::new(|| {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/tool.c");
    let library = concat!(env!("CARGO_TARGET_TMPDIR"), "/libtool.so");
    // Another process may be running with the old file, or building a new one.
    let fresh = format!("{library}.{}", std::process::id());
    run(Command::new("cc").args(["-shared", "-fPIC", source, "-o", &fresh]), 0);
    std::fs::rename(fresh, library).unwrap();
    library.into()
});

fn with_tool(scenario: &str) -> Command {
    let mut command = program(scenario);
    command.env("KOKKOS_TOOLS_LIBS", &*TOOL);
    command
}

#[test]
#[ignore = "needs a C compiler"]
fn the_tool_gets_each_call_in_the_order_of_kokkos() {
    let mut command = program("everything");
    command.env("KOKKOS_TOOLS_LIBS", format!("{};never-opened.so", *TOOL));
    let (calls, warnings) = run(command.env("KOKKOS_TOOLS_ARGS", " -a\tb=2 "), 0);
    let expected = [
        "init 0 20240906 0 1",
        "settings 1 1",
        "actions 1",
        "argument -a",
        "argument b=2",
        "metadata Wakeline Version",
        "section io",
        "push solve",
        "allocate SYCL:Device x 0x1000 80",
        "for (unnamed) 9000003",
        "marker a\u{fffd}b",
        "end for",
        "start 77",
        "copy Host y 0x2000 from SYCL:Device x 0x1000 80",
        "fence read 9000003",
        "end fence",
        "end copy",
        "stop 77",
        "free SYCL:Device x 0x1000 80",
        "pop",
        "destroy 77",
        "finalize",
    ];
    assert_eq!((calls.lines().collect::<Vec<_>>(), &*warnings), (expected.into(), ""));
}

#[test]
#[ignore = "needs a C compiler"]
fn kernels_that_overlap_reach_the_tool_one_after_another() {
    let (calls, _) = run(&mut with_tool("threads"), 0);
    assert_eq!(calls.matches("for work 9000003\nend for\n").count(), 800);
    assert!(calls.matches("push round").count() >= 800 && calls.ends_with("finalize\n"));
}

#[test]
#[ignore = "needs a C compiler"]
fn what_is_open_at_exit_is_closed_before_the_tool_ends() {
    let (calls, _) = run(&mut with_tool("exit"), 3);
    assert!(calls.ends_with("for exits 9000003\npush open\npop\nend for\nfinalize\n"), "{calls}");
}

#[test]
#[ignore = "needs a C compiler"]
fn a_tool_may_end_the_process() {
    run(with_tool("everything").env("TOOL_EXITS", "1"), 7);
}

#[test]
#[ignore = "needs a C compiler"]
fn the_older_variable_works_unless_it_disagrees() {
    let (calls, _) = run(program("everything").env("KOKKOS_PROFILE_LIBRARY", &*TOOL), 0);
    assert!(calls.ends_with("finalize\n"));
    let (calls, warning) =
        run(with_tool("everything").env("KOKKOS_PROFILE_LIBRARY", "other.so"), 0);
    assert_eq!(calls, "");
    assert_says(warning, "but KOKKOS_PROFILE_LIBRARY is \"other.so\"");
}

#[test]
#[ignore = "needs a C compiler"]
fn recordings_have_the_same_ids_under_a_tool() {
    let (calls, events) = run(&mut with_tool("recordings"), 0);
    assert_eq!(events, run(&mut program("recordings"), 0).1);
    assert_eq!(calls.matches("end for").count(), 5, "{calls}");
}

#[test]
fn a_missing_library_is_reported_once() {
    let (_, warning) = run(program("threads").env("KOKKOS_TOOLS_LIBS", "./absent.so"), 0);
    assert_says(&warning, "no Kokkos tool is used: cannot load \"./absent.so\"");
    assert_eq!(warning.lines().count(), 1);
}

#[cfg(feature = "spaces")]
#[test]
#[ignore = "needs a C compiler and a Vulkan driver"]
fn a_tool_and_its_fences_change_no_event() {
    let events_of = |command: &mut Command| {
        let (_folder, path) = fresh_path();
        let (calls, _) = run(command.env("WAKELINE_TRACE", &path), 0);
        let trace = wakeline::Trace::load(&path).unwrap();
        let fences = trace.of::<BeginFence>().count();
        assert!(calls.is_empty() || calls.matches("end fence").count() == fences, "{calls}");
        // Addresses differ from run to run.
        let without_address = |event: String| event.split("address").next().map(String::from);
        Vec::from_iter(trace.events().map(|event| without_address(event.to_string())))
    };
    let alone = events_of(&mut program("gpu"));
    assert_eq!(events_of(&mut with_tool("gpu")), alone);
    assert_eq!(events_of(with_tool("gpu").env("TOOL_WANTS_FENCES", "1")), alone);
}
