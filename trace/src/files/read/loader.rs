//! `Trace::load` and [`TraceLoader`].

use std::fs::{File, Metadata};
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use wakeline_core::{Error, ErrorKind, Event, Result};

use super::builder::TraceBuilder;
use super::decode::parse_header;
use super::lines;
use super::user_types::NamedType;
use crate::files::error::{error_at, io_error};
use crate::files::stream::recovery::recover;
use crate::files::tuning::MAX_READ_ATTEMPTS;
use crate::trace::Trace;

impl Trace {
    /// Reads a trace file. Built-in events load typed, and a user's as
    /// [`UntypedEvent`](crate::UntypedEvent)s.
    ///
    /// A file that a crash cut short loads up to its last whole event, and [`loss`](Self::loss)
    /// says so. The last events of a program that is running or has crashed come from its journal, a
    /// hidden file beside the trace.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Io`] if the file cannot be read. [`ErrorKind::InvalidData`], with the line's
    /// number, if it is damaged, of another kind or of a newer version.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::loader().load(path)
    }

    /// The path that a streamed trace's journal had, if the trace is cut short and that journal was
    /// not found. The journal is a hidden file that may hold the last events. To load them, put it
    /// in the same folder as the trace.
    ///
    /// ```
    /// let text = r#"{"format":"wakeline-trace","version":2,"journal":"/runs/.a.jsonl.journal"}"#;
    /// let trace = wakeline::Trace::loader().read(text.as_bytes())?;
    /// assert_eq!(trace.missing_journal(), Some("/runs/.a.jsonl.journal".as_ref()));
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    pub fn missing_journal(&self) -> Option<&Path> {
        self.evidence().missing_journal()
    }

    /// Sets up the loading of a trace with events of your own types.
    pub fn loader() -> TraceLoader {
        TraceLoader::default()
    }
}

/// Loads traces, and gives events of your own types back as values of those types.
///
/// ```
/// use wakeline::{Trace, prelude::*};
///
/// #[derive(Event, Debug, Clone, serde::Deserialize)]
/// struct Checkpoint { step: u64, files: Vec<String> }
///
/// let mut file = Vec::new();
/// record(|| emit(Checkpoint { step: 3, files: vec!["a.h5".into()] })).write_to(&mut file)?;
/// let trace = Trace::loader().with::<Checkpoint>().read(&file[..])?;
/// contains_exactly!(trace, [Checkpoint { step: gt(0) }]);
/// assert_eq!(trace.only::<Checkpoint>()[0].files, ["a.h5"]);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use = "nothing is loaded until `load` or `read` is called"]
pub struct TraceLoader {
    types: Vec<NamedType>,
}

impl TraceLoader {
    /// Loads the events whose type has the name of `E` as values of `E`. The modules may differ,
    /// so a test can declare its own copy of a program's type.
    pub fn with<E: Event + DeserializeOwned>(mut self) -> Self {
        self.types.push(NamedType::of::<E>());
        self
    }

    /// Reads a trace file.
    ///
    /// # Errors
    ///
    /// Those of [`Trace::load`], and [`ErrorKind::InvalidData`] if an event does not fit its type.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Trace> {
        let path = path.as_ref();
        self.read_file(path, Some(&path.to_string_lossy()))
            .map_err(|error| error.context(format_args!("cannot load {path:?}")))
    }

    /// Like [`load`](Self::load), from any reader. The input is buffered here, so it needs no
    /// `BufReader`.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    pub fn read(&self, mut input: impl Read) -> Result<Trace> {
        self.read_lines(&mut input, None)
    }

    /// Like [`read`](Self::read), and reports cite the lines of `name`.
    #[doc(hidden)]
    pub fn read_named(&self, mut input: impl Read, name: &str) -> Result<Trace> {
        self.read_lines(&mut input, Some(name))
    }

    /// Reads the file again if it was rewritten during a read. Such a read gives pieces of two
    /// traces, which may join into one that looks valid. Reports cite the lines of `name`.
    pub(in crate::files) fn read_file(&self, path: &Path, name: Option<&str>) -> Result<Trace> {
        let mut reads = 0;
        loop {
            let file = File::open(path).map_err(io_error)?;
            let Some(before) = FileState::of(&file) else {
                return self.read_lines(&mut &file, name);
            };
            let trace = match recover(path, &file) {
                Some((len, rest)) => {
                    let trace = self.read_lines(&mut (&file).take(len).chain(&rest[..]), name);
                    trace.map(|trace| trace.with_missing_journal(None))
                }
                None => self.read_lines(&mut &file, name),
            };
            let is_consistent = |after: FileState| {
                after == before || (trace.is_ok() && after.is_extension_of(&before))
            };
            if FileState::of(&file).is_some_and(is_consistent) {
                return trace;
            }
            reads += 1;
            if reads == MAX_READ_ATTEMPTS {
                let problem = "the file was rewritten each time that it was read";
                return trace.and(Err(Error::new(ErrorKind::Io, problem)));
            }
        }
    }

    fn read_lines(&self, input: &mut dyn Read, name: Option<&str>) -> Result<Trace> {
        let mut builder = None;
        lines::for_each(input, |line, number| {
            let Some(builder) = &mut builder else {
                let header = parse_header(line.unwrap_or_default());
                let header = header.map_err(|problem| error_at(number, problem))?;
                builder = Some(TraceBuilder::new(&self.types, header));
                return Ok(());
            };
            builder.add_line(line, number)
        })?;
        let empty = || Error::new(ErrorKind::InvalidData, "the file is empty");
        builder.map(|builder| builder.finish(name)).ok_or_else(empty)
    }
}

/// Enough of a file's state to tell whether it has only grown, or was rewritten.
#[derive(PartialEq)]
struct FileState {
    /// A streamed trace that starts again has another `before` or another `start` here.
    first_line: Vec<u8>,
    len: u64,
    modified: Option<SystemTime>,
}

impl FileState {
    /// Rewinds the file. `None` for a pipe or a device, which cannot be read twice.
    fn of(mut file: &File) -> Option<Self> {
        let metadata = file.metadata().ok().filter(Metadata::is_file)?;
        let mut first_line = Vec::new();
        file.rewind().ok()?;
        let read = BufReader::new(file.take(4096)).read_until(b'\n', &mut first_line);
        file.rewind().and(read).ok()?;
        Some(Self { first_line, len: metadata.len(), modified: metadata.modified().ok() })
    }

    fn is_extension_of(&self, earlier: &Self) -> bool {
        !self.first_line.is_empty()
            && self.first_line == earlier.first_line
            && self.len >= earlier.len
    }
}
