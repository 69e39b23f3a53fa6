//! Reads the last lines of a streamed trace from its journal, after a crash or while the writer
//! runs.
//!
//! A journal belongs to the trace whose first line it holds, so either file may be renamed within
//! their folder.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::destination::identity;
use super::journal_file::*;
use crate::files::format::Header;

/// Looks for the journal of the trace in `file`, which is at `trace`. Returns how many bytes to
/// read from the file, and the bytes from the journal that follow them.
pub fn recover(trace: &Path, file: &File) -> Option<(u64, Vec<u8>)> {
    let own = path_for(trace).ok().filter(|_| trace.is_file())?;
    own.is_file().then(|| recover_from(&own, file)).flatten().or_else(|| {
        // A finished trace has no journal, which spares most loads the search.
        let mut others = (!has_footer(file)).then(|| journals_beside(&own))?;
        others.find_map(|journal| recover_from(&journal, file))
    })
}

/// Whether the trace has its last line. Rewinds the file.
fn has_footer(mut file: &File) -> bool {
    const LONGEST_FOOTER: u64 = 128;
    let (mut tail, len) = (Vec::new(), file.metadata().map_or(0, |it| it.len()));
    let start = file.seek(SeekFrom::Start(len.saturating_sub(LONGEST_FOOTER)));
    let read = start.and_then(|_| file.take(LONGEST_FOOTER).read_to_end(&mut tail));
    file.rewind().and(read).is_ok() && memchr::memmem::find(&tail, b"\n{\"end\":").is_some()
}

fn recover_from(journal: &Path, mut file: &File) -> Option<(u64, Vec<u8>)> {
    let mut journal = File::open(journal).ok()?;
    // The writer may be running, so the counters are read before and after the ring. Bytes that
    // were written before, and are still not flushed after, cannot have been overwritten in
    // between.
    let (earlier, mut bytes) = (first_page(&journal)?, vec![0; RING_AT + RING_BYTES]);
    journal.read_exact(&mut bytes[RING_AT..]).ok()?;
    let later = first_page(&journal)?;
    let (written, flushed) = (read_counter(&earlier, WRITTEN), read_counter(&later, FLUSHED));
    let first_line = later[FIRST_LINE].split_inclusive(|&byte| byte == b'\n').next()?;

    let metadata = file.metadata().ok()?;
    let (from, mut rest) = if metadata.len() == 0 {
        // Only on Unix can a trace be emptied while it is written.
        let is_own =
            cfg!(unix) && identity(&metadata) == [INODE, BIRTH].map(|at| read_counter(&later, at));
        let header = serde_json::from_slice(first_line).ok().filter(|_| is_own)?;
        (flushed, Header { before: read_counter(&later, FLUSHED_EVENTS), ..header }.line())
    } else {
        let mut start = vec![0; first_line.len()];
        let read = file.read_exact(&mut start);
        file.rewind().and(read).ok().filter(|()| start == first_line)?;
        (metadata.len().wrapping_add(read_counter(&later, LENGTH_OFFSET)), Vec::new())
    };
    let len =
        written.checked_sub(from).filter(|&len| from >= flushed && len <= RING_BYTES as u64)?;
    ring_ranges(from, len as usize).into_iter().for_each(|range| rest.extend(&bytes[range]));
    Some((metadata.len(), rest))
}
