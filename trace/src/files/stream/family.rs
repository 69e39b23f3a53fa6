//! The folder in which the programs that a test starts leave their traces. The test's process is the *head* of
//! that family.
//!
//! The test harness puts the folder's name in the environment, which every descendant inherits. The folder
//! exists only while the test has a recording, so the programs of other tests write nothing.
//!
//! Besides traces, the folder holds *notes*. A note starts with a trace's first line, which describes its writer.
//!
//! | Extension | Its writer |
//! |---|---|
//! | `running` | may still emit, as long as it has the note locked |
//! | `path` | writes its trace elsewhere. The path follows the first line |
//! | `fork` | is a fork of a program with a trace, and has emitted events that no trace has |

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::hint::black_box;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;
use std::{env, fs, io, mem, process};

use crate::files::format::{Header, wall_time};
use crate::os::warn;
use crate::trace::saved::Process;

pub const VARIABLE: &str = "WAKELINE_TEST_TRACES";

/// The extension of a trace in the folder.
const TRACE: &str = "jsonl";
const RUNNING: &str = "running";
const POINTER: &str = "path";
const FORK: &str = "fork";

static IS_HEAD: AtomicBool = AtomicBool::new(false);

/// Makes the folder, and returns its path.
///
/// # Panics
///
/// If it cannot, since the test would then be deaf to its programs.
pub fn become_head() -> Option<PathBuf> {
    let folder = PathBuf::from(env::var_os(VARIABLE)?);
    IS_HEAD.store(true, SeqCst);
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let made = builder.recursive(true).create(&folder);
    made.unwrap_or_else(|error| panic!("cannot create {folder:?}: {error}"));
    Some(folder)
}

/// The folder of the test that has started this process, if one has.
pub fn folder() -> Option<PathBuf> {
    // A test knows a Wakeline program by this name in its executable, so the compiler must keep it whole.
    let folder = env::var_os(black_box(VARIABLE)).filter(|_| !IS_HEAD.load(SeqCst))?;
    Some(PathBuf::from(folder)).filter(|folder| folder.is_dir())
}

/// Where this process is to write its trace for a test.
pub fn trace_path(folder: &Path) -> PathBuf {
    folder.join(format!("{}.{TRACE}", process::id()))
}

/// Tells the test that has started this process, if one has, that it may emit until it exits.
pub fn announce_to_test() {
    if let Some(folder) = folder() {
        // The system releases the lock when the process and its forks have exited or called `exec`.
        mem::forget(leave_note(&folder, RUNNING, &own_first_line()));
    }
}

/// Tells the test that this process writes the trace with this first line to `path`.
pub fn point_to(folder: &Path, first_line: &[u8], path: &Path) {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    leave_note(folder, POINTER, &[first_line, path.as_os_str().as_encoded_bytes()].concat());
}

/// Tells the test that this process is a fork whose events are lost.
pub fn report_fork(folder: &Path) {
    leave_note(folder, FORK, &own_first_line());
}

fn own_first_line() -> Vec<u8> {
    Header::new(Process::current(), None).line()
}

/// Returns the note, locked.
fn leave_note(folder: &Path, extension: &str, contents: &[u8]) -> Option<File> {
    // The id alone is not unique: `exec` keeps it, and the system reuses it.
    let now = wall_time(Instant::now()).unwrap_or_default();
    let draft = folder.join(format!("{}-{now}-{extension}.new", process::id()));
    let written = File::create_new(&draft).and_then(|mut file| {
        file.write_all(contents)?;
        // On Windows an exclusive lock would keep the test from reading.
        file.lock_shared()
            .or_else(|error| if extension == RUNNING { Err(error) } else { Ok(()) })?;
        // The test may look at any moment, and must not find half a note.
        fs::rename(&draft, draft.with_extension(extension)).map(|()| file)
    });
    let report = |error: &io::Error| {
        // Without its folder, the test has ended.
        if folder.is_dir() {
            warn(format_args!("cannot write to the test that started this program: {error}"));
        }
    };
    written.inspect_err(report).ok()
}

/// The first line of a note, and the bytes after it.
fn read_note(path: &Path) -> io::Result<(Header, Vec<u8>)> {
    let mut line = fs::read(path)?;
    let rest = line.split_off(memchr::memchr(b'\n', &line).map_or(0, |end| end + 1));
    Ok((serde_json::from_slice(&line)?, rest))
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// What became of the events of one process.
pub enum Events {
    /// They are in this file in the folder.
    InFolder(PathBuf),
    /// They went to a file elsewhere, which had this first line.
    Elsewhere(PathBuf, Box<Header>),
    LostInFork(Process),
}

/// One item for each program that has begun to emit.
pub fn events_in(folder: &Path) -> io::Result<Vec<Events>> {
    let mut events = Vec::new();
    for path in files_in(folder)? {
        match path.extension().and_then(|it| it.to_str()) {
            Some(TRACE) => events.push(Events::InFolder(path)),
            Some(FORK) => events.push(Events::LostInFork(read_note(&path)?.0.process)),
            Some(POINTER) => {
                let (header, path) = read_note(&path)?;
                // SAFETY: only the test's user can write to the folder, and `point_to` has written the
                // encoded bytes of a path on this system.
                let path = unsafe { OsString::from_encoded_bytes_unchecked(path) };
                events.push(Events::Elsewhere(path.into(), header.into()));
            }
            _ => {}
        }
    }
    Ok(events)
}

/// The Wakeline programs that have not exited. One may be listed twice.
pub fn running_in(folder: &Path) -> io::Result<Vec<Process>> {
    let mut running = Vec::new();
    // A child that was spawned a moment ago has left no note yet.
    #[cfg(target_os = "linux")]
    running.extend(crate::files::procfs::children_that_read(VARIABLE, folder));
    for path in files_in(folder)? {
        if path.extension().is_some_and(|it| it == RUNNING) {
            let note = File::open(&path)?;
            match note.try_lock() {
                // Closing would not release the lock if another thread has just forked.
                Ok(()) => note.unlock()?,
                Err(TryLockError::WouldBlock) => running.push(read_note(&path)?.0.process),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }
    Ok(running)
}
