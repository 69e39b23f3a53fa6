//! `WAKELINE_TRACE` replaces only the trace of an earlier run.

use std::fs;

use serde_json::json;
use wakeline::Trace;
use wakeline::prelude::*;

use crate::*;

/// The only trace in the folder that is not at `path`.
fn trace_beside(folder: &TempDir, path: &Path) -> Trace {
    let is_beside = |other: &PathBuf| other != path && other.extension() == path.extension();
    let [beside] = &Vec::from_iter(files_in(folder).into_iter().filter(is_beside))[..] else {
        panic!("the folder has {:?}", files_in(folder))
    };
    let trace = Trace::load(beside).unwrap();
    assert!(beside.ends_with(format!("trace.{}.jsonl", trace.process().unwrap().id)));
    trace
}

#[test]
fn an_earlier_run_is_replaced_without_a_word() {
    let long = json!({ "padding": "p".repeat(10_000), "name": PROGRAM, "id": u32::MAX });
    for old in [String::new(), header(json!({ "name": PROGRAM, "id": 1 })), header(long)] {
        let (folder, path) = fresh_path();
        fs::write(&path, old).unwrap();
        assert_eq!(run(program("everything").env("WAKELINE_TRACE", &path), 0).1, "");
        assert_eq!((Trace::load(path).unwrap().len(), files_in(&folder).len()), (16, 1));
    }
}

#[test]
fn any_other_file_is_kept_and_the_trace_goes_beside_it() {
    let others = [
        (
            header(json!({ "name": "sibling", "id": 1 })),
            "holds the trace of \"sibling\", process 1",
        ),
        (header(json!({ "name": PROGRAM, "rank": 3 })), "holds the trace of \"traced"),
        (header(json!({ "padding": "p".repeat(10_000), "name": "long" })), "the trace of \"long\""),
        ("int main() {}\n".into(), "is not a Wakeline trace"),
        (json!({ "format": "other", "version": 1 }).to_string(), "is not a Wakeline trace"),
    ];
    for (old, reason) in others {
        let (folder, path) = fresh_path();
        fs::write(&path, &old).unwrap();
        let (_, warning) = run(program("everything").env("WAKELINE_TRACE", &path), 0);
        assert_says(&warning, reason);
        assert_says(&warning, "; this trace goes to ");
        assert_eq!(fs::read_to_string(&path).unwrap(), old);
        assert_eq!(trace_beside(&folder, &path).len(), 16);
    }
}

#[test]
fn a_file_in_use_is_left_to_its_writer() {
    let (folder, path) = fresh_path();
    let mut first = Emitter::start(&path);
    first.emit(1, "first");
    let (_, warning) = run(program("everything").env("WAKELINE_TRACE", &path), 0);
    assert_says(warning, "is being written by another process");
    assert_says(record(|| ()).save(&path).unwrap_err(), "a running program writes its trace there");
    assert_eq!(first.finish(), "");
    contains_exactly!(Trace::load(&path).unwrap(), [ProfileEvent { name: "first" }]);
    assert_eq!(trace_beside(&folder, &path).len(), 16);
}

#[cfg(unix)]
#[test]
fn a_parent_keeps_the_trace_of_a_child_that_is_the_same_program() {
    let (folder, path) = fresh_path();
    run(program("after a child").env("WAKELINE_TRACE", &path), 0);
    assert_eq!((Trace::load(&path).unwrap().len(), trace_beside(&folder, &path).len()), (16, 1));
}
