//! Appends lines to a streamed trace, so that none is lost however the process dies.
//!
//! Lines go to the `journal`, and from there to the file in batches. Without a journal, as for a pipe,
//! each line is a write of its own.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use wakeline_core::internal::lock;

use super::destination::Destination;
use super::encode::keyed_line;
use super::format::{Footer, Header};
use super::journal::{self, Appender, Flusher, Mark};
use crate::os::without_sigpipe;

/// What emitters write to, one at a time.
pub struct Output {
    journal: Option<Appender>,
    events: u64,
    file: Arc<Mutex<TraceFile>>,
}

/// A write of the journal's lines to the file, during which emitters can go on.
pub struct Flush(Arc<Mutex<TraceFile>>, Mark);

struct TraceFile {
    file: File,
    /// How long our writes have made the file. `None` if others may write to it as well.
    len: Option<u64>,
    header: Header,
    journal: Option<Flusher>,
    flushed: Mark,
}

/// What a write adds after the journal's lines.
#[derive(Clone, Copy)]
enum Then<'a> {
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
        let mut file = TraceFile { file, len, header, journal: flusher, flushed: Mark::default() };
        file.begin()?;
        Ok(Self { journal: appender, events: 0, file: Arc::new(Mutex::new(file)) })
    }

    /// Adds a line that counts as so many events. Returns whether a [`Flush`] is due.
    #[inline(always)]
    pub fn append(&mut self, line: &[u8], events: u64) -> io::Result<bool> {
        let pushed = self.journal.as_mut().and_then(|journal| journal.push(line));
        self.events += events;
        pushed.map_or_else(|| self.write(Then::Bytes(line)).map(|()| false), Ok)
    }

    pub fn flush(&self) -> Flush {
        Flush(Arc::clone(&self.file), self.mark())
    }

    /// Ends the trace.
    pub fn finish(&mut self) -> io::Result<()> {
        self.write(Then::Footer)?;
        // A flush may keep the file alive until the process ends, which would leave the journal behind.
        (self.journal, lock(&self.file).journal) = (None, None);
        Ok(())
    }

    fn mark(&self) -> Mark {
        Mark { bytes: self.journal.as_ref().map_or(0, Appender::written), events: self.events }
    }

    #[cold]
    fn write(&mut self, then: Then<'_>) -> io::Result<()> {
        lock(&self.file).write(self.mark(), then)
    }
}

impl Flush {
    pub fn run(self) -> io::Result<()> {
        let (mut file, mark) = (lock(&self.0), self.1);
        // An emitter that found the journal full may have gone past the mark.
        if mark.bytes > file.flushed.bytes { file.write(mark, Then::Bytes(&[])) } else { Ok(()) }
    }
}

impl TraceFile {
    /// Writes the first line, which counts the events so far as let go.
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

    /// Writes the journal's lines up to `mark`. If the file was emptied, as logrotate does it, the trace
    /// starts again with these lines.
    fn write(&mut self, mark: Mark, then: Then<'_>) -> io::Result<()> {
        let Some(mut len) = self.len else { return self.put(mark, then).map(drop) };
        loop {
            match self.file.metadata()?.len() {
                0 => self.begin()?,
                found if found == len => {}
                _ => return Err(io::Error::other("another process has changed it")),
            }
            let added = self.put(mark, then)?;
            len = self.len.unwrap_or_default() + added;
            if self.file.stream_position()? > added {
                break;
            }
            // It was emptied just now, so these lines have no first line before them.
            self.file.set_len(0)?;
        }
        (self.len, self.flushed) = (Some(len), mark);
        self.journal.iter_mut().for_each(|journal| journal.release(mark, len));
        Ok(())
    }

    /// Returns how many bytes it wrote.
    fn put(&mut self, mark: Mark, then: Then<'_>) -> io::Result<u64> {
        let mut footer = Vec::new();
        let last = match then {
            Then::Bytes(bytes) => bytes,
            Then::Footer => {
                let events = mark.events - self.header.before;
                keyed_line("end", &Footer { events, unscoped: 0 }, &mut footer);
                &footer
            }
        };
        let [first, wrapped] =
            self.journal.as_ref().map(|journal| journal.pending(mark.bytes)).unwrap_or_default();
        let parts = [first, wrapped, last];
        without_sigpipe(|| parts.iter().try_for_each(|part| self.file.write_all(part)))?;
        Ok(parts.iter().map(|part| part.len() as u64).sum())
    }
}
