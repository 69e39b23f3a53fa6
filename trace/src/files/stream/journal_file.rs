//! The journal as a file: its layout, its name, its creation and its removal.
//!
//! The journal of `run.jsonl` is `.run.jsonl.journal`. Its first page holds counters of 8 bytes
//! each, and a copy of the trace's first line. The ring buffer follows. The constants below are
//! byte offsets, and readers of old journals rely on them.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::destination::is_in_use;

/// Counts the bytes that have entered the ring. It has cache lines to itself, since each event
/// changes it.
pub const WRITTEN: usize = 0;
/// Counts the bytes that have left the ring for the trace's file.
pub const FLUSHED: usize = 128;
/// Counts the events in those bytes.
pub const FLUSHED_EVENTS: usize = 136;
/// Adding this to the length of the trace's file, with wrapping, gives how many of the ring's bytes
/// the file has. Unlike `FLUSHED`, that sum is right even if the writer died in the middle of a
/// flush.
pub const LENGTH_OFFSET: usize = 144;
/// The inode and the time of creation of the trace's file. They identify a trace that has been
/// emptied, and so has no first line.
pub const INODE: usize = 152;
pub const BIRTH: usize = 160;
pub const FIRST_LINE: Range<usize> = 256..RING_AT;
pub const RING_AT: usize = 4096;
pub const RING_BYTES: usize = 1 << 20;

/// The offsets in the journal of `len` bytes that start at the count `from`. The second range is
/// empty unless the bytes wrap round the end of the ring.
#[inline(always)]
pub fn ring_ranges(from: u64, len: usize) -> [Range<usize>; 2] {
    assert!(len <= RING_BYTES);
    let start = (from % RING_BYTES as u64) as usize;
    let first = len.min(RING_BYTES - start);
    [RING_AT + start..RING_AT + start + first, RING_AT..RING_AT + len - first]
}

/// A journal that this process created. Dropping it removes the file, even if a later writer of the
/// same trace has renamed it.
pub struct JournalFile {
    pub path: PathBuf,
    pub file: File,
}

impl JournalFile {
    /// Creates a journal of zeros for the trace at `trace`, whose file has this metadata.
    #[cfg_attr(not(unix), allow(unused_variables))]
    pub fn create(trace: &Path, metadata: &Metadata) -> io::Result<Self> {
        let (path, mut options) = (path_for(trace)?, File::options());
        // Only those who may read the trace may read the journal. No one may write it, since
        // shortening it would kill this process.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
            options.mode(metadata.mode() & 0o444);
        }
        if !holds_other_data(&path) {
            clear_old_journal(&path);
        }
        let file = options.read(true).write(true).create_new(true).open(&path)?;
        let mut journal = Self { file, path };
        // The lock tells a later writer that this one is running. On Windows it would keep readers out.
        #[cfg(unix)]
        let _ = journal.file.try_lock();
        // Writing the zeros makes a full disk an error now, and not a SIGBUS later.
        journal.file.write_all(&vec![0; RING_AT + RING_BYTES])?;
        Ok(journal)
    }
}

/// Frees `path` for a new journal. An old one is renamed if its writer is running or it has lines
/// that its trace lacks. Otherwise it is removed.
fn clear_old_journal(path: &Path) {
    // Asked first, since a writer that is running may add events after the counters are read.
    let is_live = cfg!(unix) && is_in_use(path);
    let page = path.is_file().then(|| first_page(&File::open(path).ok()?)).flatten();
    if is_live
        || page.is_some_and(|page| read_counter(&page, WRITTEN) != read_counter(&page, FLUSHED))
    {
        let mut names = (2_u64..).map(|count| path.with_extension(format!("{count}.journal")));
        let _ = names.find(|name| !name.exists()).map(|name| fs::rename(path, name));
    } else {
        let _ = fs::remove_file(path);
    }
}

pub fn first_page(mut journal: &File) -> Option<[u8; RING_AT]> {
    let mut page = [0; RING_AT];
    journal.rewind().and_then(|()| journal.read_exact(&mut page)).ok().map(|()| page)
}

pub fn read_counter(page: &[u8; RING_AT], at: usize) -> u64 {
    u64::from_ne_bytes(std::array::from_fn(|byte| page[at + byte]))
}

/// The other files in the folder of `journal` that are named like a journal.
pub fn journals_beside(journal: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = journal.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let is_named = |name: &[u8]| name.starts_with(b".") && name.ends_with(b".journal");
    let named = entries.filter(move |entry| is_named(entry.file_name().as_encoded_bytes()));
    named.map(|entry| entry.path()).filter(move |path| path != journal && path.is_file())
}

/// Whether the file at `path` is something other than a journal. A journal has only zeros between
/// its first two counters, even if its writer died while creating it.
fn holds_other_data(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = |file: File| file.take(FLUSHED as u64).read_to_end(&mut start);
    if !path.is_file() || File::open(path).and_then(read).is_err() {
        return false;
    }
    let counter_bytes = if start.len() == FLUSHED { size_of::<u64>() } else { 0 };
    start[counter_bytes..].iter().any(|&byte| byte != 0)
}

pub fn path_for(trace: &Path) -> io::Result<PathBuf> {
    let trace = trace.canonicalize()?;
    let parts = [".".as_ref(), trace.file_name().unwrap_or_default(), ".journal".as_ref()];
    Ok(trace.with_file_name(OsString::from_iter(parts)))
}

impl Drop for JournalFile {
    fn drop(&mut self) {
        // A journal that could not be filled has no first page, and has not been renamed either.
        let page = first_page(&self.file);
        let is_own = |path: &PathBuf| File::open(path).is_ok_and(|it| first_page(&it) == page);
        let renamed = || page.and_then(|_| journals_beside(&self.path).find(is_own));
        if let Some(path) = Some(self.path.clone()).filter(is_own).or_else(renamed) {
            let _ = fs::remove_file(path);
        }
    }
}
