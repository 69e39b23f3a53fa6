//! `show` on one trace.

use serde_json::json;

use crate::trace_text::*;

fn solver() -> TraceText {
    let solve = TraceText::kokkos().kernel("setup", 1).push("solve").kernel("dot", 2);
    let solve = solve.kernel("Kokkos::ViewFill-1D", 7).kernel("axpy", 90).kernel("dot", 0);
    solve.fence("HostSpace fence").fence("Kokkos::fence: Unnamed Global Fence").pop()
}

/// The names of the rows, with a dot for each level.
fn outline(options: &str, trace: &TraceText) -> String {
    let document = show_json(options, &[trace.whole()]);
    let rows = document["traces"][0]["profile"]["rows"].as_array().unwrap().iter();
    let names = rows.map(|row| {
        let first_word = row["name"].as_str().unwrap().split([' ', ':']).next().unwrap();
        ".".repeat(row["depth"].as_u64().unwrap() as usize) + first_word
    });
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn rows_are_sorted_under_their_parents() {
    let work = TraceText::rust().kernel("b", 1).push("a").kernel("y", 1).kernel("z", 5);
    let work = work.kernel("x", 1).kernel("x", 1).pop();
    assert_eq!(outline("", &work), "b a .y .z .x");
    assert_eq!(outline("--sort time", &work), "a .z .x .y b");
    assert_eq!(outline("--sort count", &work), "b a .x .y .z");
    assert_eq!(outline("--sort name", &work), "a .x .y .z b");
}

#[test]
fn hidden_rows_are_counted_and_leave_the_figures_alone() {
    assert_eq!(outline("--hide-internal", &solver()), "setup solve .dot .axpy .Kokkos");
    assert_eq!(outline("--min-share 2", &solver()), "solve .dot .Kokkos .axpy");
    let lines = [
        r#"region "solve" 1 99.00 ms 99.00 ms 99.00 ms 99.00 ms 99.0%"#,
        r#"for "axpy" 1 90.00 ms 90.00 ms 90.00 ms 90.00 ms 90.0%"#,
        "total 100.00 ms, 0 B copied",
        "hidden: 3 rows below 5%, 2 rows internal to Kokkos",
    ];
    assert_has_lines(&show("--min-share 5 --hide-internal", &[solver().whole()]), &lines);
    assert!(!show("", &[solver().whole()]).contains("hidden"));
}

#[test]
fn a_row_stays_if_it_is_unfinished_or_holds_one_that_is_shown() {
    let work = TraceText::kokkos().kernel_with("Kokkos::Sort::Copy", |it| it.region("mine", 9));
    assert_eq!(outline("--hide-internal --min-share 50", &work.push("last")), "Kokkos .mine last");
    assert_eq!(outline("--hide-internal", &TraceText::rust().kernel("Kokkos::mine", 1)), "Kokkos");
}

#[test]
fn what_a_crash_left_open_lasts_to_the_last_event() {
    let work = TraceText::rust().region("step", 2).push("step").push("grow").kernel("k", 6);
    let lines = [
        r#"region "step" 2 8.00 ms 2.00 ms 2.00 ms 2.00 ms 100.0% (1 unfinished)"#,
        r#"region "grow" 1 6.00 ms - - - 75.0% (1 unfinished)"#,
        r#"for "k" 1 6.00 ms 6.00 ms 6.00 ms 6.00 ms 75.0%"#,
    ];
    assert_has_lines(&show("", &[work.cut_short()]), &lines);
}

#[test]
fn sections_may_overlap_and_follow_the_tree() {
    let work = ["io", "compute", "unused"]
        .iter()
        .fold(TraceText::rust(), |it, name| it.section("Create", name));
    let work = work.section("Start", "io").wait(1).section("Start", "compute").kernel("k", 2);
    let work = work.section("Stop", "io").wait(4).section("Stop", "io").section("Start", "io");
    let lines = [
        r#"for "k" 1 2.00 ms 2.00 ms 2.00 ms 2.00 ms 25.0%"#,
        r#"section "compute" 1 7.00 ms - - - 87.5% (1 unfinished)"#,
        r#"section "io" 2 4.00 ms 2.00 ms 1.00 ms 3.00 ms 50.0%"#,
        "total 8.00 ms, 0 B copied",
    ];
    assert_has_lines(
        &show("--sort time", &[work.wait(1).section("Destroy", "io").whole()]),
        &lines,
    );
}

#[test]
fn the_blocks_at_the_peak_add_up_to_it() {
    let (early, old, new) = (("early", 8, 500), ("particles", 16, 200), ("particles", 24, 400));
    let work =
        TraceText::rust().allocate(early).free(early).allocate(old).allocate(("mesh", 32, 200));
    let work = work.allocate(new).free(old).allocate(("late", 16, 200)).free(new);
    let lines = [
        r#"total 0 ns, 0 B copied, peak of 800 B in "Host""#,
        "",
        r#"live at the peak of "Host" blocks size share"#,
        r#""particles" 2 600 B 75.0%"#,
        r#""mesh" 1 200 B 25.0%"#,
        "",
    ];
    assert_has_lines(&show("", &[work.whole()]), &lines);

    let many =
        (1..=12).fold(TraceText::rust(), |it, size| it.allocate((&format!("v{size}"), size, size)));
    assert_has_lines(
        &show("", &[many.whole()]),
        &[r#""v3" 1 3 B 3.8%"#, "2 other labels 2 3 B 3.8%"],
    );
}

#[test]
fn json_has_a_fixed_shape() {
    let (x, y) = (("x", 8, 64), ("y", 80, 64));
    let work = TraceText::kokkos().rank(3).metadata("mesh", "128").allocate(x);
    let work = work.copy(x, y, |it| it.wait(2)).free(x);
    let spread = |value: u64| {
        json!({
            "traces": 1, "min": value, "mean": value as f64, "max": value,
            "min_trace": 0, "max_trace": 0, "imbalance": 0.0,
        })
    };
    let (time, hidden) = (2_000_000, json!({ "small": 0, "internal": 0 }));
    let live = json!([{ "label": "x", "blocks": 1, "bytes": 64 }]);
    let profile = json!({
        "time_ns": time, "bytes_copied": 64, "hidden_rows": hidden,
        "memory": [{ "space": "Host", "peak_bytes": 64, "live": live }],
        "rows": [{
            "depth": 0, "kind": "copy", "label": "x", "name": "x", "internal": false,
            "count": 1, "unfinished": 0, "time_ns": time, "share": 1.0, "bytes_copied": 64,
            "mean_run_ns": time, "min_run_ns": time, "max_run_ns": time,
        }],
    });
    let expected = json!({
        "format": "wakeline-profile",
        "version": 1,
        "traces": [{
            "path": "0", "program": "solver", "process_id": 42, "rank": 3,
            "events": 4, "events_lost_before": 0, "cut_short": false, "check_failure": null,
            "metadata": [{ "key": "mesh", "value": "128" }], "profile": profile,
        }],
        "combined": {
            "time_ns": spread(time), "bytes_copied": spread(64), "hidden_rows": hidden,
            "memory": [{ "space": "Host", "peak_bytes": spread(64), "live": live }],
            "rows": [{
                "depth": 0, "kind": "copy", "label": "x", "name": "x", "internal": false,
                "count": spread(1), "unfinished": 0, "time_ns": spread(time), "share": 1.0,
                "bytes_copied": spread(64),
            }],
        },
    });
    assert_eq!(show_json("", &[work.whole()]), expected);
}

#[test]
fn text_from_a_trace_stays_text() {
    let text = "a\u{1b}[2J\u{9b}\u{7f}\r\n\"\\é";
    let work = TraceText::kokkos().metadata(text, text).region(text, 1).pop().kernel(text, 1);
    let work = work.allocate((text, 8, 8)).section("Create", text).section("Start", text);
    let quoted = json!(text).to_string();
    let file = work.whole().replace("\"solver\"", &quoted).replace("\"Host\"", &quoted);
    let files = [file.clone(), file, TraceText::rust().whole()];
    for (arguments, files) in [
        ("show", &files[..1]),
        ("show", &files),
        ("show --json --each", &files),
        ("diff", &files[1..]),
    ] {
        let printed = run_on(arguments, files).1;
        assert!(printed.contains("[2J"), "{printed}");
        assert!(!printed.contains(|it: char| it.is_control() && it != '\n'), "{printed:?}");
    }
    let document = show_json("", &files);
    assert_eq!(document["traces"][0]["metadata"], json!([{ "key": text, "value": text }]));
    assert_eq!(document["combined"]["rows"][0]["label"], text);
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let file = (0..20_000).fold(TraceText::rust(), |it, _| it.push("r")).whole();
    let document = show_json("--sort time", &[file.clone(), file]);
    assert_eq!(document["combined"]["rows"][19_999]["depth"], 19_999);
}
