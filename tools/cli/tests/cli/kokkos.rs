//! `show` and `diff` on what C++ Kokkos reports. The events are those of release 0.2.0's tool.

use crate::trace_text::*;

const SCRATCH: &str = "Kokkos::OpenMP::scratch_mem";
const UNLABELED: &str = "[unlabeled]";

/// Kokkos replaces the scratch of each thread. It frees the old block with no label and counts its
/// header, and the blocks of round 0 are from before the trace.
fn grow_scratch(work: TraceText, threads: u64, round: u64) -> TraceText {
    (0..threads).fold(work, |work, thread| {
        let address = |round| (1 << 20) + 1000 * round + thread;
        let freed = work.free((UNLABELED, address(round), 1000 * round + 128));
        freed.allocate((SCRATCH, address(round + 1), 1000 * (round + 1)))
    })
}

fn team_kernels(threads: u64) -> TraceText {
    let launch =
        |work: TraceText, round| work.kernel_with("k", |it| grow_scratch(it, threads, round));
    (0..3).fold(TraceText::kokkos(), launch)
}

/// The lines of the findings.
fn findings(work: TraceText) -> Vec<String> {
    let (code, text) = run_on("show --check", &[work.whole()]);
    let lines: Vec<_> =
        text.lines().filter(|it| it.starts_with("  event ")).map(Into::into).collect();
    assert_eq!(code, i32::from(!lines.is_empty()), "{text}");
    lines
}

#[test]
fn scratch_that_grows_is_no_flaw_and_counts_once_in_the_peak() {
    let text = show("--check", &[team_kernels(2).whole()]);
    assert_has_lines(&text, &[r#""Kokkos::OpenMP::scratch_mem" 2 5.86 KiB 100.0%"#]);
    let document = show_json("", &[team_kernels(2).whole()]);
    assert_eq!(document["combined"]["memory"][0]["peak_bytes"]["max"], 6000);
}

#[test]
fn an_export_counts_scratch_once() {
    let (_, json) = run_on("export -o -", &[team_kernels(2).whole()]);
    let view: serde_json::Value = serde_json::from_str(&json).unwrap();
    let counters = view["traceEvents"].as_array().unwrap().iter().filter(|it| it["ph"] == "C");
    assert_eq!(counters.filter_map(|it| it["args"]["bytes"].as_u64()).max(), Some(6000));
}

#[test]
fn the_other_ways_in_which_kokkos_keeps_scratch_are_no_flaws() {
    let start = TraceText::kokkos;
    let for_a_graph = grow_scratch(start(), 2, 0);
    let with_no_label = start().kernel_with("k", |it| it.allocate((UNLABELED, 8, 8)));
    let on_a_gpu =
        start().allocate(("CudaSpace::ScratchMemory", 8, 8)).free(("InternalScratchSpace", 16, 8));
    let replace = |work: TraceText, thread: u32| {
        let address = 1000 * u64::from(thread + 1);
        work.on_thread(thread, |it| {
            it.free((UNLABELED, address, 8)).allocate((UNLABELED, address + 8, 16))
        })
    };
    let by_a_pool = start().kernel_with("k", |it| [1, 0, 2].into_iter().fold(it, replace));
    for work in [for_a_graph, with_no_label, on_a_gpu, by_a_pool] {
        assert_eq!(findings(work), [""; 0]);
    }
}

#[test]
fn the_program_s_leaks_and_unknown_frees_are_still_found() {
    let (x, raw, work) = (("x", 8, 8), (UNLABELED, 16, 8), || team_kernels(2));
    let (leak, unknown) = ("is never freed", "is not allocated");
    let beside_a_kernel = |add: &dyn Fn(TraceText) -> TraceText| {
        work().kernel_with("k", |it| grow_scratch(it, 2, 3).on_thread(1, add))
    };
    let mistakes = [
        (beside_a_kernel(&|it| it.allocate(raw)), leak),
        (beside_a_kernel(&|it| it.allocate(raw).free(raw).free(raw)), unknown),
        (work().allocate(("Kokkos::Random_XorShift64::state", 8, 8)), leak),
        (work().allocate(("InternalScratchpad", 8, 8)), leak),
        (work().allocate(x), leak),
        (work().allocate(raw), leak),
        (work().allocate(("Kokkos::MemoryPool", 8, 8)), leak),
        (work().kernel_with("k", |it| it.allocate(x)), leak),
        (work().allocate(x).kernel_with("k", |it| it.free(raw)), leak),
        (work().free(x), unknown),
        (work().kernel_with("k", |it| it.free(x)), unknown),
        (work().allocate(raw).free(raw).free(raw), unknown),
        (work().free(raw).allocate(x).free(x), unknown),
        (grow_scratch(work().free(raw), 2, 3), unknown),
    ];
    for (index, (work, verdict)) in mistakes.into_iter().enumerate() {
        let found = findings(work);
        assert!(found.len() == 1 && found[0].ends_with(verdict), "{index}: {found:?}");
    }
}

#[test]
fn a_copy_of_a_view_to_itself_moves_nothing() {
    let (v, w) = (("v", 8, 800), ("w", 1000, 800));
    let fenced = |it: TraceText| it.fence("Kokkos::deep_copy: fence due to same spans");
    let to_itself = TraceText::kokkos().copy(v, v, fenced).kernel("next", 1);
    let row_to_column =
        TraceText::kokkos().copy(v, v, |it| fenced(it).kernel("Kokkos::ViewCopy-1D", 1));
    let to_another = TraceText::kokkos().copy(w, v, fenced);
    let copied =
        |work: &TraceText| show_json("", &[work.whole()])["combined"]["bytes_copied"]["max"].take();
    assert_eq!([&to_itself, &row_to_column, &to_another].map(copied), [0, 800, 800]);
    assert!(diff("", &to_itself, &row_to_column).1.contains("1 -> 1, 0 -> 800 bytes"));
}

#[test]
fn unnamed_kernels_of_kokkos_are_demangled() {
    let unnamed = |start: TraceText| start.kernel("N4mesh6RefineE", 1).region("4Fill", 1);
    let work = unnamed(TraceText::kokkos());
    let text = show("", &[work.whole()]);
    assert!(text.contains(r#"for "mesh::Refine""#) && text.contains(r#"region "4Fill""#), "{text}");
    assert_eq!(show_json("", &[work.whole()])["combined"]["rows"][0]["label"], "N4mesh6RefineE");
    assert!(show("", &[unnamed(TraceText::rust()).whole()]).contains("N4mesh6RefineE"));
    let before = TraceText::kokkos().region("4Fill", 1);
    assert!(diff("", &before, &work).1.starts_with(r#"added   parallel_for "mesh::Refine""#));
    for label in ["mesh::Refine", "N4mesh6RefineE"] {
        assert_eq!(diff(&format!("--ignore {label}"), &before, &work).0, 0);
    }
}

#[test]
fn build_options_are_listed_only_where_traces_disagree() {
    let built = |checks| {
        let work = TraceText::kokkos().metadata("KOKKOS_ENABLE_ASM", "yes").metadata("mesh", "128");
        work.metadata("KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK", checks).whole()
    };
    let alone = ["metadata", r#""mesh": "128""#, "2 build options of Kokkos; see --json"];
    assert_has_lines(&show("", &[built("no")]), &alone);
    let together = [
        r#""KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK": "no" (trace 1), "yes" (trace 2)"#,
        "1 build option of Kokkos; see --json",
    ];
    assert_has_lines(&show("", &[built("no"), built("yes")]), &together);
    assert_eq!(show_json("", &[built("no")])["traces"][0]["metadata"][0]["value"], "yes");
}

/// One program, with all that Kokkos does differently for a number of threads.
fn with_threads(threads: u64) -> TraceText {
    let (x, state) = (("x", 8, 1 << 20), ("Kokkos::Random_XorShift64::state", 16, 8 * threads));
    let work = team_kernels(threads).allocate(x).allocate(("duplicated_x", 24, threads << 20));
    let work = work.allocate(state).copy(state, ("mirror", 32, state.2), |it| it);
    let resize = |it: TraceText, thread| {
        it.fence("HostSpace::impl_deallocate before free").allocate((UNLABELED, 100 + thread, 8))
    };
    let work = work.kernel_with("sum", |it| (0..threads).fold(it, resize));
    work.copy(("y", 40, x.2), x, |it| match threads {
        1 => it,
        _ => it.kernel("Kokkos::Impl::host_space_deepcopy_double", 1).fence("HostSpace fence"),
    })
}

#[test]
fn the_number_of_threads_is_no_difference() {
    let (code, text) = diff("--ignore-time", &with_threads(1), &with_threads(8));
    assert_eq!(
        (code, &*text),
        (0, "no differences; 8 internal to Kokkos left out (see --internal)\n")
    );
    let (code, text) = diff("--ignore-time --internal", &with_threads(1), &with_threads(8));
    assert!(code == 1 && text.ends_with("\n8 differences\n"), "{text}");
}

#[test]
fn what_the_program_adds_is_a_difference_whatever_the_threads() {
    let work = || with_threads(8);
    let changes = [
        work().fence("wait for halo"),
        work().fence("Kokkos::fence: Unnamed Global Fence"),
        work().fence("Kokkos::parallel_reduce: fence due to result being value, not view"),
        work().allocate(("temporary", 48, 8)),
        work().allocate((UNLABELED, 48, 8)),
        work().allocate(("Kokkos::Random_XorShift64::state", 48, 64)),
        work().allocate(("InternalScratchpad", 48, 8)),
        work().allocate(("duplicated_x", 48, 8)),
        work().kernel("Kokkos::View::initialization [x]", 0),
        work().kernel("Kokkos::ViewCopy-2D", 0),
    ];
    for after in changes {
        let (code, text) = diff("--ignore-time", &with_threads(1), &after);
        assert!(code == 1 && text.contains("\n1 difference;"), "{text}");
    }
    let in_kernel = |thread| {
        TraceText::kokkos()
            .kernel_with("k", |it| it.on_thread(thread, |it| it.allocate((UNLABELED, 48, 8))))
    };
    let before = TraceText::kokkos().kernel("k", 0);
    assert_eq!([0, 1].map(|thread| diff("", &before, &in_kernel(thread)).0), [0, 1]);
    let sized = |size| TraceText::kokkos().allocate(("duplicated_cells", 8, size));
    assert_eq!(diff("", &sized(8), &sized(16)).0, 1);
    assert_eq!(diff("", &TraceText::rust(), &TraceText::rust().fence("HostSpace fence")).0, 1);
}

#[test]
fn a_copy_that_comes_to_block_is_a_difference() {
    let (x, y) = (("x", 8, 8), ("y", 16, 8));
    let queued = TraceText::kokkos().copy(y, x, |it| it);
    let blocking =
        TraceText::kokkos().copy(y, x, |it| it.fence("Kokkos::deep_copy: pre copy fence"));
    let (code, text) = diff("", &queued, &blocking);
    let expected = "changed copy to \"y\" from \"x\": 1 -> 1, 0 -> 1 blocking\n1 difference;";
    assert!(code == 1 && text.starts_with(expected), "{text}");
}

#[test]
fn ignoring_a_view_ignores_its_initialization() {
    let after = TraceText::kokkos().allocate(("log", 8, 8));
    let after = after.kernel("Kokkos::View::initialization [log] via memset", 1);
    assert_eq!(diff("--ignore log", &TraceText::kokkos(), &after).0, 0);
}
