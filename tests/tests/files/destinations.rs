//! `WAKELINE_TRACE` replaces no file that has contents.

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
fn an_empty_file_is_used_without_a_word() {
    let (folder, path) = fresh_path();
    fs::write(&path, "").unwrap();
    assert_eq!(run(program("everything").env("WAKELINE_TRACE", &path), 0).1, "");
    assert_eq!((Trace::load(path).unwrap().len(), files_in(&folder).len()), (16, 1));
}

#[test]
fn an_earlier_run_is_moved_aside() {
    let (folder, path) = fresh_path();
    let long = header(json!({ "padding": "p".repeat(10_000), "name": PROGRAM, "id": 1 }));
    let short = header(json!({ "name": PROGRAM, "id": 1 }));
    for (old, name) in [(short, "trace.1.jsonl"), (long, "trace.1-2.jsonl")] {
        fs::write(&path, &old).unwrap();
        assert_says(run(program("everything").env("WAKELINE_TRACE", &path), 0).1, name);
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), old);
        assert_eq!(Trace::load(&path).unwrap().len(), 16);
    }
    assert_eq!(files_in(&folder).len(), 3);
}

#[test]
fn workers_that_run_one_after_another_all_keep_their_traces() {
    let (folder, path) = fresh_path();
    for events in 1..=4 {
        let mut worker = Emitter::start(&path);
        worker.emit(events, "work");
        if events == 2 { worker.kill() } else { drop(worker.finish()) }
    }
    let traces = files_in(&folder).into_iter().filter(|it| it.extension() == path.extension());
    let mut lens = Vec::from_iter(traces.map(|it| Trace::load(it).unwrap().len()));
    lens.sort_unstable();
    assert_eq!((lens, Trace::load(path).unwrap().len()), (vec![1, 2, 3, 4], 4));
}

#[cfg(unix)]
#[test]
fn a_link_and_the_permissions_outlast_an_earlier_run() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (folder, path) = fresh_path();
    let link = folder.path().join("link");
    fs::write(&path, header(json!({ "name": PROGRAM, "id": 1 }))).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&path, &link).unwrap();
    run(program("everything").env("WAKELINE_TRACE", &link), 0);
    assert!(link.is_symlink() && folder.path().join("trace.1.jsonl").exists());
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(Trace::load(path).unwrap().len(), 16);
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
