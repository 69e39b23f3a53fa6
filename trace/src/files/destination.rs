//! Chooses and opens the file that a process streams its trace to.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{env, fmt};

use serde::Deserialize;

use super::format::{FORMAT, Header, nanoseconds};
use super::lines::LONGEST_LINE;
use crate::os::warn;
use crate::trace::saved::Process;

const VARIABLE: &str = "WAKELINE_TRACE";
/// How many names beside a taken path are tried. Process ids repeat, above all in containers.
const MOST_TRIES: u32 = 1000;

pub enum Destination {
    /// An empty file that no other writer of traces will touch.
    File(File),
    /// A pipe or a device, or the file behind the standard output or error.
    Shared(File),
}

/// Why a file is not this process's to write.
enum Taken {
    InUse,
    ByTraceOf(Process),
    ByOtherData,
}

impl fmt::Display for Taken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InUse => f.write_str("is being written by another process"),
            Self::ByTraceOf(Process { name, id, .. }) => {
                write!(f, "holds the trace of {name:?}, process {id}")
            }
            Self::ByOtherData => f.write_str("is not a Wakeline trace"),
        }
    }
}

/// The value of `WAKELINE_TRACE`, if it asks for a trace.
pub fn wanted_path() -> Option<OsString> {
    env::var_os(VARIABLE).filter(|pattern| !pattern.is_empty())
}

/// The variable that gives the process of the test `name` a trace of its own, if it needs one.
pub fn variable_for_test(name: &str) -> Option<(&'static str, PathBuf)> {
    let pattern = wanted_path()?;
    let [path, other] = [0, 1].map(|id| expand(&pattern, &Process { id, ..Process::default() }));
    let is_stream = |file: Metadata| !file.is_file() || standard_stream_to(&file).is_some();
    let needs_one = path == other && !path.metadata().is_ok_and(is_stream);
    needs_one.then(|| (VARIABLE, tagged(pattern.as_ref(), &name.replace("::", "."))))
}

/// Puts the process id for `%p`, the rank for `%r` and a percent sign for `%%`.
pub fn expand(pattern: &OsStr, process: &Process) -> PathBuf {
    let (mut path, mut rest) = (Vec::new(), pattern.as_encoded_bytes());
    loop {
        let (bytes, after) = match rest {
            [b'%', b'p', after @ ..] => (process.id.to_string().into_bytes(), after),
            [b'%', b'r', after @ ..] => (process.rank.unwrap_or(0).to_string().into_bytes(), after),
            [b'%', b'%', after @ ..] => (vec![b'%'], after),
            [byte, after @ ..] => (vec![*byte], after),
            // SAFETY: only ASCII text was taken out of the encoded bytes, and only ASCII put in.
            [] => return unsafe { OsString::from_encoded_bytes_unchecked(path) }.into(),
        };
        path.extend(bytes);
        rest = after;
    }
}

/// `run.jsonl` becomes `run.TAG.jsonl`.
fn tagged(path: &Path, tag: &str) -> PathBuf {
    let parts = path.file_stem().into_iter().chain([tag.as_ref()]).chain(path.extension());
    path.with_file_name(Vec::from_iter(parts).join(OsStr::new(".")))
}

/// Opens `wanted`, or a new file beside it if that one is taken, and gives the path that it chose.
pub fn open(wanted: &Path, process: &Process) -> io::Result<(PathBuf, Destination)> {
    if let Ok(existing) = wanted.metadata() {
        let shared = match existing.is_file() {
            true => standard_stream_to(&existing),
            false => Some(File::options().write(true).open(wanted)?),
        };
        if let Some(file) = shared {
            return Ok((wanted.into(), Destination::Shared(file)));
        }
    }
    let taken = match claim(wanted, process)? {
        Ok(file) => return Ok((wanted.into(), Destination::File(file))),
        Err(taken) => taken,
    };
    for path in free_names(wanted, process) {
        if let Ok(file) = claim(&path, process)? {
            warn(format_args!(
                "{wanted:?}, which {VARIABLE} names, {taken}; this trace goes to {path:?}"
            ));
            return Ok((path, Destination::File(file)));
        }
    }
    Err(io::Error::other(format!("it {taken}")))
}

/// The names beside `path` that a trace of `process` can take.
fn free_names(path: &Path, process: &Process) -> impl Iterator<Item = PathBuf> {
    let later = (2..=MOST_TRIES).map(|number| format!("{}-{number}", process.id));
    let names = [process.id.to_string()].into_iter().chain(later).map(|tag| tagged(path, &tag));
    names.filter(|name| name.symlink_metadata().is_err())
}

/// Opens an empty file at `path`, after moving the trace of an earlier run aside.
///
/// Such a trace is never emptied, because nothing tells a run that is repeated from the next of several
/// workers: both have the same name and the same parent.
fn claim(path: &Path, process: &Process) -> io::Result<Result<File, Taken>> {
    let Some(file) = open_alone(path)? else { return Ok(Err(Taken::InUse)) };
    let metadata = file.metadata()?;
    if metadata.len() == 0 {
        return Ok(Ok(file));
    }
    let start = BufReader::new((&file).take(LONGEST_LINE as u64));
    let old = match Header::deserialize(&mut serde_json::Deserializer::from_reader(start)) {
        Ok(old) if old.format != FORMAT => return Ok(Err(Taken::ByOtherData)),
        Ok(old) if is_earlier_run(&old, process) => old.process,
        Ok(old) => return Ok(Err(Taken::ByTraceOf(old.process))),
        Err(_) => return Ok(Err(Taken::ByOtherData)),
    };
    // A link stays, and leads to the new trace.
    let target = if path.is_symlink() { path.canonicalize()? } else { path.into() };
    let aside = free_names(&target, &old).next();
    let Some(aside) = aside.filter(|aside| fs::rename(&target, aside).is_ok()) else {
        return Ok(Err(Taken::ByTraceOf(old)));
    };
    warn(format_args!("the earlier trace in {path:?}, which {VARIABLE} names, is now {aside:?}"));
    // Another process may have taken the name meanwhile.
    let is_empty = |file: &File| file.metadata().is_ok_and(|it| it.len() == 0);
    let Some(new) = open_alone(path)?.filter(is_empty) else { return Ok(Err(Taken::InUse)) };
    // Some file systems have no permissions to set.
    let _ = new.set_permissions(metadata.permissions());
    Ok(Ok(new))
}

/// Another rank, or a child of this process, is the same program but a part of this run.
fn is_earlier_run(old: &Header, new: &Process) -> bool {
    old.process.name == new.name && old.process.rank == new.rank && old.parent != Some(new.id)
}

/// `None` if a running program streams its trace there. Some cluster file systems have no locks, and
/// there a second writer is found out only at a later write.
#[cfg(not(windows))]
fn open_alone(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().read(true).append(true).create(true).open(path)?;
    let is_locked = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    // Between the opening and the lock, another process may have moved the file aside.
    let is_at_path =
        path.metadata().ok().map(|it| identity(&it)) == Some(identity(&file.metadata()?));
    Ok((!is_locked && is_at_path).then_some(file))
}

/// A lock would keep readers out too, so the file is opened with no sharing of writes.
#[cfg(windows)]
fn open_alone(path: &Path) -> io::Result<Option<File>> {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
    use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};

    let mut options = File::options();
    options.read(true).write(true).create(true).truncate(false);
    match options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path) {
        Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32) => Ok(None),
        opened => opened.map(Some),
    }
}

/// Tells a file from another one that had or will have its name: its inode and, since those are used
/// again, its time of birth. Each is 0 where the system does not have it.
pub fn identity(file: &Metadata) -> [u64; 2] {
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(file);
    #[cfg(not(unix))]
    let inode = 0;
    let born = file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    [inode, born.map_or(0, nanoseconds)]
}

/// Whether a running program streams its trace to `path`.
pub fn is_in_use(path: &Path) -> bool {
    // A shared lock, so that two callers do not take each other for that program.
    let is_locked = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    path.is_file()
        && if cfg!(windows) {
            matches!(open_alone(path), Ok(None))
        } else {
            File::open(path).is_ok_and(is_locked)
        }
}

/// The standard output or error, if it is redirected to this file. The file is then the shell's to
/// empty, and the program's own output must share our offset.
#[cfg(unix)]
fn standard_stream_to(file: &Metadata) -> Option<File> {
    use std::os::{fd::AsFd, unix::fs::MetadataExt};

    let is_same = |other: Metadata| (other.dev(), other.ino()) == (file.dev(), file.ino());
    let streams = [io::stdout().as_fd(), io::stderr().as_fd()].map(|it| it.try_clone_to_owned());
    streams.into_iter().flatten().map(File::from).find(|it| it.metadata().is_ok_and(is_same))
}

#[cfg(not(unix))]
fn standard_stream_to(_: &Metadata) -> Option<File> {
    None
}
