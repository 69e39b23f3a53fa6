//! The folder in which the programs that a test starts leave their traces. The test's process is the *head* of
//! that family.
//!
//! The test harness puts the folder's name in the environment, which every descendant inherits. The folder
//! exists only while the test has a recording, so the programs of other tests write nothing.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::{env, fs, io, process};

pub const VARIABLE: &str = "WAKELINE_TEST_TRACES";

/// The extension of a trace in the folder.
const TRACE: &str = "jsonl";
/// The extension of a file that holds the path of a trace elsewhere.
const POINTER: &str = "path";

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

/// Where this process is to write its trace for a test, if one has started it.
pub fn trace_path() -> Option<PathBuf> {
    let folder = PathBuf::from(env::var_os(VARIABLE).filter(|_| !IS_HEAD.load(SeqCst))?);
    folder.is_dir().then(|| folder.join(format!("{}.{TRACE}", process::id())))
}

/// Tells the test that this process writes its trace to `path`, and not to `instead_of`.
pub fn point_to(path: &Path, instead_of: &Path) -> io::Result<()> {
    // The test may look at any moment, and must not find half a path.
    let draft = instead_of.with_extension("new");
    fs::write(&draft, std::path::absolute(path)?.as_os_str().as_encoded_bytes())?;
    fs::rename(draft, instead_of.with_extension(POINTER))
}

/// The paths of the traces that programs have begun to write, in order.
pub fn traces_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut traces = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == TRACE) {
            traces.push(path);
        } else if path.extension().is_some_and(|it| it == POINTER) {
            // SAFETY: only the test's user can write to the folder, and `point_to` has written the encoded
            // bytes of a path on this system.
            traces.push(unsafe { OsString::from_encoded_bytes_unchecked(fs::read(path)?) }.into());
        }
    }
    traces.sort();
    Ok(traces)
}
