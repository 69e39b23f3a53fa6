//! `show`, `diff` and `export`.

use std::fs;

use crate::*;

/// A trace of `(event, fields, microseconds)`. A Begin's End follows after its time.
fn trace(events: &[(&str, &str, u64)]) -> String {
    let process = r#""process":{"name":"solver\u001b","id":42,"rank":1}"#;
    let mut lines = vec![format!(r#"{{"format":"wakeline-trace","version":1,{process}}}"#)];
    let mut time = 0;
    for (event, fields, length) in events {
        let ids = r#""dev_id":1,"event_id":0,"cause":"Explicit""#;
        lines.push(format!(r#"{{"time":{time},"thread":0,"{event}":{{{fields},{ids}}}}}"#));
        time += length * 1000;
        let end = |kind| format!(r#"{{"time":{time},"thread":0,"End{kind}":{{"event_id":0}}}}"#);
        lines.extend(event.strip_prefix("Begin").map(end));
    }
    format!("{}\n{{\"end\":{{\"events\":{}}}}}\n", lines.join("\n"), lines.len() - 1)
}

fn block(label: &str, size: u64) -> String {
    format!(r#"{{"space":"Host","label":"{label}","address":0,"size":{size}}}"#)
}

fn axpy(microseconds: u64) -> (&'static str, &'static str, u64) {
    ("BeginParallelFor", r#""name":"axpy""#, microseconds)
}

const FENCE: (&str, &str, u64) = ("BeginFence", r#""name":"a \"b\"\n""#, 5);

fn diff(folder: &TempDir, arguments: &str) -> (Option<i32>, String) {
    let output = wakeline(folder, &format!("diff {arguments}")).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn show_prints_the_profile_and_the_findings() {
    let folder = folder(&[("a", &trace(&[axpy(30), FENCE, axpy(10), FENCE, FENCE]))]);
    let expected = r#""a": 10 events from "solver\u{1b}", process 42, rank 1

                       count      total       mean        min        max      share     copied
for "axpy"                 2   40.00 us   20.00 us   10.00 us   30.00 us      72.7%
fence "a \"b\"\n"          3   15.00 us    5.00 us    5.00 us    5.00 us      27.3%
total 55.00 us, 0 B copied

the trace does not pass its check:
  event 8: BeginFence { name: "a \"b\"\n", dev_id: 1, event_id: 0, cause: Explicit } has no work to wait for
"#;
    assert_eq!(output(&folder, "show a"), expected);
    assert_fails(&folder, "show --check a", "1 trace(s) failed the check");
}

#[test]
fn show_tells_a_whole_trace_from_a_cut_or_damaged_one() {
    let whole = trace(&[axpy(1)]);
    let damaged = whole.replace("\"axpy\"", "axpy");
    let folder =
        folder(&[("whole", &whole), ("cut", &whole[..whole.len() - 30]), ("bad", &damaged)]);
    assert!(output(&folder, "show --check whole").ends_with("the trace passes its check\n"));
    assert!(
        output(&folder, "show cut")
            .contains("1 event from \"solver\\u{1b}\", process 42, rank 1; the trace is cut short")
    );
    assert_fails(&folder, "show bad", "cannot load \"bad\": line 2: expected value at column");
}

#[test]
fn diff_lists_what_was_added_lost_resized_or_slower() {
    let copy = |size| format!(r#""dst":{},"src":{}"#, block("y", size), block("x", size));
    let allocation = format!(r#""alloc":{}"#, block("scratch", 64));
    let dot = ("BeginParallelReduce", r#""name":"dot""#, 1);
    let before = trace(&[axpy(2000), dot, ("BeginDeepCopy", &copy(8), 1)]);
    let after = trace(&[
        axpy(4000),
        FENCE,
        ("BeginDeepCopy", &copy(16), 1),
        ("AllocateData", &allocation, 0),
    ]);
    let folder = folder(&[("a", &before), ("b", &after)]);
    let expected = r#"lost    parallel_reduce "dot": 1 -> 0
added   fence "a \"b\"\n": 0 -> 1
resized copy to "y" from "x": 1 -> 1, 8 -> 16 bytes
added   allocation "scratch" in "Host": 0 -> 1, 0 -> 64 bytes
slower  parallel_for "axpy": mean 2.00ms -> 4.00ms, +100%
5 differences
"#;
    assert_eq!(diff(&folder, "a b"), (Some(1), expected.into()));
    assert_eq!(diff(&folder, "b b"), (Some(0), "no differences\n".into()));
}

#[test]
fn diff_passes_over_noise() {
    let [a, b, c, d] = [10_000, 12_000, 10, 900].map(|time| trace(&[axpy(time)]));
    let folder = folder(&[("a", &a), ("b", &b), ("c", &c), ("d", &d)]);
    let runs = [
        ("a b", 0),
        ("a b --slower-by 10", 1),
        ("b a --slower-by 0", 0),
        ("c d", 0),
        ("c d --at-least 0.5", 1),
        ("c a", 1),
        ("c a --ignore-time", 0),
        ("a b --slower-by nan", 2),
    ];
    for (arguments, code) in runs {
        assert_eq!(diff(&folder, arguments).0, Some(code), "{arguments}");
    }
}

#[test]
fn diff_refuses_a_trace_whose_filter_dropped_what_it_counts() {
    use wakeline::prelude::*;

    let saved = |filter| {
        let (mut file, recorder) = (Vec::new(), Recorder::all().filter(filter));
        let trace = recorder.record(|| {
            emit(BeginFence::default());
            marker("noise");
        });
        trace.write_to(&mut file).unwrap();
        String::from_utf8(file).unwrap()
    };
    let (fences, markers) = (saved(of_type::<BeginFence>()), saved(of_type::<ProfileEvent>()));
    let folder = folder(&[("fences", &fences), ("markers", &markers)]);
    assert_eq!(diff(&folder, "fences fences").0, Some(0));
    let (code, message) = diff(&folder, "markers markers");
    assert!(code == Some(2) && message.contains("filter dropped"), "{message}");
}

#[test]
fn diff_exits_with_2_when_it_cannot_tell() {
    let whole = trace(&[axpy(1)]);
    let misspelt = trace(&[]).replacen(r#""process""#, r#""unopened":"no region","process""#, 1);
    let folder = folder(&[("a", &whole), ("cut", &whole[..whole.len() - 5]), ("b", &misspelt)]);
    for (files, problem) in
        [("b b", "\"b\" cannot be compared: the trace has a filter"), ("a cut", "is cut short")]
    {
        let (code, message) = diff(&folder, files);
        assert!(code == Some(2) && message.contains(problem), "{message}");
    }
    assert_eq!(diff(&folder, "a absent").0, Some(2));
}

#[test]
fn export_merges_files_and_never_overwrites_one() {
    let text = trace(&[axpy(1)]);
    let folder = folder(&[("a.jsonl", &text), ("b.jsonl", &text)]);
    assert!(output(&folder, "export a.jsonl b.jsonl").contains("a.perfetto.json"));
    let written = fs::read_to_string(folder.path().join("a.perfetto.json")).unwrap();
    let view: serde_json::Value = serde_json::from_str(&written).unwrap();
    let slices = view["traceEvents"].as_array().unwrap().iter().filter(|it| it["name"] == "axpy");
    assert_eq!(slices.map(|slice| &slice["pid"]).collect::<Vec<_>>(), [1, 2]);
    assert_eq!(output(&folder, "export a.jsonl b.jsonl -o -"), written);
    assert_fails(&folder, "export a.jsonl -o ./a.jsonl", "is not an exported trace");
    assert_fails(&folder, "export a.jsonl -o absent/view", "cannot write \"absent/view\"");
}

#[cfg(unix)]
#[test]
fn an_export_to_the_path_of_the_standard_output_is_only_json() {
    let folder = folder(&[("a.jsonl", &trace(&[axpy(1)]))]);
    let json = output(&folder, "export a.jsonl -o -");
    assert_eq!(output(&folder, "export a.jsonl -o /dev/stdout"), json);
    let redirected = folder.path().join("redirected");
    let mut export = wakeline(&folder, "export a.jsonl -o /dev/stdout");
    assert!(export.stdout(fs::File::create(&redirected).unwrap()).status().unwrap().success());
    assert_eq!(fs::read_to_string(redirected).unwrap(), json);
}

#[test]
fn an_export_replaces_only_an_export() {
    let text = trace(&[axpy(1)]);
    let others = [("r0.jsonl", &*text), ("x.h", "#pragma once\n"), ("r1.perfetto.json", "{}")];
    let folder = folder(&[&others[..], &[("r1.jsonl", &text), ("empty", "")]].concat());
    // The first is what a shell makes of `-o r?.jsonl`.
    for arguments in ["-o r0.jsonl r1.jsonl", "r1.jsonl -o x.h", "r1.jsonl"] {
        assert_fails(&folder, &format!("export {arguments}"), "is not an exported trace");
    }
    for (name, text) in others {
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), text);
    }
    let export = |traces: &str| {
        output(&folder, &format!("export {traces} -o empty"));
        fs::read_to_string(folder.path().join("empty")).unwrap().matches("process_name").count()
    };
    assert_eq!([export("r0.jsonl r1.jsonl"), export("r0.jsonl")], [2, 1]);
}

#[test]
fn traces_that_differ_in_their_extension_export_to_different_files() {
    let text = trace(&[axpy(1)]);
    let folder = folder(&[("run.0", &text), ("run.1", &text)]);
    for name in ["run.0", "run.1"] {
        output(&folder, &format!("export {name}"));
        assert!(folder.path().join(format!("{name}.perfetto.json")).is_file());
    }
}
