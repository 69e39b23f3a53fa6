//! The end of a streamed trace that is not in its file yet, kept where it outlasts any crash.
//!
//! The journal is a hidden file beside the trace, and is mapped, so adding a line costs no system
//! call. The trace itself is not mapped, because whoever shortens a mapped file kills its writer.
//!
//! The journal holds four counters, the trace's identity and first line, and a ring of bytes. The
//! [`Appender`] fills the ring and raises `WRITTEN`. The [`Flusher`] copies to the trace and raises
//! `FLUSHED`. The bytes between these two counts are the flusher's to read, and the rest are the
//! appender's.
//!
//! A trace finds its journal by that first line, so either may be renamed within their folder.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::{ptr, slice};

use memmap2::MmapRaw;

use super::destination::{identity, is_in_use};
use super::format::Header;

/// The bytes that have entered the ring. It has its own cache lines, since each event changes it.
const WRITTEN: usize = 0;
/// The bytes that have left the ring.
const FLUSHED: usize = 128;
/// The events that the trace's file has been given.
const FLUSHED_EVENTS: usize = 136;
/// What to add to the length of the trace's file, wrapping, to get the bytes that it has taken.
const SHIFT: usize = 144;
/// The [`identity`] of the trace's file, for when it has been emptied and so has no first line.
const INODE: usize = 152;
const BIRTH: usize = 160;
const FIRST_LINE: Range<usize> = 256..RING_AT;
const RING_AT: usize = 4096;
const RING_BYTES: usize = 1 << 20;
/// The flusher is called each time that so many bytes have been added.
const BATCH_BYTES: u64 = 256 << 10;

/// A point between two lines of the trace.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    /// The bytes before it that went through the ring.
    pub bytes: u64,
    /// The events before it that are not hidden.
    pub events: u64,
}

struct Mapping {
    map: MmapRaw,
    /// Dropped after the map, since Windows removes no file that is mapped.
    name: Name,
}

/// Removes the journal, which a later writer of the same path may have renamed.
struct Name {
    path: PathBuf,
    file: File,
}

/// The side that emitters write to.
pub struct Appender {
    mapping: Arc<Mapping>,
    written: u64,
    /// How far `written` is known to be free to go.
    limit: u64,
}

/// The side that the trace's file is written from.
pub struct Flusher(Arc<Mapping>);

/// Makes an empty journal for the trace in `file`, which is at `trace`.
pub fn create(trace: &Path, file: &File) -> io::Result<(Appender, Flusher)> {
    let (path, mut options) = (path_for(trace)?, File::options());
    let metadata = file.metadata()?;
    // It shows its events to no one whom the trace does not, and no one else has a reason to write it.
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
        options.mode(metadata.mode() & 0o444);
    }
    if !holds_other_data(&path) {
        make_way(&path);
    }
    let mut name =
        Name { file: options.read(true).write(true).create_new(true).open(&path)?, path };
    // The lock tells a later writer that this one is running. On Windows it would keep readers out.
    #[cfg(unix)]
    let _ = name.file.try_lock();
    // Writing the zeros makes a full disk an error now, and not a SIGBUS later.
    name.file.write_all(&vec![0; RING_AT + RING_BYTES])?;
    let map = memmap2::MmapOptions::new().len(RING_AT + RING_BYTES).map_raw(&name.file)?;
    let mapping = Arc::new(Mapping { map, name });
    let [inode, birth] = identity(&metadata);
    mapping.counter::<INODE>().store(inode, Release);
    mapping.counter::<BIRTH>().store(birth, Release);
    Ok((Appender { mapping: Arc::clone(&mapping), written: 0, limit: 0 }, Flusher(mapping)))
}

/// Removes an older journal. If its trace, which has another name by now, may need it, it is renamed.
fn make_way(path: &Path) {
    // Asked first, since a writer that is running may add events after the counters are read.
    let is_live = cfg!(unix) && is_in_use(path);
    let page = path.is_file().then(|| first_page(&File::open(path).ok()?)).flatten();
    if is_live || page.is_some_and(|page| number(&page, WRITTEN) != number(&page, FLUSHED)) {
        let mut names = (2_u64..).map(|count| path.with_extension(format!("{count}.journal")));
        let _ = names.find(|name| !name.exists()).map(|name| fs::rename(path, name));
    } else {
        let _ = fs::remove_file(path);
    }
}

fn first_page(mut journal: &File) -> Option<[u8; RING_AT]> {
    let mut page = [0; RING_AT];
    journal.rewind().and_then(|()| journal.read_exact(&mut page)).ok().map(|()| page)
}

fn number(page: &[u8; RING_AT], at: usize) -> u64 {
    u64::from_ne_bytes(std::array::from_fn(|byte| page[at + byte]))
}

/// The other files in the folder of `journal` that are named like a journal.
fn journals_beside(journal: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = journal.parent().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let is_named = |name: &[u8]| name.starts_with(b".") && name.ends_with(b".journal");
    let named = entries.filter(move |entry| is_named(entry.file_name().as_encoded_bytes()));
    named.map(|entry| entry.path()).filter(move |path| path != journal && path.is_file())
}

/// A journal, even one whose writer died as it made it, has only zeros between its first two counters.
fn holds_other_data(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = |file: File| file.take(FLUSHED as u64).read_to_end(&mut start);
    if !path.is_file() || File::open(path).and_then(read).is_err() {
        return false;
    }
    let counter_bytes = if start.len() == FLUSHED { size_of::<u64>() } else { 0 };
    start[counter_bytes..].iter().any(|&byte| byte != 0)
}

fn path_for(trace: &Path) -> io::Result<PathBuf> {
    let trace = trace.canonicalize()?;
    let parts = [".".as_ref(), trace.file_name().unwrap_or_default(), ".journal".as_ref()];
    Ok(trace.with_file_name(OsString::from_iter(parts)))
}

impl Drop for Name {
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

impl Mapping {
    #[inline(always)]
    fn counter<const AT: usize>(&self) -> &AtomicU64 {
        const { assert!(AT.is_multiple_of(8) && AT < FIRST_LINE.start) };
        // SAFETY: the map starts at a page, so by the assertion the word is aligned and lies among the
        // counters. This process reaches those only through here.
        unsafe { AtomicU64::from_ptr(self.map.as_mut_ptr().add(AT).cast()) }
    }
}

/// Where `len` bytes from the count `from` lie in the journal. The second range has those that wrap.
#[inline(always)]
fn ranges(from: u64, len: usize) -> [Range<usize>; 2] {
    assert!(len <= RING_BYTES);
    let start = (from % RING_BYTES as u64) as usize;
    let first = len.min(RING_BYTES - start);
    [RING_AT + start..RING_AT + start + first, RING_AT..RING_AT + len - first]
}

impl Appender {
    /// The bytes that it has taken so far.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Adds `line`, and says whether it is time to flush. `None` if the ring has no room for it.
    #[inline(always)]
    pub fn push(&mut self, line: &[u8]) -> Option<bool> {
        let (start, end) = (self.written, self.written + line.len() as u64);
        if end > self.limit {
            self.limit = self.mapping.counter::<FLUSHED>().load(Acquire) + RING_BYTES as u64;
            (end <= self.limit).then_some(())?;
        }
        let ([first, wrapped], base) = (ranges(start, line.len()), self.mapping.map.as_mut_ptr());
        // SAFETY: both ranges are in the ring, and together as long as the line. They lie past `WRITTEN`
        // and end within `limit`, so the flusher is not reading them, and there is one appender.
        unsafe {
            ptr::copy_nonoverlapping(line.as_ptr(), base.add(first.start), first.len());
            if !wrapped.is_empty() {
                let rest = line[first.len()..].as_ptr();
                ptr::copy_nonoverlapping(rest, base.add(wrapped.start), wrapped.len());
            }
        }
        claim_ahead(base.wrapping_add(first.start));
        self.written = end;
        self.mapping.counter::<WRITTEN>().store(end, Release);
        Some(start / BATCH_BYTES != end / BATCH_BYTES)
    }
}

/// Another core has read the ring. Taking each cache line back from it only when it is needed makes
/// an event a third dearer.
#[inline(always)]
fn claim_ahead(_written: *const u8) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: a prefetch changes nothing, and cannot fault.
    unsafe {
        std::arch::asm!(
            "prefetchw [{0} + 1024]",
            "prefetchw [{0} + 1088]",
            in(reg) _written,
            options(nostack, preserves_flags, readonly),
        );
    }
}

impl Flusher {
    /// Where the journal was created.
    pub fn path(&self) -> &Path {
        &self.0.name.path
    }

    /// The bytes before the count `end` that the trace's file does not have yet.
    pub fn pending(&self, end: u64) -> [&[u8]; 2] {
        let flushed = self.0.counter::<FLUSHED>().load(Acquire);
        let end = end.min(self.0.counter::<WRITTEN>().load(Acquire));
        ranges(flushed, end.saturating_sub(flushed) as usize).map(|range| {
            // SAFETY: the range is in the ring, between `FLUSHED` and `WRITTEN`. The appender leaves it
            // alone until `FLUSHED` rises, which takes `&mut self` and so ends this borrow.
            unsafe { slice::from_raw_parts(self.0.map.as_ptr().add(range.start), range.len()) }
        })
    }

    /// Frees the bytes before `mark`, with which the trace's file is `file_len` long.
    pub fn release(&mut self, mark: Mark, file_len: u64) {
        let written = self.0.counter::<WRITTEN>().load(Acquire);
        assert!((self.0.counter::<FLUSHED>().load(Acquire)..=written).contains(&mark.bytes));
        self.0.counter::<SHIFT>().store(mark.bytes.wrapping_sub(file_len), Release);
        self.0.counter::<FLUSHED_EVENTS>().store(mark.events, Release);
        self.0.counter::<FLUSHED>().store(mark.bytes, Release);
    }

    /// Ties the journal to the trace that starts with `line`.
    pub fn set_first_line(&mut self, line: &[u8]) {
        // SAFETY: the range is in the map, only this method touches it, and there is one flusher.
        let room = unsafe {
            let start = self.0.map.as_mut_ptr().add(FIRST_LINE.start);
            slice::from_raw_parts_mut(start, FIRST_LINE.len())
        };
        let copied = line.len().min(room.len());
        room[..copied].copy_from_slice(&line[..copied]);
    }
}

/// If the trace in `file`, which is at `trace`, goes on in a journal: how many of the file's bytes to
/// read, and the bytes that follow them. The writer may still be running.
pub fn recover(trace: &Path, file: &File) -> Option<(u64, Vec<u8>)> {
    let own = path_for(trace).ok().filter(|_| trace.is_file())?;
    own.is_file().then(|| recover_from(&own, file)).flatten().or_else(|| {
        // A finished trace has no journal, which spares most loads the search.
        let mut others = (!has_footer(file)).then(|| journals_beside(&own))?;
        others.find_map(|journal| recover_from(&journal, file))
    })
}

/// Leaves the file at its start.
fn has_footer(mut file: &File) -> bool {
    const LONGEST_FOOTER: u64 = 128;
    let (mut tail, len) = (Vec::new(), file.metadata().map_or(0, |it| it.len()));
    let start = file.seek(SeekFrom::Start(len.saturating_sub(LONGEST_FOOTER)));
    let read = start.and_then(|_| file.take(LONGEST_FOOTER).read_to_end(&mut tail));
    file.rewind().and(read).is_ok() && memchr::memmem::find(&tail, b"\n{\"end\":").is_some()
}

fn recover_from(journal: &Path, mut file: &File) -> Option<(u64, Vec<u8>)> {
    let mut journal = File::open(journal).ok()?;
    // What was written before the ring was read, and not flushed even afterwards, was not overwritten.
    let (earlier, mut bytes) = (first_page(&journal)?, vec![0; RING_AT + RING_BYTES]);
    journal.read_exact(&mut bytes[RING_AT..]).ok()?;
    let later = first_page(&journal)?;
    let (written, flushed) = (number(&earlier, WRITTEN), number(&later, FLUSHED));
    let first_line = later[FIRST_LINE].split_inclusive(|&byte| byte == b'\n').next()?;

    let metadata = file.metadata().ok()?;
    let (from, mut rest) = if metadata.len() == 0 {
        // Only on Unix can a trace be emptied while it is written.
        let is_own =
            cfg!(unix) && identity(&metadata) == [INODE, BIRTH].map(|at| number(&later, at));
        let header = serde_json::from_slice(first_line).ok().filter(|_| is_own)?;
        (flushed, Header { before: number(&later, FLUSHED_EVENTS), ..header }.line())
    } else {
        let mut start = vec![0; first_line.len()];
        let read = file.read_exact(&mut start);
        file.rewind().and(read).ok().filter(|()| start == first_line)?;
        (metadata.len().wrapping_add(number(&later, SHIFT)), Vec::new())
    };
    let len =
        written.checked_sub(from).filter(|&len| from >= flushed && len <= RING_BYTES as u64)?;
    ranges(from, len as usize).into_iter().for_each(|range| rest.extend(&bytes[range]));
    Some((metadata.len(), rest))
}
