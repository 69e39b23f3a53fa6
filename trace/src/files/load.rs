//! Reads a whole trace file.

use std::any::type_name;
use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde::de::value::Error as ValueError;
use wakeline_core::internal::{DeviceRun, LogBuilder, SpanLink, Strand, are_namesakes};
use wakeline_core::{Error, ErrorKind, Event, Result};

use super::built_in::BuiltIn;
use super::decode::{Body, Line, Names};
use super::doubts::with_doubts;
use super::format::{DeviceLine, FORMAT, Footer, Header, VERSION};
use super::lines::{self, Text, error_at};
use super::printed::Node;
use super::scan::Head;
use super::{io_error, journal};
use crate::dynamic::UntypedEvent;
use crate::map::Map;
use crate::trace::saved::{Hidden, Saved};
use crate::trace::{Loss, Notes, Trace};

/// In nanoseconds, 146 years. The difference of any two times then fits an `i64`.
const LATEST_TIME: u64 = 1 << 62;
/// How often a file is read before giving up on one that keeps being rewritten.
const MOST_READS: u32 = 4;

impl Trace {
    /// Reads a trace file. Built-in events load typed, and a user's as [`UntypedEvent`]s.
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

    /// Where the journal of a streamed trace was, if the trace is cut short and was loaded without it.
    /// The trace's last events may be there. It finds them again when both are in one folder.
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

/// Loads traces, with the user's event types that it is told of.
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

#[derive(Debug, Clone, Copy)]
struct NamedType {
    path: &'static str,
    push: fn(Node<'_>, &mut LogBuilder, u32) -> Result<(), ValueError>,
    /// For fields that JSON holds as they are.
    push_plain: fn(&Head<'_>, &mut LogBuilder) -> Option<()>,
}

impl TraceLoader {
    /// Loads the events whose type has the name of `E` as values of `E`. The modules may differ,
    /// so a test can declare its own copy of a program's type.
    pub fn with<E: Event + DeserializeOwned>(mut self) -> Self {
        self.types.push(NamedType {
            path: type_name::<E>(),
            push: |node, events, thread| E::deserialize(node).map(|it| events.push(it, thread)),
            push_plain: |head, events| {
                serde_json::from_str::<E>(head.fields).ok().map(|it| events.push(it, head.thread))
            },
        });
        self
    }

    /// Reads a trace file.
    ///
    /// # Errors
    ///
    /// Those of [`Trace::load`], and [`ErrorKind::InvalidData`] if an event does not fit its type.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Trace> {
        let path = path.as_ref();
        self.read_file(path).map_err(|error| error.context(format_args!("cannot load {path:?}")))
    }

    /// Like [`load`](Self::load), from any reader. It needs no buffer.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    pub fn read(&self, mut input: impl Read) -> Result<Trace> {
        self.read_lines(&mut input)
    }

    /// A file that is rewritten during a read gives pieces of two traces, which may join without damage.
    fn read_file(&self, path: &Path) -> Result<Trace> {
        let mut reads = 0;
        loop {
            let file = File::open(path).map_err(io_error)?;
            let Some(before) = FileState::of(&file) else { return self.read(file) };
            let trace = match journal::recover(path, &file) {
                Some((len, rest)) => {
                    let trace = self.read((&file).take(len).chain(&rest[..]));
                    trace.map(|trace| trace.with_missing_journal(None))
                }
                None => self.read(&file),
            };
            let is_sound = |after: FileState| {
                after == before || (trace.is_ok() && after.is_extension_of(&before))
            };
            if FileState::of(&file).is_some_and(is_sound) {
                return trace;
            }
            reads += 1;
            if reads == MOST_READS {
                let problem = "the file was rewritten each time that it was read";
                return trace.and(Err(Error::new(ErrorKind::Io, problem)));
            }
        }
    }

    fn read_lines(&self, input: &mut dyn Read) -> Result<Trace> {
        let mut loading = None;
        lines::for_each(input, |line, number| {
            let Some(loading) = &mut loading else {
                let header = header(line.unwrap_or_default());
                let header = header.map_err(|problem| error_at(number, problem))?;
                loading = Some(Loading::new(&self.types, header));
                return Ok(());
            };
            match line.ok().and_then(Head::of).and_then(|head| loading.take_plain(&head)) {
                Some(()) => Ok(()),
                None => loading.take_any(line, number),
            }
        })?;
        let empty = || Error::new(ErrorKind::InvalidData, "the file is empty");
        loading.map(Loading::finish).ok_or_else(empty)
    }
}

/// What tells a file that has grown from one that was rewritten.
#[derive(PartialEq)]
struct FileState {
    /// A streamed trace that starts again has another `before` or another `start` here.
    first_line: Vec<u8>,
    len: u64,
    modified: Option<SystemTime>,
}

impl FileState {
    /// Leaves the file at its start. `None` for a pipe or a device, which cannot be read twice.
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

/// The parser sees one line at a time, so its own count of lines would mislead.
fn without_place(error: serde_json::Error) -> String {
    let message = error.to_string();
    match message.rsplit_once(" at line ") {
        _ if error.is_eof() => "it ends in the middle of a value".into(),
        Some((problem, _)) if error.line() == 1 => {
            format!("{problem} at column {}", error.column())
        }
        Some((problem, _)) => problem.into(),
        None => message,
    }
}

fn header(line: &str) -> Result<Header, String> {
    /// What every version will keep.
    #[derive(Deserialize)]
    struct Kind {
        format: String,
        version: u64,
    }

    let kind = match serde_json::from_str::<Kind>(line) {
        Err(error) if line.starts_with(&format!("{{\"format\":\"{FORMAT}\"")) => {
            return Err(without_place(error));
        }
        kind => kind.ok().filter(|kind| kind.format == FORMAT),
    };
    match kind.map(|kind| kind.version) {
        // Version 2 only adds keys.
        Some(1..=VERSION) => serde_json::from_str(line).map_err(without_place),
        Some(version) if version > VERSION => Err(format!(
            "the trace has format version {version}, and this Wakeline reads up to version {VERSION}; \
             use a newer Wakeline"
        )),
        _ => Err(format!(
            "this is not a Wakeline trace, which is UTF-8 text that starts with \
             {{\"format\":\"{FORMAT}\",\"version\":{VERSION}"
        )),
    }
}

struct Loading<'a> {
    types: &'a [NamedType],
    /// For each path in the file, the index of the type that takes its events.
    takers: HashMap<&'static str, Option<usize>, foldhash::fast::RandomState>,
    origin: Instant,
    header: Header,
    is_timed: Option<bool>,
    events: LogBuilder,
    saved: Saved,
    footer: Option<Footer>,
    names: Names,
    /// The paths of the types that the reader did not name.
    untyped: Vec<&'static str>,
    spans: Map<u32, Arc<SpanLink>>,
    /// What is wrong with the line in which the writer seems to have stopped.
    torn: Option<Error>,
}

impl<'a> Loading<'a> {
    fn new(types: &'a [NamedType], header: Header) -> Self {
        let (takers, is_timed, events, saved, footer, names, torn) = Default::default();
        let (origin, (untyped, spans)) = (Instant::now(), Default::default());
        Self {
            types,
            takers,
            origin,
            header,
            is_timed,
            events,
            saved,
            footer,
            names,
            untyped,
            spans,
            torn,
        }
    }

    fn instant(&self, time: u64) -> Result<Instant, String> {
        let instant = self.origin.checked_add(Duration::from_nanos(time));
        instant
            .filter(|_| time <= LATEST_TIME)
            .ok_or_else(|| format!("the time {time} is too late"))
    }

    /// Takes an event if there is nothing unusual about it.
    #[inline]
    fn take_plain(&mut self, head: &Head<'_>) -> Option<()> {
        let is_open = self.footer.is_none() && self.torn.is_none();
        let is_expected = is_open && self.is_timed == Some(head.time.is_some());
        (is_expected && head.time <= Some(LATEST_TIME)).then_some(())?;
        BuiltIn::scan_to(head, &mut self.events).or_else(|| {
            match *self.takers.get(head.event).filter(|_| head.is_flat())? {
                Some(taker) => (self.types[taker].push_plain)(head, &mut self.events),
                None => self.names.scan(head).map(|event| self.events.push(event, head.thread)),
            }
        })?;
        self.stamp(head.time);
        Some(())
    }

    #[inline]
    fn stamp(&mut self, time: Option<u64>) {
        if let Some(time) = time {
            self.events.stamp_after(self.origin, time as i64);
        }
    }

    fn take_any(&mut self, text: Text<'_>, number: u64) -> Result<()> {
        let bytes = text.map_or_else(|bytes| bytes, str::as_bytes);
        let text = text.map_err(|_| "the text is not UTF-8".into());
        let line = text.and_then(|text| self.names.parse(text).map_err(without_place));
        // A writer that stops leaves part of a line, or the zeros that Wakeline 0.2 wrote ahead of its events.
        let may_be_torn = self.footer.is_none() && (!bytes.ends_with(b"\n") || bytes.contains(&0));
        match (line, self.torn.take()) {
            (Ok(Line { body: Body::End(_), .. }), Some(damage)) => return Err(damage),
            (_, Some(torn)) => self.torn = Some(torn),
            (Err(problem), None) if may_be_torn => self.torn = Some(error_at(number, problem)),
            (line, None) => {
                line.and_then(|line| self.take(line)).map_err(|it| error_at(number, it))?;
            }
        }
        Ok(())
    }

    fn take(
        &mut self,
        Line { time, thread, is_hidden, spans, host, body }: Line,
    ) -> Result<(), String> {
        if self.footer.is_some() {
            return Err("it comes after the end of the trace".into());
        }
        let instant = time.map(|time| self.instant(time)).transpose()?;
        match body {
            Body::Device(line) => return self.take_device_run(line),
            Body::End(footer) => return self.end(footer),
            _ if *self.is_timed.get_or_insert(time.is_some()) != time.is_some() => {
                return Err("some events have a time and some have none".into());
            }
            Body::BuiltIn(event) if is_hidden => {
                let (after, event) = (self.events.len().saturating_sub(1), event.boxed());
                self.saved.hidden.push(Hidden { after, event, thread, time: instant });
                return Ok(());
            }
            Body::BuiltIn(event) => event.push_to(&mut self.events, thread),
            Body::User(_) if is_hidden => return Ok(()),
            Body::User(event) => self.take_user_event(event, thread)?,
        }
        self.stamp(time);
        if !spans.is_empty() || host.is_some() {
            let span = spans.iter().rfold(None, |parent, &number| {
                let new = || Arc::new(SpanLink { number, parent });
                Some(Arc::clone(self.spans.entry(number).or_insert_with(new)))
            });
            let strand = Strand { thread, span, host, ..Strand::default() };
            self.saved.strands.insert(self.events.len() - 1, strand);
        }
        Ok(())
    }

    fn take_user_event(&mut self, event: UntypedEvent, thread: u32) -> Result<(), String> {
        let known = self.takers.get(event.path).copied();
        let Some(taker) = known.map_or_else(|| self.find_taker(event.path), Ok)? else {
            self.events.push(event, thread);
            return Ok(());
        };
        let NamedType { path, push, .. } = self.types[taker];
        let pushed = Node::of(&event).and_then(|node| push(node, &mut self.events, thread));
        pushed.map_err(|error| format!("the event does not fit `{path}`: {error}; it is {event}"))
    }

    #[cold]
    fn find_taker(&mut self, path: &'static str) -> Result<Option<usize>, String> {
        let mut taker = self.types.iter().position(|named| named.path == path);
        if taker.is_none() {
            let mut namesakes = self.types.iter().filter(|named| are_namesakes(named.path, path));
            let (first, last) = (namesakes.next().map(|it| it.path), namesakes.next_back());
            if last.is_some_and(|last| Some(last.path) != first) {
                return Err(format!("more than one of the named types could be `{path}`"));
            }
            taker = self.types.iter().position(|named| Some(named.path) == first);
        }
        if taker.is_none() {
            self.untyped.push(path);
        } else if let Some((other, _)) = self.takers.iter().find(|(_, other)| **other == taker) {
            return Err(format!("`{path}` and `{other}` would load as one type; name both"));
        }
        self.takers.insert(path, taker);
        Ok(taker)
    }

    fn take_device_run(&mut self, line: DeviceLine) -> Result<(), String> {
        let (start, stop) = (self.instant(line.start)?, self.instant(line.stop)?);
        let run = DeviceRun { start, stop, launch: Duration::from_nanos(line.launch) };
        self.saved.device_runs.insert(line.event_id, run);
        Ok(())
    }

    fn end(&mut self, footer: Footer) -> Result<(), String> {
        let (written, found) = (footer.events, self.events.len() as u64);
        if written != found {
            return Err(format!("{written} event(s) were written, but the file has {found}"));
        }
        self.footer = Some(footer);
        Ok(())
    }

    fn finish(mut self) -> Trace {
        let Header { ref process, start, before, thread, .. } = self.header;
        let start = (self.is_timed == Some(true)).then_some((self.origin, start));
        let loss = Loss { before, cut_short: self.footer.is_none(), ..Loss::default() };
        let unscoped = self.footer.map_or(0, |footer| footer.unscoped);
        let saved = Saved { process: process.clone(), start, unscoped, ..self.saved };
        let notes =
            Notes { recording_thread: thread, saved: Some(saved.into()), ..Notes::default() };
        let trace = Trace::whole(self.events.finish(), notes).with_loss(loss);
        let trace = trace.with_missing_journal(self.header.journal.as_deref().map(Into::into));
        with_doubts(trace, self.header, &self.untyped, unscoped, &mut self.names)
    }
}
