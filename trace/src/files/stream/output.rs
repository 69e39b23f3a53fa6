//! Appends lines to a streamed trace, so that none is lost however the process dies.
//!
//! Lines go to the journal, and from there to the file in batches. A pipe cannot have a journal,
//! and any other buffer would lose events in a crash, so there each line is written by itself.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use wakeline_core::internal::lock;

use super::destination::Destination;
use super::journal::{self, Appender, Flusher, Position};
use crate::files::encode::keyed_line;
use crate::files::format::{Footer, Header};
use crate::os::without_sigpipe;

/// The writing end of a streamed trace. Threads that emit events use it one at a time.
pub struct Output {
    journal: Option<Appender>,
    events: u64,
    file: Arc<Mutex<TraceFile>>,
}

/// A pending copy of the journal's lines to the file. It does not borrow the [`Output`], so other
/// threads can emit while it runs.
pub struct Flush(Arc<Mutex<TraceFile>>, Position);

struct TraceFile {
    file: File,
    /// How long our writes have made the file. `None` if others may write to it as well.
    len: Option<u64>,
    header: Header,
    journal: Option<Flusher>,
    flushed: Position,
}

/// What a write adds after the journal's lines.
#[derive(Clone, Copy)]
enum Suffix<'a> {
    Bytes(&'a [u8]),
    Footer,
}

impl Output {
    /// Starts the trace with `header`.
    pub fn new(path: &Path, destination: Destination, header: Header) -> io::Result<Self> {
        let (file, len, journal) = match destination {
            Destination::File(file) => {
                let journal = journal::create(path, &file).ok();
                (file, Some(0), journal)
            }
            Destination::Shared(file) => (file, None, None),
        };
        let (appender, flusher) = journal.unzip();
        let journal = flusher.as_ref().map(|it| it.path().to_string_lossy().into());
        let header = Header { journal, ..header };
        let mut file =
            TraceFile { file, len, header, journal: flusher, flushed: Position::default() };
        file.begin()?;
        Ok(Self { journal: appender, events: 0, file: Arc::new(Mutex::new(file)) })
    }

    /// Adds a line, which holds `events` events: 1, or 0 if it is hidden or no event. Returns
    /// whether a [`Flush`] is due. If there is no journal or it is full, this writes to the file.
    #[inline(always)]
    pub fn append(&mut self, line: &[u8], events: u64) -> io::Result<bool> {
        let pushed = self.journal.as_mut().and_then(|journal| journal.push(line));
        self.events += events;
        pushed.map_or_else(|| self.write(Suffix::Bytes(line)).map(|()| false), Ok)
    }

    pub fn flush(&self) -> Flush {
        Flush(Arc::clone(&self.file), self.position())
    }

    /// Ends the trace.
    pub fn finish(&mut self) -> io::Result<()> {
        self.write(Suffix::Footer)?;
        // Remove the journal now. A `Flush` on another thread may keep the `TraceFile` alive until
        // exit.
        (self.journal, lock(&self.file).journal) = (None, None);
        Ok(())
    }

    fn position(&self) -> Position {
        Position { bytes: self.journal.as_ref().map_or(0, Appender::written), events: self.events }
    }

    #[cold]
    fn write(&mut self, suffix: Suffix<'_>) -> io::Result<()> {
        lock(&self.file).write(self.position(), suffix)
    }
}

impl Flush {
    pub fn run(self) -> io::Result<()> {
        let (mut file, position) = (lock(&self.0), self.1);
        // A thread that found the journal full may have written these lines already.
        if position.bytes > file.flushed.bytes {
            file.write(position, Suffix::Bytes(&[]))
        } else {
            Ok(())
        }
    }
}

impl TraceFile {
    /// Writes the first line. Events that were flushed before the file was emptied count as
    /// discarded.
    fn begin(&mut self) -> io::Result<()> {
        self.header.before = self.flushed.events;
        let line = self.header.line();
        self.len = self.len.map(|_| line.len() as u64);
        if let Some(journal) = &mut self.journal {
            journal.set_first_line(&line);
            journal.release(self.flushed, line.len() as u64);
        }
        without_sigpipe(|| self.file.write_all(&line))
    }

    /// Writes the journal's lines up to `position`. If the file was emptied, as logrotate does, the
    /// trace starts again with these lines.
    fn write(&mut self, position: Position, suffix: Suffix<'_>) -> io::Result<()> {
        let Some(mut len) = self.len else { return self.put(position, suffix).map(drop) };
        loop {
            match self.file.metadata()?.len() {
                0 => self.begin()?,
                found if found == len => {}
                _ => return Err(io::Error::other("another process has changed it")),
            }
            let added = self.put(position, suffix)?;
            len = self.len.unwrap_or_default() + added;
            if self.file.stream_position()? > added {
                break;
            }
            // The file was emptied between the check and the write, so it has no first line. Start
            // again.
            self.file.set_len(0)?;
        }
        (self.len, self.flushed) = (Some(len), position);
        self.journal.iter_mut().for_each(|journal| journal.release(position, len));
        Ok(())
    }

    /// Writes the journal's lines and the suffix with no checks, and returns how many bytes that
    /// was.
    fn put(&mut self, position: Position, suffix: Suffix<'_>) -> io::Result<u64> {
        let mut footer = Vec::new();
        let last = match suffix {
            Suffix::Bytes(bytes) => bytes,
            Suffix::Footer => {
                let events = position.events - self.header.before;
                keyed_line("end", &Footer { events, unscoped: 0 }, &mut footer);
                &footer
            }
        };
        let [first, wrapped] = self
            .journal
            .as_ref()
            .map(|journal| journal.pending(position.bytes))
            .unwrap_or_default();
        let parts = [first, wrapped, last];
        without_sigpipe(|| parts.iter().try_for_each(|part| self.file.write_all(part)))?;
        Ok(parts.iter().map(|part| part.len() as u64).sum())
    }
}
