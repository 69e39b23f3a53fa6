//! The journal's ring buffer, which holds the lines that are not in the trace's file yet.
//!
//! The [`Appender`] copies lines into the ring and raises the counter `WRITTEN`. The [`Flusher`]
//! lends them out to be written to the trace, and then raises `FLUSHED`. Only the flusher touches
//! the bytes between the two counts, and only the appender the rest, so the ring needs no lock.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::{ptr, slice};

use memmap2::MmapRaw;

use super::destination::identity;
use super::journal_file::*;
use crate::files::tuning::FLUSH_BYTES;

/// A point between two lines of the trace.
#[derive(Clone, Copy, Default)]
pub struct Position {
    /// The bytes before it that went through the ring.
    pub bytes: u64,
    /// The events before it that are not hidden.
    pub events: u64,
}

struct Mapping {
    map: MmapRaw,
    /// Dropped after the map, since Windows removes no file that is mapped.
    on_disk: JournalFile,
}

/// The end of the ring that adds lines.
pub struct Appender {
    mapping: Arc<Mapping>,
    written: u64,
}

/// The end of the ring that takes lines out.
pub struct Flusher(Arc<Mapping>);

/// Makes an empty journal for the trace in `file`, which is at `trace`.
pub fn create(trace: &Path, file: &File) -> io::Result<(Appender, Flusher)> {
    let metadata = file.metadata()?;
    let on_disk = JournalFile::create(trace, &metadata)?;
    let map = memmap2::MmapOptions::new().len(RING_AT + RING_BYTES).map_raw(&on_disk.file)?;
    let mapping = Arc::new(Mapping { map, on_disk });
    let [inode, birth] = identity(&metadata);
    mapping.counter::<INODE>().store(inode, Release);
    mapping.counter::<BIRTH>().store(birth, Release);
    Ok((Appender { mapping: Arc::clone(&mapping), written: 0 }, Flusher(mapping)))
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

impl Appender {
    /// The bytes that have been added so far.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Adds `line`, and says whether it is time to flush. `None` if the ring has no room for it.
    #[inline(always)]
    pub fn push(&mut self, line: &[u8]) -> Option<bool> {
        let (start, end) = (self.written, self.written + line.len() as u64);
        let limit = self.mapping.counter::<FLUSHED>().load(Acquire) + RING_BYTES as u64;
        (end <= limit).then_some(())?;
        let ([first, wrapped], base) =
            (ring_ranges(start, line.len()), self.mapping.map.as_mut_ptr());
        // SAFETY: both ranges are in the ring, and together as long as the line. They lie past `WRITTEN`
        // and end within `limit`, so the flusher is not reading them, and there is one appender.
        unsafe {
            ptr::copy_nonoverlapping(line.as_ptr(), base.add(first.start), first.len());
            if !wrapped.is_empty() {
                let rest = line[first.len()..].as_ptr();
                ptr::copy_nonoverlapping(rest, base.add(wrapped.start), wrapped.len());
            }
        }
        self.written = end;
        self.mapping.counter::<WRITTEN>().store(end, Release);
        Some(start / FLUSH_BYTES != end / FLUSH_BYTES)
    }
}

impl Flusher {
    /// Where the journal was created.
    pub fn path(&self) -> &Path {
        &self.0.on_disk.path
    }

    /// The bytes before the count `end` that the trace's file does not have yet.
    pub fn pending(&self, end: u64) -> [&[u8]; 2] {
        let flushed = self.0.counter::<FLUSHED>().load(Acquire);
        let end = end.min(self.0.counter::<WRITTEN>().load(Acquire));
        ring_ranges(flushed, end.saturating_sub(flushed) as usize).map(|range| {
            // SAFETY: the range is in the ring, between `FLUSHED` and `WRITTEN`. The appender leaves it
            // alone until `FLUSHED` rises, which takes `&mut self` and so ends this borrow.
            unsafe { slice::from_raw_parts(self.0.map.as_ptr().add(range.start), range.len()) }
        })
    }

    /// Frees the ring up to `position`. `file_len` is the length of the trace's file with those
    /// bytes in it.
    pub fn release(&mut self, position: Position, file_len: u64) {
        let written = self.0.counter::<WRITTEN>().load(Acquire);
        assert!((self.0.counter::<FLUSHED>().load(Acquire)..=written).contains(&position.bytes));
        self.0.counter::<LENGTH_OFFSET>().store(position.bytes.wrapping_sub(file_len), Release);
        self.0.counter::<FLUSHED_EVENTS>().store(position.events, Release);
        self.0.counter::<FLUSHED>().store(position.bytes, Release);
    }

    /// Stores a copy of the trace's first line, by which a reader matches the journal with its
    /// trace.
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
