//! A streamed trace keeps its events when its program is killed, and its program when it is cut.

use std::fs;

use wakeline::Trace;
use wakeline::prelude::*;

use crate::*;

#[test]
fn an_event_is_in_the_trace_when_its_emit_returns() {
    let (_folder, path) = fresh_path();
    let (mut program, mut emitted) = (Emitter::start(&path), 0);
    // These go round the journal's ring, and some do not fit in it.
    for (count, length) in [(1, 1), (700, 1000), (2, 3 << 20), (1, 5), (3, 700_000), (900, 999)] {
        program.emit(count, &"m".repeat(length));
        emitted += count;
        assert_eq!(Trace::load(&path).unwrap().len(), emitted);
    }
    program.emit(1, "last");
    program.kill();
    let trace = Trace::load(path).unwrap();
    contains_in_order!(trace, [ProfileEvent { name: "last" }]);
    assert_eq!((trace.len(), trace.loss().cut_short), (emitted + 1, true));
}

#[test]
fn the_journal_of_a_crash_is_never_added_to_another_trace() {
    let (folder, path) = fresh_path();
    program("abort").env("WAKELINE_TRACE", &path).current_dir(&folder).output().unwrap();
    let crashed = Trace::load(&path).unwrap();
    for len in [0, 1, 250, 301] {
        crashed.slice(..len).save(&path).unwrap();
        assert_eq!(Trace::load(&path).unwrap().len(), len);
    }
    run(program("everything").env("WAKELINE_TRACE", &path), 0);
    assert_eq!(Trace::load(&path).unwrap().len(), 16);
    assert!(!folder.path().join(".trace.jsonl.journal").exists());
}

/// Leaves a trace of three events whose file has only its first line.
fn crash(path: &Path) {
    let mut program = Emitter::start(path);
    program.emit(3, "crashed");
    program.kill();
    // The writer's thread may have flushed, so this tries again until the kill comes first.
    if fs::read_to_string(path).unwrap().lines().count() > 1 {
        fs::remove_file(path).unwrap();
        crash(path);
    }
}

#[test]
fn a_new_empty_file_does_not_get_the_events_of_an_old_journal() {
    let (folder, path) = fresh_path();
    crash(&path);
    fs::rename(&path, folder.path().join("renamed")).unwrap();
    fs::write(&path, "").unwrap();
    assert_says(Trace::load(&path).unwrap_err(), "the file is empty");
}

#[test]
fn a_renamed_trace_finds_its_journal_even_after_the_next_run() {
    let (folder, path) = fresh_path();
    let renamed = folder.path().join("renamed");
    crash(&path);
    fs::rename(&path, &renamed).unwrap();
    assert_eq!(Trace::load(&renamed).unwrap().len(), 3);
    run(program("everything").env("WAKELINE_TRACE", &path), 0);
    assert_eq!([renamed, path].map(|path| Trace::load(path).unwrap().len()), [3, 16]);
}

#[test]
fn a_trace_in_another_folder_says_where_its_journal_was() {
    let ((folder, path), (_other, moved)) = (fresh_path(), fresh_path());
    crash(&path);
    fs::rename(&path, &moved).unwrap();
    let trace = Trace::load(moved).unwrap();
    assert_eq!((trace.len(), trace.loss().cut_short), (0, true));
    let name = folder.path().file_name().unwrap().to_str().unwrap();
    assert_panics(name, || contains_none!(trace, ProfileEvent));
    contains_none!(trace.assume_complete(), ProfileEvent);
}

#[test]
fn a_damaged_journal_is_passed_over() {
    let (folder, path) = fresh_path();
    let mut program = Emitter::start(&path);
    program.emit(1, &"m".repeat(2 << 20));
    program.kill();
    let journal = folder.path().join(".trace.jsonl.journal");
    let mut bytes = fs::read(&journal).unwrap();
    bytes[..8].fill(0x7f);
    fs::rename(&journal, folder.path().join("whole")).unwrap();
    for damaged in [&bytes[..], &bytes[..5000], &[]] {
        fs::write(&journal, damaged).unwrap();
        assert_eq!(Trace::load(&path).unwrap().len(), 1);
    }
}

#[test]
fn another_file_with_the_name_of_the_journal_is_kept() {
    let (folder, path) = fresh_path();
    let other = folder.path().join(".trace.jsonl.journal");
    for text in ["notes".into(), "notes\n".repeat(1 << 18)] {
        fs::write(&other, &text).unwrap();
        run(program("everything").env("WAKELINE_TRACE", &path), 0);
        assert!(fs::read_to_string(&other).is_ok_and(|found| found == text));
        assert_eq!(Trace::load(&path).unwrap().len(), 16);
    }
}

/// Windows lets no one else write to the file.
#[cfg(unix)]
mod rotation {
    use std::cell::RefCell;

    use serde_json::json;

    use super::*;

    /// A program whose ten events are all in the file itself.
    fn started(path: &Path) -> Emitter {
        let mut program = Emitter::start(path);
        program.emit(9, "old");
        // An event that is too large for the journal takes the earlier ones along.
        program.emit(1, &"m".repeat(2 << 20));
        program
    }

    fn cut(path: &Path, len: u64) {
        fs::File::options().write(true).open(path).unwrap().set_len(len).unwrap();
    }

    #[test]
    fn an_emptied_file_starts_again_and_counts_what_it_lacks() {
        let (_folder, path) = fresh_path();
        let mut program = started(&path);
        cut(&path, 0);
        program.emit(30_000, "new");
        assert_eq!(program.finish(), "");
        let trace = Trace::load(path).unwrap();
        assert_eq!((trace.loss().before, trace.len(), trace.loss().cut_short), (10, 30_000, false));
        assert_panics("10", || contains_none!(trace, ProfileEvent { name: "old" }));
    }

    #[test]
    fn a_kill_just_after_the_file_is_emptied_loses_no_later_event() {
        let (_folder, path) = fresh_path();
        let mut program = started(&path);
        cut(&path, 0);
        program.emit(2, "new");
        program.kill();
        let trace = Trace::load(path).unwrap();
        assert_eq!((trace.loss().before, trace.len()), (10, 2));
    }

    #[test]
    fn a_file_that_is_emptied_again_and_again_accounts_for_every_event() {
        let (_folder, path) = fresh_path();
        let mut program = started(&path);
        std::thread::scope(|threads| {
            let emitting = threads.spawn(|| program.emit(20_000, &"m".repeat(500)));
            while !emitting.is_finished() {
                cut(&path, 0);
                std::thread::sleep(std::time::Duration::from_micros(300));
            }
        });
        assert_eq!(program.finish(), "");
        let trace = Trace::load(path).unwrap();
        assert_eq!(trace.loss().before + trace.len() as u64, 20_010);
    }

    #[test]
    fn a_file_that_starts_again_while_it_is_loaded_is_read_again() {
        thread_local!(static ROTATIONS: RefCell<Vec<(PathBuf, String)>> = RefCell::default());

        /// Loading a file's first event rotates the file.
        #[derive(Event, Debug, Clone, serde::Deserialize)]
        struct Tick {
            #[serde(deserialize_with = "rotate")]
            number: u64,
        }

        fn rotate<'de, D: serde::Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
            let number = serde::Deserialize::deserialize(input)?;
            if number % 100_000 == 0
                && let Some((path, text)) = ROTATIONS.with_borrow_mut(Vec::pop)
            {
                fs::write(path, text).unwrap();
            }
            Ok(number)
        }

        // All the lines are equally long, so pieces of two files join without damage.
        let text = |before: u64| {
            let first = json!({ "format": "wakeline-trace", "version": 2, "before": before });
            let line = |number| format!(r#"{{"thread":0,"a::Tick":{{"number":{number}}}}}"#);
            let lines = (before..before + 10_000).map(line);
            String::from_iter([first.to_string()].into_iter().chain(lines).map(|it| it + "\n"))
        };
        let (_folder, path) = fresh_path();
        let load = |rotations: u64| {
            fs::write(&path, text(100_000)).unwrap();
            let later = (2..2 + rotations).rev().map(|it| (path.clone(), text(it * 100_000)));
            ROTATIONS.set(later.collect());
            Trace::loader().with::<Tick>().load(&path)
        };
        let trace = load(1).unwrap();
        let ticks = trace.only::<Tick>();
        assert_eq!([ticks[0].number, ticks[9_999].number], [200_000, 209_999]);
        assert_eq!(trace.loss().before, 200_000);
        assert_says(load(8).unwrap_err(), "the file was rewritten each time that it was read");
    }

    #[test]
    fn a_file_that_is_changed_in_another_way_is_left_as_it_is() {
        let (_folder, path) = fresh_path();
        let mut program = started(&path);
        cut(&path, 1000);
        program.emit(30_000, "new");
        assert_says(program.finish(), "another process has changed it; the trace is cut short");
        assert_eq!(fs::metadata(&path).unwrap().len(), 1000);
        assert!(Trace::load(path).unwrap().loss().cut_short);
    }

    #[test]
    fn a_renamed_file_is_finished_and_the_next_writer_keeps_its_journal() {
        let (folder, path) = fresh_path();
        let (first, renamed) = (started(&path), folder.path().join("renamed"));
        fs::rename(&path, &renamed).unwrap();
        let mut second = Emitter::start(&path);
        second.emit(1, "new");
        assert_eq!(first.finish(), "");
        assert!(folder.path().join(".trace.jsonl.journal").exists());
        assert_eq!(files_in(&folder).len(), 3, "the first writer has left its journal behind");
        second.kill();
        assert_eq!([renamed, path].map(|path| Trace::load(path).unwrap().len()), [10, 1]);
    }
}
