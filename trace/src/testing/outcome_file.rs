//! The file through which a test's process gives its parent its last events and its result.
//!
//! The file is mapped into memory, so an event is in it when `emit` returns, and not even SIGKILL
//! loses one. It holds, in this order: the number of events, the [`Progress`], a ring with a line of
//! text for each of the last events, and the message of a panic.

use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use memmap2::MmapMut;
use wakeline_core::AnyEvent;
use wakeline_core::internal::{Tap, lock, one_line};

use super::tuning::{EVENTS_SHOWN, LINE_BYTES};

/// The environment variable that tells a child its job, as `TEST_NAME=PATH_OF_THIS_FILE`.
pub(super) const VARIABLE: &str = "WAKELINE_TEST_OUTCOME";

const THREAD_LETTERS: &[u8; EVENTS_SHOWN] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdef";
/// Where a line's text starts. Before it are the thread's number (4 bytes) and the text's end (2
/// bytes).
const TEXT_AT: usize = 6;
const STAGE_AT: usize = 8;
const RING_AT: usize = 16;
const MAPPED_BYTES: usize = RING_AT + EVENTS_SHOWN * LINE_BYTES;

/// How far the test has got.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress {
    NotStarted,
    Running,
    Passed,
    ReturnedError,
    Panicked,
}

/// Fills a new outcome file with zeros. A full disk is then an error here, and not a SIGBUS in the
/// child.
pub(super) fn prepare(mut file: &File) -> io::Result<()> {
    file.write_all(&[0; MAPPED_BYTES])
}

/// The child's handle, which is told of every event.
pub(super) struct OutcomeWriter {
    file: File,
    map: Mutex<MmapMut>,
}

impl OutcomeWriter {
    pub fn new(file: File) -> io::Result<Self> {
        // SAFETY: the parent made this file for this process alone, never shortens it, and reads it only
        // once this process has ended.
        let map = Mutex::new(unsafe { MmapMut::map_mut(&file)? });
        Ok(Self { file, map })
    }

    pub fn set_stage(&self, stage: Progress) {
        lock(&self.map)[STAGE_AT] = stage as u8;
    }

    pub fn note_panic(&self, message: &str) -> io::Result<()> {
        self.set_stage(Progress::Panicked);
        (&self.file).seek(SeekFrom::Start(MAPPED_BYTES as u64))?;
        (&self.file).write_all(message.as_bytes())
    }
}

/// One line of the ring. Writing to it fails once it is full.
struct LineBuffer {
    bytes: [u8; LINE_BYTES],
    end: usize,
}

impl fmt::Write for LineBuffer {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = &mut self.bytes[self.end..];
        if let Some(place) = room.get_mut(..text.len()) {
            place.copy_from_slice(text.as_bytes());
            self.end += text.len();
            return Ok(());
        }
        room.copy_from_slice(&text.as_bytes()[..room.len()]);
        self.end = LINE_BYTES;
        Err(fmt::Error)
    }
}

fn write_event(event: &dyn AnyEvent, line: &mut LineBuffer) -> fmt::Result {
    #[cfg(feature = "tracing")]
    if let Some(written) = crate::bridges::tracing::write_log_line(event, line) {
        return written;
    }
    write!(line, "{event}")
}

impl Tap for OutcomeWriter {
    fn note(&self, event: &dyn AnyEvent, thread: u32) {
        let mut line = LineBuffer { bytes: [0; LINE_BYTES], end: TEXT_AT };
        if write_event(event, &mut line).is_err() {
            line.bytes[LINE_BYTES - 3..].copy_from_slice(b"...");
        }
        line.bytes[..4].copy_from_slice(&thread.to_le_bytes());
        line.bytes[4..TEXT_AT].copy_from_slice(&(line.end as u16).to_le_bytes());
        let mut map = lock(&self.map);
        let count = count_in(&map);
        map[line_at(count)..][..line.end].copy_from_slice(&line.bytes[..line.end]);
        map[..STAGE_AT].copy_from_slice(&(count + 1).to_le_bytes());
    }
}

fn count_in(outcome_file: &[u8]) -> u64 {
    outcome_file.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

fn line_at(index: u64) -> usize {
    RING_AT + (index % EVENTS_SHOWN as u64) as usize * LINE_BYTES
}

/// The file's contents once the child has ended. `Display` lists the last events.
pub(super) struct Outcome(Vec<u8>);

impl Outcome {
    pub fn read(mut file: &File) -> io::Result<Self> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        bytes.resize(bytes.len().max(MAPPED_BYTES), 0);
        Ok(Self(bytes))
    }

    pub fn stage(&self) -> Progress {
        use Progress::*;
        let stages = [Running, Passed, ReturnedError, Panicked];
        stages.into_iter().find(|&stage| stage as u8 == self.0[STAGE_AT]).unwrap_or(NotStarted)
    }

    pub fn panic_message(&self) -> String {
        String::from_utf8_lossy(&self.0[MAPPED_BYTES..]).into_owned()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = count_in(&self.0);
        let shown = count.saturating_sub(EVENTS_SHOWN as u64)..count;
        match (count, shown.start) {
            (0, _) => return f.write_str("the test emitted no events"),
            (_, 0) => f.write_str("the test's events:")?,
            _ => write!(f, "the last {EVENTS_SHOWN} of the test's {count} events:")?,
        }
        let (digits, mut threads) = ((count - 1).to_string().len(), Vec::new());
        for index in shown {
            let line = &self.0[line_at(index)..][..LINE_BYTES];
            let number =
                threads.iter().position(|known| *known == &line[..4]).unwrap_or_else(|| {
                    threads.push(&line[..4]);
                    threads.len() - 1
                });
            let end = u16::from_le_bytes([line[4], line[5]]);
            let text = line.get(TEXT_AT..end.into()).unwrap_or_default();
            let text = one_line(&String::from_utf8_lossy(text), usize::MAX);
            // Threads get letters, since a failed assertion's report numbers them in another way.
            let letter = char::from(THREAD_LETTERS[number]);
            write!(f, "\n  {index:digits$}  [thread {letter}] {text}")?;
        }
        Ok(())
    }
}
