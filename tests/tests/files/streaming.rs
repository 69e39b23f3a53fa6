//! `WAKELINE_TRACE`, in child processes.

use std::collections::HashMap;
use std::fs;
#[cfg(unix)]
use std::path::Path;

use wakeline::Trace;
use wakeline::prelude::*;

use crate::*;

fn trace_of(scenario: &str, code: i32) -> Trace {
    let (folder, path) = fresh_path();
    assert!(!run(program(scenario).env("WAKELINE_TRACE", &path), code).1.contains("wakeline:"));
    assert_eq!(files_in(&folder), [&*path], "the journal should be gone");
    Trace::loader().with::<Checkpoint>().load(path).unwrap()
}

#[test]
fn an_unchanged_program_writes_its_trace() {
    let trace = trace_of("everything", 0);
    contains_in_order!(trace, [
        PushRegion { name: "solve" },
        BeginParallelFor { event_id: ?k },
        ProfileEvent { name: "a\0b" },
        EndParallelFor { event_id: ?k },
        Checkpoint { step: 3 },
        PopRegion,
    ]);
    assert_eq!((trace.len(), &*trace.process().unwrap().name), (16, PROGRAM));
    trace.check().unwrap();
}

#[test]
fn no_event_of_any_thread_is_lost() {
    let trace = trace_of("threads", 0);
    trace.check().unwrap();
    assert_eq!((trace.len(), trace.regions("round").len()), (3200, 800));
}

#[test]
fn an_exit_or_a_panic_ends_the_trace_properly() {
    contains_exactly!(trace_of("exit", 3), [BeginParallelFor, PushRegion { name: "open" }]);
    contains_exactly!(trace_of("panic", 101), [PushRegion, PopRegion]);
}

#[cfg(unix)]
#[test]
fn an_abort_loses_no_event_of_a_file_or_a_pipe() {
    let (folder, path) = fresh_path();
    let abort = |path: &Path| {
        program("abort").env("WAKELINE_TRACE", path).current_dir(&folder).output().unwrap()
    };
    assert_eq!(abort(&path).status.code(), None);
    for trace in [Trace::load(&path), read(abort("/dev/stdout".as_ref()).stdout)] {
        let trace = trace.unwrap();
        contains_in_order!(trace, [ProfileEvent, BeginParallelFor { name: "aborts" }]);
        assert_eq!((trace.len(), trace.loss().cut_short), (301, true));
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_gets_a_whole_trace() {
    let (text, _) = run(program("threads").env("WAKELINE_TRACE", "/dev/stdout"), 0);
    let trace = read(text).unwrap();
    assert_eq!((trace.len(), trace.loss().cut_short), (3200, false));
}

#[cfg(target_os = "linux")]
#[test]
fn a_pipe_that_loses_its_reader_does_not_kill_the_program() {
    use std::io::Read;
    use std::process::Stdio;

    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = program("sigpipe");
    command.env("WAKELINE_TRACE", "/dev/stdout").stdout(writer).stderr(Stdio::piped());
    let child = command.spawn().unwrap();
    drop(command);
    { reader }.read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_says(String::from_utf8(output.stderr).unwrap(), "the trace is cut short");
}

#[cfg(unix)]
#[test]
fn a_redirected_standard_output_keeps_what_else_is_written_to_it() {
    let (_folder, path) = fresh_path();
    fs::write(&path, "older\n").unwrap();
    let log = fs::File::options().append(true).open(&path).unwrap();
    run(program("print").env("WAKELINE_TRACE", "/dev/stdout").stdout(log), 0);
    let log = fs::read_to_string(path).unwrap();
    let (trace, text): (Vec<_>, Vec<_>) = log.lines().partition(|line| line.starts_with('{'));
    assert_eq!(text, ["older", "first", "last"]);
    contains_exactly!(read(trace.join("\n")).unwrap(), [ProfileEvent { name: "between" }]);
}

#[cfg(unix)]
#[test]
fn a_child_of_fork_says_once_that_it_writes_nothing() {
    let (_folder, path) = fresh_path();
    let (_, warning) = run(program("fork").env("WAKELINE_TRACE", &path), 0);
    assert_says(&warning, "is a fork of its writer; its events are left out");
    assert_eq!(warning.lines().count(), 1);
    let trace = Trace::load(path).unwrap();
    contains_exactly!(trace, [ProfileEvent { name: "before" }, ProfileEvent { name: "after" }]);
}

#[test]
fn a_file_that_is_finished_while_it_is_read_is_not_damaged() {
    /// Loading one does what the writer would.
    #[derive(Event, Debug, Clone)]
    struct Finish {
        path: String,
    }

    impl<'de> serde::Deserialize<'de> for Finish {
        fn deserialize<D: serde::Deserializer<'de>>(fields: D) -> Result<Self, D::Error> {
            let path = HashMap::<String, String>::deserialize(fields)?.remove("path").unwrap();
            fs::write(&path, whole(&path)).unwrap();
            Ok(Self { path })
        }
    }

    fn whole(path: &str) -> String {
        text_of(&record(|| {
            emit(Finish { path: path.into() });
            (0..10_000).for_each(|_| marker("later"));
        }))
    }

    let (_folder, path) = fresh_path();
    let mut live = whole(path.to_str().unwrap()).into_bytes();
    live.truncate(1000);
    live.resize(1 << 20, 0);
    fs::write(&path, live).unwrap();
    let trace = Trace::loader().with::<Finish>().load(path).unwrap();
    assert_eq!((trace.len(), trace.loss().cut_short), (10_001, false));
}

#[test]
fn the_path_takes_the_process_id_and_the_rank() {
    let folder = tempfile::tempdir().unwrap();
    for (ranks, rank) in [(&[][..], None), (&[("SLURM_PROCID", "0"), ("PMI_RANK", "7")], Some(7))] {
        let mut command = program("everything");
        command.env("WAKELINE_TRACE", "%r-%p-%%p%x").envs(ranks.iter().copied());
        let mut child = command.current_dir(&folder).spawn().unwrap();
        child.wait().unwrap();
        let name = format!("{}-{}-%p%x", rank.unwrap_or(0), child.id());
        assert_eq!(Trace::load(folder.path().join(name)).unwrap().process().unwrap().rank, rank);
    }
}

#[test]
fn an_unwritable_path_is_reported_once() {
    let (_folder, path) = fresh_path();
    let (_, warning) = run(program("threads").env("WAKELINE_TRACE", path.join("absent")), 0);
    let cause = fs::File::open(path.join("absent")).unwrap_err();
    assert_says(&warning, &format!("which WAKELINE_TRACE names: {cause}"));
    assert_eq!(warning.lines().count(), 1);
    assert_eq!(run(program("threads").env("WAKELINE_TRACE", ""), 0).1, "");
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_up_is_reported_once_and_cuts_the_trace() {
    // The first limit leaves no room for a journal.
    for blocks in [100, 4000] {
        let (folder, path) = fresh_path();
        let mut limited = std::process::Command::new("sh");
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" many");
        limited.args(["-c", &script, env!("CARGO_BIN_EXE_traced")]);
        let (_, warning) = run(limited.env("WAKELINE_TRACE", &path), 0);
        assert_says(&warning, "the trace is cut short");
        assert_eq!((warning.lines().count(), files_in(&folder).len()), (1, 1));
        let trace = Trace::load(path).unwrap();
        assert!(trace.loss().cut_short && !trace.is_empty());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn memory_stays_flat() {
    let (_folder, path) = fresh_path();
    let peak = |path: &Path| run(program("memory").env("WAKELINE_TRACE", path), 0).0.parse::<u64>();
    let growth = peak(&path).unwrap().saturating_sub(peak("".as_ref()).unwrap());
    assert!(fs::metadata(&path).unwrap().len() > 40 << 20);
    assert!(growth < 16 << 10, "tracing took {growth} KiB");
}

#[cfg(feature = "spaces")]
fn trace_on_space(space: &str) -> crate::chrome::View {
    let trace = trace_of(space, 0);
    contains_exactly!(
        trace.only::<BeginParallelFor>().assume_complete(),
        [BeginParallelFor { name: "first" }, BeginParallelFor { name: "unfenced" },]
    );
    contains_none!(trace, BeginParallelFor { name: "no node" });
    crate::assert_panics("the node \"node\"", || {
        contains_none!(trace, BeginParallelFor { name: "node" })
    });
    assert_eq!(trace.profile().unwrap().kernel("node").unwrap().count(), 1);
    crate::chrome::View::of(&[trace])
}

#[cfg(feature = "spaces")]
#[test]
fn a_graphs_passes_are_timed_but_are_no_events() {
    assert!(matches!(trace_on_space("cpu").slices("node")[..], [("thread 0", ..)]));
}

#[cfg(feature = "spaces")]
#[test]
#[ignore = "needs a Vulkan driver"]
fn gpu_work_is_on_its_instances_track_and_on_the_hosts_clock() {
    let view = trace_on_space("gpu");
    let [(_, solve_began, _)] = view.slices("solve")[..] else { panic!("no region") };
    let [(_, last_launch, _), _] = view.slices("unfenced")[..] else { panic!("no device time") };
    for kernel in ["first", "node"] {
        let slices = view.slices(kernel);
        let [("thread 0", ..), ("GPU instance 1", start, length)] = slices[..] else {
            panic!("{kernel} has {slices:?}")
        };
        assert!(solve_began < start && length > 0.0 && start + length < last_launch, "{slices:?}");
    }
}

#[cfg(all(feature = "spaces", unix))]
#[test]
#[ignore = "needs a Vulkan driver"]
fn an_exit_that_a_gpu_fault_turns_into_a_failure_ends_the_trace_properly() {
    let (folder, path) = fresh_path();
    let (output, errors) = run(program("unreported fault").env("WAKELINE_TRACE", &path), 101);
    assert_says(errors, "no fence or read has reported that kernel \"too far\" failed");
    assert_eq!(files_in(&folder), [&*path], "the journal should be gone");
    let trace = Trace::load(path).unwrap();
    trace.check().unwrap();
    if cfg!(target_os = "linux") {
        contains_in_order!(trace, [EndParallelFor, ProfileEvent { name: "late" }]);
        assert_eq!(output, "buffered by C\n");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_exit_handler_from_before_the_first_event_is_heard() {
    const IS_CHILD: &str = "EMITS_AT_EXIT";

    extern "C" fn emit_late() {
        emit(ProfileEvent { name: "late".into() });
    }

    if std::env::var_os(IS_CHILD).is_some() {
        // SAFETY: the handler is a safe function that takes no arguments.
        unsafe { libc::atexit(emit_late) };
        return emit(ProfileEvent { name: "early".into() });
    }
    let (_folder, path) = fresh_path();
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.arg("an_exit_handler_from_before_the_first_event_is_heard");
    run(child.env(IS_CHILD, "1").env("WAKELINE_TRACE", &path), 0);
    let trace = Trace::load(path).unwrap();
    contains_exactly!(trace, [ProfileEvent { name: "early" }, ProfileEvent { name: "late" }]);
}

#[test]
fn recordings_have_the_same_ids_in_a_traced_program() {
    let (_folder, path) = fresh_path();
    let (_, alone) = run(&mut program("recordings"), 0);
    assert_says(&alone, "name: \"b\", dev_id: 3, event_id: 0");
    assert_eq!(run(program("recordings").env("WAKELINE_TRACE", &path), 0).1, alone);

    let trace = Trace::load(path).unwrap();
    let sorted = |mut ids: Vec<u64>| {
        ids.sort_unstable();
        assert!(ids.is_sorted_by(|a, b| a < b), "an id repeats in {ids:?}");
        ids
    };
    let begins = sorted(trace.of::<BeginParallelFor>().map(|it| it.event_id).collect());
    let records = sorted(trace.of::<Record>().map(|it| it.event_id).collect());
    assert_eq!((begins.len(), records.len()), (5, 2));
    assert_eq!(sorted(trace.of::<EndParallelFor>().map(|it| it.event_id).collect()), begins);
    assert_eq!(sorted(trace.of::<Wait>().map(|it| it.event_id).collect()), records);
    sorted(trace.of::<CreateProfileSection>().map(|it| it.section_id.into()).collect());
}

#[cfg(feature = "spaces")]
#[test]
fn a_recording_never_sees_an_id_that_was_drawn_for_the_file_alone() {
    let (_folder, path) = fresh_path();
    let (_, alone) = run(&mut program("handover"), 0);
    assert_eq!(run(program("handover").env("WAKELINE_TRACE", &path), 0).1, alone);
    let trace = Trace::load(path).unwrap();
    let records = Vec::from_iter(trace.of::<Record>().map(|it| it.event_id));
    assert_eq!(Vec::from_iter(trace.of::<Wait>().map(|it| it.event_id)), records);
}

#[test]
fn an_id_that_is_carried_out_of_its_recording_proves_no_order_and_no_lack_of_one() {
    let (carried, not_carried) = (trace_of("carried", 0), trace_of("not carried", 0));
    for name in ["pack", "other"] {
        let pair = pattern![BeginParallelFor { name }, BeginParallelFor { name: "halo" }];
        pair.check_happens_before(&carried).unwrap_err();
        let refusal = pair.check_concurrent(&carried).unwrap_err();
        assert_eq!(refusal.kind(), wakeline::FailureKind::Incomplete);
        assert_says(refusal, "the file does not show what event 8 waits for");
        pair.check_concurrent(&not_carried).unwrap();
    }
    concurrent!(carried, BeginParallelFor { name: "halo" }, BeginParallelFor { name: "last" });
}

#[test]
fn an_id_from_before_a_recording_is_none_of_its_own_in_a_traced_program() {
    let (_folder, path) = fresh_path();
    // The program makes the assertions.
    run(&mut program("early id"), 0);
    run(program("early id").env("WAKELINE_TRACE", &path), 0);
}

#[cfg(feature = "spaces")]
#[test]
fn an_await_that_spans_two_recordings_keeps_its_order_in_the_file() {
    let trace = trace_of("awaited", 0);
    let pair = pattern![BeginParallelFor { name: "pack" }, BeginParallelFor { name: "halo" }];
    pair.check_happens_before(&trace).unwrap();
    assert_eq!(pair.check_concurrent(&trace).unwrap_err().kind(), wakeline::FailureKind::Mismatch);
}

#[test]
fn an_id_that_two_recordings_have_proves_no_order_and_no_lack_of_one() {
    let before_halo = |name| pattern![BeginParallelFor { name }, BeginParallelFor { name: "halo" }];
    let trace = trace_of("ambiguous", 0);
    let ordered = before_halo("other").check_happens_before(&trace);
    for refusal in [ordered, before_halo("pack").check_concurrent(&trace)] {
        assert_says(refusal.unwrap_err(), "the file does not show what event 6 waits for");
    }
    before_halo("other").check_happens_before(&trace.assume_complete()).unwrap();
    before_halo("other").check_happens_before(&trace_of("unambiguous", 0)).unwrap();
}
