//! The end of a streamed trace that is not in its file yet, kept where it outlasts any crash.
//!
//! The journal is a hidden file beside the trace, and is mapped, so adding a line costs no system
//! call. The trace itself is not mapped, because whoever shortens a mapped file kills its writer.
//!
//! The journal holds four counters, the trace's first line, and a ring of bytes. The [`Appender`]
//! fills the ring and raises `WRITTEN`. The [`Flusher`] copies to the trace and raises `FLUSHED`.
//! The bytes between these two counts are the flusher's to read, and the rest are the appender's.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::{ptr, slice};

use memmap2::MmapRaw;

use super::format::Header;

/// The bytes that have entered the ring. It has its own cache lines, since each event changes it.
const WRITTEN: usize = 0;
/// The bytes that have left the ring.
const FLUSHED: usize = 128;
/// The events that the trace's file has been given.
const FLUSHED_EVENTS: usize = 136;
/// What to add to the length of the trace's file, wrapping, to get the bytes that it has taken.
const SHIFT: usize = 144;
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
    _name: Name,
}

/// Removes the journal, unless a later writer of the same path has put its own there.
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

/// Makes an empty journal for the trace at `trace`, in place of any older one.
pub fn create(trace: &Path) -> io::Result<(Appender, Flusher)> {
    let (path, mut options) = (path_for(trace)?, File::options());
    // It shows its events to no one whom the trace does not, and no one else has a reason to write it.
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
        options.mode(trace.metadata()?.mode() & 0o444);
    }
    if !holds_other_data(&path) {
        let _ = fs::remove_file(&path);
    }
    let mut name =
        Name { file: options.read(true).write(true).create_new(true).open(&path)?, path };
    // Writing the zeros makes a full disk an error now, and not a SIGBUS later.
    name.file.write_all(&vec![0; RING_AT + RING_BYTES])?;
    let map = memmap2::MmapOptions::new().len(RING_AT + RING_BYTES).map_raw(&name.file)?;
    let mapping = Arc::new(Mapping { map, _name: name });
    Ok((Appender { mapping: Arc::clone(&mapping), written: 0, limit: 0 }, Flusher(mapping)))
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
        let start_of = |mut file: &File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.take(RING_AT as u64).read_to_end(&mut bytes)).ok()?;
            Some(bytes)
        };
        if File::open(&self.path).is_ok_and(|named| start_of(&named) == start_of(&self.file)) {
            let _ = fs::remove_file(&self.path);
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
pub fn recover(trace: &Path, mut file: &File) -> Option<(u64, Vec<u8>)> {
    let path = path_for(trace).ok().filter(|path| trace.is_file() && path.is_file())?;
    let mut journal = File::open(path).ok()?;
    let (mut bytes, mut later) = (vec![0; RING_AT + RING_BYTES], [0; RING_AT]);
    // What was written before the ring was read, and not flushed even afterwards, was not overwritten.
    journal.read_exact(&mut bytes[..RING_AT]).ok()?;
    journal.read_exact(&mut bytes[RING_AT..]).ok()?;
    journal.rewind().and_then(|()| journal.read_exact(&mut later)).ok()?;
    let counter =
        |page: &[u8], at: usize| page[at..].first_chunk().copied().map(u64::from_ne_bytes);
    let (written, flushed) = (counter(&bytes, WRITTEN)?, counter(&later, FLUSHED)?);
    let first_line = later[FIRST_LINE].split_inclusive(|&byte| byte == b'\n').next()?;

    let file_len = file.metadata().ok()?.len();
    let (from, mut rest) = if file_len == 0 {
        let (header, before) =
            (serde_json::from_slice(first_line), counter(&later, FLUSHED_EVENTS)?);
        (flushed, Header { before, ..header.ok()? }.line())
    } else {
        let mut start = vec![0; first_line.len()];
        let read = file.read_exact(&mut start);
        file.rewind().and(read).ok().filter(|()| start == first_line)?;
        (file_len.wrapping_add(counter(&later, SHIFT)?), Vec::new())
    };
    let len =
        written.checked_sub(from).filter(|&len| from >= flushed && len <= RING_BYTES as u64)?;
    ranges(from, len as usize).into_iter().for_each(|range| rest.extend(&bytes[range]));
    Some((file_len, rest))
}
