//! `show` on several traces.

use crate::trace_text::*;

/// Only rank 5 writes output, and rank 4 does half as many steps.
fn ranks() -> Vec<String> {
    let rank = |rank: u32, steps, milliseconds| {
        let mesh = ("mesh", 8, 100 * milliseconds);
        let start = TraceText::rust().rank(rank).metadata("mesh", "128").allocate(mesh);
        let start = start.metadata("node", if rank < 5 { "a" } else { "b" }).push("solve");
        let solved = (0..steps).fold(start, |it, _| it.kernel("axpy", milliseconds)).pop();
        (if rank == 5 { solved.region("output", 6) } else { solved }).free(mesh).whole()
    };
    vec![rank(3, 2, 5), rank(5, 2, 1), rank(4, 1, 6)]
}

#[test]
fn ranks_give_one_table_in_which_a_lacking_row_counts_as_zero() {
    let expected = r#"3 traces: 24 events from "solver" (ranks 3-5)

                    traces      count        min       mean        max     min at     max at  imbalance      share     copied
region "solve"         3/3          1    2.00 ms    6.00 ms   10.00 ms     rank 5     rank 3      66.7%      75.0%
  for "axpy"           3/3        1-2    2.00 ms    6.00 ms   10.00 ms     rank 5     rank 3      66.7%      75.0%
region "output"        1/3        0-1       0 ns    2.00 ms    6.00 ms     rank 3     rank 5     200.0%      25.0%
total                  3/3               6.00 ms    8.00 ms   10.00 ms     rank 4     rank 3      25.0%                   0 B

peak memory     traces        min       mean        max     min at     max at  imbalance
  "Host"           3/3      100 B      400 B      600 B     rank 5     rank 4      50.0%

live at the peak of "Host" in rank 4     blocks       size      share
  "mesh"                                      1      600 B     100.0%

metadata
  "mesh": "128"
  "node": "a" (ranks 3-4), "b" (rank 5)

3 of 3 traces pass their check
"#;
    assert_eq!(show("--check", &ranks()), expected);
}

#[test]
fn each_prints_what_each_trace_gives_alone() {
    let (text, alone) = (show("--each", &ranks()), show("", &ranks()[..1]));
    assert!(text.starts_with(&format!("{alone}\n\"1\": ")), "{text}");
    assert_eq!(text.matches("the trace passes its check").count(), 3);
    assert_eq!(show_json("--each", &ranks())["traces"][2]["profile"]["time_ns"], 6_000_000);
    assert!(show_json("", &ranks())["traces"][2].get("profile").is_none());
}

#[test]
fn a_row_that_is_large_in_one_rank_is_not_small() {
    let text = show("--min-share 70", &ranks());
    assert!(text.contains("output") && !text.contains("hidden"), "{text}");
    assert!(show("--min-share 80", &ranks()).contains("hidden: 1 row below 80%"));
}

#[test]
fn imbalance_sorts_by_the_time_that_it_costs() {
    let rank = |even, tiny, uneven| {
        TraceText::rust().kernel("even", even).kernel("tiny", tiny).kernel("uneven", uneven).whole()
    };
    let document = show_json("--sort imbalance", &[rank(90, 0, 20), rank(90, 1, 30)]);
    let rows = document["combined"]["rows"].as_array().unwrap();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["name"])), ["uneven", "tiny", "even"]);
}

#[test]
fn rows_are_matched_by_their_place_in_the_tree_whatever_wrote_them() {
    let inside = |work: TraceText, name, time| work.push(name).kernel("k", time).pop();
    let first = inside(inside(TraceText::rust(), "a", 1), "b", 3);
    let second = inside(inside(TraceText::kokkos(), "b", 3), "a", 1).kernel("k", 2);
    let document = show_json("", &[first.whole(), second.whole()]);
    let rows = document["combined"]["rows"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| &row["time_ns"]["mean"])),
        [1e6, 1e6, 3e6, 3e6, 1e6]
    );
}

#[test]
fn many_traces_keep_their_order() {
    let rank = |rank: u32| TraceText::rust().rank(rank).kernel("k", (rank % 40).into()).whole();
    let files: Vec<_> = (1..70).filter(|&it| it != 9).map(rank).collect();
    let text = show("", &files);
    assert!(text.contains("(ranks 1-8, 10-69)") && text.contains("rank 40    rank 39"), "{text}");
}

#[test]
fn traces_are_numbered_unless_each_has_its_own_rank() {
    let rank_0 = |time| TraceText::rust().rank(0).kernel("k", time).whole();
    let text = show("", &[rank_0(1), rank_0(3)]);
    let lines = [
        r#"trace 2 is "1", process 42, rank 0"#,
        "rank 0 has several traces, so these may not be from one run",
    ];
    assert_has_lines(&text, &lines);
    assert_has_lines(
        &text,
        &[r#"for "k" 2/2 1 1.00 ms 2.00 ms 3.00 ms trace 1 trace 2 50.0% 100.0%"#],
    );
}

#[test]
fn a_trace_that_is_cut_short_or_untimed_is_named() {
    let work = |rank| TraceText::rust().rank(rank).push("solve").kernel("k", 4);
    let untimed = TraceText::rust().rank(0).region("solve", 0).untimed().whole();
    let files = [untimed.clone(), work(1).pop().whole(), work(2).cut_short()];
    let text = show("", &files);
    assert!(
        text.contains("rank 2: the trace is cut short\nrank 0: left out of the table"),
        "{text}"
    );
    let solve = r#"region "solve" 2/2 1 4.00 ms 4.00 ms 4.00 ms - - 0.0% 100.0% (1 unfinished)"#;
    assert_has_lines(&text, &[solve]);
    assert_eq!(show_json("", &files)["combined"]["time_ns"]["max_trace"], 1);
    let only_untimed = [untimed.clone(), untimed];
    assert!(show_json("", &only_untimed)["combined"].is_null());
    assert!(!show("", &only_untimed).contains("total"));
}

#[test]
fn one_bad_rank_fails_the_check_in_every_form() {
    let rank = |rank| TraceText::rust().rank(rank).region("solve", 1);
    let files = [rank(0).whole(), rank(1).pop().whole(), rank(2).pop().whole()];
    for options in ["", "--each", "--json", "--min-share 200"] {
        let (code, text) = run_on(&format!("show --check {options}"), &files);
        assert!(code == 1 && text.ends_with("2 trace(s) failed the check\n"), "{text}");
    }
    let text = show("", &files);
    assert!(text.contains("ranks 1-2: the trace does not pass its check:\n  event 2: PopRegion"));
    assert!(text.ends_with("1 of 3 traces pass their check\n"), "{text}");
}

#[test]
fn a_damaged_file_among_many_is_an_error_and_gives_no_table() {
    let mut files = vec![TraceText::rust().kernel("k", 1).whole(); 20];
    files[3] = "not a trace\n".into();
    let (code, text) = run_on("show", &files);
    assert!(code == 1 && text.starts_with("error: cannot load \"3\""), "{text}");
}
