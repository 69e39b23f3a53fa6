//! Chooses and opens the file that a process streams its trace to.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata, TryLockError};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{env, fmt};

use serde::Deserialize;

use crate::files::format::{FORMAT, Header, nanoseconds};
use crate::files::tuning::{MAX_LINE_BYTES, MAX_NAME_ATTEMPTS};
use crate::os::warn;
use crate::trace::saved::Process;

const VARIABLE: &str = "WAKELINE_TRACE";

pub enum Destination {
    /// An empty file that no other writer of traces will touch.
    File(File),
    /// A pipe or a device, or the file behind the standard output or error.
    Shared(File),
}

/// Why a file is not this process's to write.
enum Occupied {
    InUse,
    ByTraceOf(Process),
    ByOtherData,
}

impl fmt::Display for Occupied {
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

/// The value of `WAKELINE_TRACE` for the process of the test `name`, with the test's name added to
/// the path. `None` if tests do not overwrite each other anyway: the path has `%p`, or is a pipe.
pub fn variable_for_test(name: &str) -> Option<(&'static str, PathBuf)> {
    let pattern = wanted_path()?;
    let [path, other] = [0, 1].map(|id| expand(&pattern, &Process { id, ..Process::default() }));
    let is_stream = |file: Metadata| !file.is_file() || standard_stream_to(&file).is_some();
    let needs_one = path == other && !path.metadata().is_ok_and(is_stream);
    needs_one.then(|| (VARIABLE, tagged(pattern.as_ref(), &name.replace("::", "."))))
}

/// Replaces `%p` by the process id, `%r` by the MPI rank and `%%` by a percent sign.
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
    let occupied = match claim(wanted, process)? {
        Ok(file) => return Ok((wanted.into(), Destination::File(file))),
        Err(occupied) => occupied,
    };
    for path in free_names(wanted, process) {
        if let Ok(file) = claim(&path, process)? {
            warn(format_args!(
                "{wanted:?}, which {VARIABLE} names, {occupied}; this trace goes to {path:?}"
            ));
            return Ok((path, Destination::File(file)));
        }
    }
    Err(io::Error::other(format!("it {occupied}")))
}

/// The names beside `path` that a trace of `process` can take.
fn free_names(path: &Path, process: &Process) -> impl Iterator<Item = PathBuf> {
    let later = (2..=MAX_NAME_ATTEMPTS).map(|number| format!("{}-{number}", process.id));
    let names = [process.id.to_string()].into_iter().chain(later).map(|tag| tagged(path, &tag));
    names.filter(|name| name.symlink_metadata().is_err())
}

/// Opens an empty file at `path`, after moving the trace of an earlier run aside.
///
/// The earlier trace is kept, because it may come from another worker of the same job. Such a
/// worker looks just like a repeated run: both have the same name and the same parent.
fn claim(path: &Path, process: &Process) -> io::Result<Result<File, Occupied>> {
    let Some(file) = open_exclusively(path)? else { return Ok(Err(Occupied::InUse)) };
    let metadata = file.metadata()?;
    if metadata.len() == 0 {
        return Ok(Ok(file));
    }
    let start = BufReader::new((&file).take(MAX_LINE_BYTES as u64));
    let old = match Header::deserialize(&mut serde_json::Deserializer::from_reader(start)) {
        Ok(old) if old.format != FORMAT => return Ok(Err(Occupied::ByOtherData)),
        Ok(old) if is_earlier_run(&old, process) => old.process,
        Ok(old) => return Ok(Err(Occupied::ByTraceOf(old.process))),
        Err(_) => return Ok(Err(Occupied::ByOtherData)),
    };
    // If `path` is a symbolic link, its target is moved, so that the link leads to the new trace.
    let target = if path.is_symlink() { path.canonicalize()? } else { path.into() };
    let aside = free_names(&target, &old).next();
    let Some(aside) = aside.filter(|aside| fs::rename(&target, aside).is_ok()) else {
        return Ok(Err(Occupied::ByTraceOf(old)));
    };
    warn(format_args!("the earlier trace in {path:?}, which {VARIABLE} names, is now {aside:?}"));
    // Another process may have taken the name meanwhile.
    let is_empty = |file: &File| file.metadata().is_ok_and(|it| it.len() == 0);
    let Some(new) = open_exclusively(path)?.filter(is_empty) else {
        return Ok(Err(Occupied::InUse));
    };
    // Some file systems have no permissions to set.
    let _ = new.set_permissions(metadata.permissions());
    Ok(Ok(new))
}

/// Whether `old` is from an earlier run of this program. Another MPI rank, or a child of this
/// process, has the same name but belongs to this run.
fn is_earlier_run(old: &Header, new: &Process) -> bool {
    old.process.name == new.name && old.process.rank == new.rank && old.parent != Some(new.id)
}

/// Opens and locks `path`. `None` if a running program streams its trace there. Some cluster file
/// systems have no locks, and there a second writer is noticed only at a later write.
#[cfg(not(windows))]
fn open_exclusively(path: &Path) -> io::Result<Option<File>> {
    let file = File::options().read(true).append(true).create(true).open(path)?;
    let is_locked = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    // Between the opening and the lock, another process may have moved the file aside.
    let is_at_path =
        path.metadata().ok().map(|it| identity(&it)) == Some(identity(&file.metadata()?));
    Ok((!is_locked && is_at_path).then_some(file))
}

/// A lock would keep readers out too, so the file is opened with no sharing of writes.
#[cfg(windows)]
fn open_exclusively(path: &Path) -> io::Result<Option<File>> {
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

/// A file's inode and time of creation, which tell it from a later file of the same name. The inode
/// alone would not, since inodes are reused. Each is 0 where the system does not provide it.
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
    // The lock is shared, so that two callers who ask at once do not mistake each other for a
    // writer.
    let is_locked = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    path.is_file()
        && if cfg!(windows) {
            matches!(open_exclusively(path), Ok(None))
        } else {
            File::open(path).is_ok_and(is_locked)
        }
}

/// A handle to the standard output or error, if that is redirected to this file. Opening the file
/// again would give a second offset, and the trace and the program's output would overwrite each
/// other.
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
