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

/// Windows lets no one else write to the file.
#[cfg(unix)]
mod rotation {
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
        second.kill();
        assert_eq!([renamed, path].map(|path| Trace::load(path).unwrap().len()), [10, 1]);
    }
}
