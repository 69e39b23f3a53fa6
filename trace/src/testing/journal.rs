//! The file in which a test's process keeps its last events and its outcome.
//!
//! It is mapped, so an event is in it when `emit` returns, and not even SIGKILL loses one. The layout
//! is the count of events, the stage, a ring of lines, and then the message of a panic.

use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use memmap2::MmapMut;
use wakeline_core::AnyEvent;
use wakeline_core::internal::{Tap, lock, one_line};

/// The environment variable that gives a child the name of its test, `=` and the journal's path.
pub(super) const VARIABLE: &str = "WAKELINE_TEST_JOURNAL";

const LINES: usize = 32;
const THREAD_LETTERS: &[u8; LINES] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdef";
const LINE_BYTES: usize = 512;
/// A line starts with its thread's number, and then where its text ends.
const TEXT_AT: usize = 6;
const STAGE_AT: usize = 8;
const RING_AT: usize = 16;
const MAPPED_BYTES: usize = RING_AT + LINES * LINE_BYTES;

/// How far the test came.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    NotStarted,
    Running,
    Passed,
    ReturnedError,
    Panicked,
}

/// Makes `file` an empty journal. Writing the zeros now makes a full disk an error, and not a signal later.
pub(super) fn prepare(mut file: &File) -> io::Result<()> {
    file.write_all(&[0; MAPPED_BYTES])
}

/// The child's side.
pub(super) struct Writer {
    file: File,
    map: Mutex<MmapMut>,
}

impl Writer {
    pub fn new(file: File) -> io::Result<Self> {
        // SAFETY: the parent made this file for this process alone, never shortens it, and reads it only
        // once this process has ended.
        let map = Mutex::new(unsafe { MmapMut::map_mut(&file)? });
        Ok(Self { file, map })
    }

    pub fn reach(&self, stage: Stage) {
        lock(&self.map)[STAGE_AT] = stage as u8;
    }

    pub fn note_panic(&self, message: &str) -> io::Result<()> {
        self.reach(Stage::Panicked);
        (&self.file).seek(SeekFrom::Start(MAPPED_BYTES as u64))?;
        (&self.file).write_all(message.as_bytes())
    }
}

/// Takes text until it is full.
struct Line {
    bytes: [u8; LINE_BYTES],
    end: usize,
}

impl fmt::Write for Line {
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

fn write_event(event: &dyn AnyEvent, line: &mut Line) -> fmt::Result {
    #[cfg(feature = "tracing")]
    if let Some(written) = crate::bridges::tracing::write_log_line(event, line) {
        return written;
    }
    write!(line, "{event}")
}

impl Tap for Writer {
    fn note(&self, event: &dyn AnyEvent, thread: u32) {
        let mut line = Line { bytes: [0; LINE_BYTES], end: TEXT_AT };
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

fn count_in(journal: &[u8]) -> u64 {
    journal.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

fn line_at(index: u64) -> usize {
    RING_AT + (index % LINES as u64) as usize * LINE_BYTES
}

/// The parent's side: a journal whose process has ended. It prints as its last events.
pub(super) struct Contents(Vec<u8>);

impl Contents {
    pub fn read(mut file: &File) -> io::Result<Self> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        bytes.resize(bytes.len().max(MAPPED_BYTES), 0);
        Ok(Self(bytes))
    }

    pub fn stage(&self) -> Stage {
        use Stage::*;
        let stages = [Running, Passed, ReturnedError, Panicked];
        stages.into_iter().find(|&stage| stage as u8 == self.0[STAGE_AT]).unwrap_or(NotStarted)
    }

    pub fn panic_message(&self) -> String {
        String::from_utf8_lossy(&self.0[MAPPED_BYTES..]).into_owned()
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = count_in(&self.0);
        let shown = count.saturating_sub(LINES as u64)..count;
        match (count, shown.start) {
            (0, _) => return f.write_str("the test emitted no events"),
            (_, 0) => f.write_str("the test's events:")?,
            _ => write!(f, "the last {LINES} of the test's {count} events:")?,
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
            // A report numbers the threads of its own excerpt, so these get letters.
            let letter = char::from(THREAD_LETTERS[number]);
            write!(f, "\n  {index:digits$}  [thread {letter}] {text}")?;
        }
        Ok(())
    }
}
