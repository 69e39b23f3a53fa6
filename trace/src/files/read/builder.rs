//! Builds a trace from the lines that follow a file's first, and checks that they fit together.

use std::sync::Arc;
use std::time::{Duration, Instant};

use wakeline_core::internal::{DeviceRun, LogBuilder, SpanLink, Strand};
use wakeline_core::{Error, Result};

use super::decode::{Line, LineBody, parse_line};
use super::gaps::with_file_gaps;
use super::lines::LineText;
use super::names::KnownNames;
use super::user_types::{NamedType, UserTypes};
use crate::files::built_in::BuiltIn;
use crate::files::error::{error_at, printable};
use crate::files::format::{DeviceLine, Footer, Header, MetadataLine, ScannedLine};
use crate::files::tuning::LATEST_TIME;
use crate::map::Map;
use crate::trace::saved::{Hidden, Saved};
use crate::trace::{Loss, SharedData, Trace};

pub struct TraceBuilder<'a> {
    user_types: UserTypes<'a>,
    /// The instant that stands for the file's time 0.
    origin: Instant,
    header: Header,
    /// Whether events have times. The first event decides, and all others must agree.
    is_timed: Option<bool>,
    events: LogBuilder,
    saved: Saved,
    footer: Option<Footer>,
    names: KnownNames,
    /// The `tracing` spans so far, by number.
    spans: Map<u32, Arc<SpanLink>>,
    /// The error for a line in which the writer seems to have died. Later lines are ignored. If the
    /// footer follows, the writer did not die, and this is reported as damage.
    partial_line: Option<Error>,
}

impl<'a> TraceBuilder<'a> {
    pub fn new(types: &'a [NamedType], header: Header) -> Self {
        let (user_types, origin) = (UserTypes::new(types), Instant::now());
        let (is_timed, events, saved, footer, names, spans, partial_line) = Default::default();
        Self {
            user_types,
            origin,
            header,
            is_timed,
            events,
            saved,
            footer,
            names,
            spans,
            partial_line,
        }
    }

    /// Adds the line with this number.
    #[inline]
    pub fn add_line(&mut self, text: LineText<'_>, number: u64) -> Result<()> {
        let (position, offsets) = (self.events.len(), &mut self.saved.line_offsets);
        let offset = number - position as u64;
        if offsets.last().is_none_or(|&(_, last)| last != offset) {
            offsets.pop_if(|(from, _)| *from == position);
            offsets.push((position, offset));
        }
        match text.ok().and_then(ScannedLine::of).and_then(|scanned| self.add_scanned(&scanned)) {
            Some(()) => Ok(()),
            None => self.add_parsed(text, number),
        }
    }

    fn instant(&self, time: u64) -> Result<Instant, String> {
        let instant = self.origin.checked_add(Duration::from_nanos(time));
        instant
            .filter(|_| time <= LATEST_TIME)
            .ok_or_else(|| format!("the time {time} is too late"))
    }

    /// The fast path, for an ordinary event. `None` if it added nothing, and the line must be
    /// parsed.
    #[inline]
    fn add_scanned(&mut self, scanned: &ScannedLine<'_>) -> Option<()> {
        let is_open = self.footer.is_none() && self.partial_line.is_none();
        let is_expected = is_open && self.is_timed == Some(scanned.time.is_some());
        (is_expected && scanned.time <= Some(LATEST_TIME)).then_some(())?;
        BuiltIn::scan_to(scanned, &mut self.events)
            .or_else(|| self.user_types.push_flat(scanned, &self.names, &mut self.events))?;
        self.set_time(scanned.time);
        Some(())
    }

    #[inline]
    fn set_time(&mut self, time: Option<u64>) {
        if let Some(time) = time {
            self.events.stamp_after(self.origin, time as i64);
        }
    }

    fn add_parsed(&mut self, text: LineText<'_>, number: u64) -> Result<()> {
        let bytes = text.map_or_else(|bytes| bytes, str::as_bytes);
        let text = text.map_err(|_| "the text is not UTF-8".into());
        let line = text.and_then(|text| parse_line(text, &mut self.names));
        // A writer that dies leaves part of a line. Release 0.2 also leaves zeros, since it
        // extended the file ahead of its events.
        let may_be_partial =
            self.footer.is_none() && (!bytes.ends_with(b"\n") || bytes.contains(&0));
        match (line, self.partial_line.take()) {
            (Ok(Line { body: LineBody::End(_), .. }), Some(damage)) => return Err(damage),
            (_, Some(partial_line)) => self.partial_line = Some(partial_line),
            (Err(problem), None) if may_be_partial => {
                self.partial_line = Some(error_at(number, problem))
            }
            (line, None) => {
                line.and_then(|line| self.add(line)).map_err(|it| error_at(number, it))?;
            }
        }
        Ok(())
    }

    fn add(&mut self, line: Line) -> Result<(), String> {
        let Line { time, thread, is_hidden, spans, host, body } = line;
        if self.footer.is_some() {
            return Err("it comes after the end of the trace".into());
        }
        let instant = time.map(|time| self.instant(time)).transpose()?;
        match body {
            LineBody::Device(line) => return self.add_device_run(line),
            LineBody::Metadata(MetadataLine { key, value }) => {
                self.saved.metadata.push((key, value));
                return Ok(());
            }
            LineBody::End(footer) => return self.end(footer),
            _ if *self.is_timed.get_or_insert(time.is_some()) != time.is_some() => {
                return Err("some events have a time and some have none".into());
            }
            LineBody::BuiltIn(event) if is_hidden => {
                let (after, event) = (self.events.len().saturating_sub(1), event.boxed());
                self.saved.hidden.push(Hidden { after, event, thread, time: instant });
                return Ok(());
            }
            LineBody::BuiltIn(event) => event.push_to(&mut self.events, thread),
            LineBody::User(_) if is_hidden => return Ok(()),
            LineBody::User(event) => self.user_types.push(event, thread, &mut self.events)?,
        }
        self.set_time(time);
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

    fn add_device_run(&mut self, line: DeviceLine) -> Result<(), String> {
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

    /// `name` is what reports call the file.
    pub fn finish(mut self, name: Option<&str>) -> Trace {
        let Header { ref process, parent, ref ancestors, start: wall_time, before, thread, .. } =
            self.header;
        let ancestors = parent.iter().chain(ancestors).copied().collect();
        let (name, clock) = (name.map(printable), self.header.clock.take());
        let start = (self.is_timed == Some(true)).then_some((self.origin, wall_time));
        let loss = Loss { before, cut_short: self.footer.is_none(), ..Loss::default() };
        let unscoped = self.footer.map_or(0, |footer| footer.unscoped);
        let saved = Saved {
            process: process.clone(),
            ancestors,
            name,
            start,
            wall_time,
            clock,
            unscoped,
            ..self.saved
        };
        let shared = SharedData {
            recording_thread: thread,
            saved: Some(saved.into()),
            ..SharedData::default()
        };
        let trace = Trace::whole(self.events.finish(), shared).with_loss(loss);
        let trace = trace.with_missing_journal(self.header.journal.as_deref().map(Into::into));
        with_file_gaps(trace, self.header, &self.user_types.untyped, &mut self.names)
    }
}
