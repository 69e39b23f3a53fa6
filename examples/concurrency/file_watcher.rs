//! Waits on the real events of the `notify` crate, which knows nothing of Wakeline.
//!
//! A program that saves its settings must never show readers a half-written file. So it must write a temporary
//! file and rename it, and must not create the real one in place.

use std::fs;
use std::path::Path;
use std::sync::mpsc::channel;

use notify::event::ModifyKind;
use notify::{Event, EventKind, RecursiveMode, Watcher};
use wakeline::prelude::*;

fn save_in_place(folder: &Path, text: &str) {
    fs::write(folder.join("settings.toml"), text).unwrap();
}

fn save_by_renaming(folder: &Path, text: &str) {
    fs::write(folder.join("settings.tmp"), text).unwrap();
    fs::rename(folder.join("settings.tmp"), folder.join("settings.toml")).unwrap();
}

fn assert_saves_atomically(save: fn(&Path, &str)) {
    let (folder, (sender, changes)) = (tempfile::tempdir().unwrap(), channel());
    let mut watcher = notify::recommended_watcher(sender).unwrap();
    watcher.watch(folder.path(), RecursiveMode::NonRecursive).unwrap();

    save(folder.path(), "threads = 4");

    // The `!step` comes first, so the wait fails as soon as it sees that event.
    eventually!(
        changes,
        [
            !Ok(Event { kind: EventKind::Create(_), paths: has_element(ends_with(".toml")) }),
            Ok(Event {
                kind: EventKind::Modify(ModifyKind::Name(_)),
                paths: has_element(ends_with(".toml"))
            }),
        ]
    );
}

#[test]
#[should_panic = "step 1 of 2 forbids event"]
fn writing_in_place_is_caught() {
    assert_saves_atomically(save_in_place);
}

#[test]
fn renaming_passes() {
    assert_saves_atomically(save_by_renaming);
}
