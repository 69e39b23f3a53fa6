//! Writes a finished trace.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use wakeline_core::{EventSet, Result};

use super::destination::is_in_use;
use super::encode::{Stamp, any_event, event_line, keyed_line};
use super::format::{DeviceLine, Footer, Header, since, this_process, wall_time};
use super::io_error;
use super::paths::path_in_files;
use crate::nesting::brackets::Edge;
use crate::trace::Trace;
use crate::trace::evidence::{Cause, Gap, SavedGap};
use crate::trace::saved::Entry;

/// So many bytes are written at once.
const CHUNK: usize = 128 << 10;
/// A long trace is made into text by several threads, so many events at a time.
const PART: usize = 4096;
const EVENTS_PER_THREAD: usize = 4 * PART;
/// More would only wait for the one that writes.
const MOST_THREADS: usize = 4;

fn create(path: &Path) -> io::Result<File> {
    if is_in_use(path) {
        return Err(io::Error::other("a running program writes its trace there"));
    }
    File::create(path)
}

/// Writes and clears `lines` once there are enough of them.
#[inline]
pub fn spill(lines: &mut Vec<u8>, out: &mut dyn Write) -> io::Result<()> {
    if lines.len() >= CHUNK {
        out.write_all(lines)?;
        lines.clear();
    }
    Ok(())
}

impl<S: EventSet + ?Sized> Trace<S> {
    /// Writes the trace to a file that [`Trace::load`] and the `wakeline` command read. It has times
    /// if the recorder was [timed](crate::Recorder::timed).
    ///
    /// ```
    /// use wakeline::{Trace, prelude::*};
    ///
    /// # let path = std::env::temp_dir().join(format!("wakeline-{}.jsonl", std::process::id()));
    /// record(|| drop(region("solve"))).save(&path)?;
    /// contains_exactly!(Trace::load(&path)?, [PushRegion { name: "solve" }, PopRegion]);
    /// # std::fs::remove_file(path).unwrap();
    /// # Ok::<(), wakeline::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Io`](crate::ErrorKind::Io) if the file cannot be written, or `WAKELINE_TRACE` is
    /// writing it.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let written = create(path).map_err(io_error).and_then(|file| self.write_to(file));
        written.map_err(|error| error.context(format_args!("cannot save a trace to {path:?}")))
    }

    /// Like [`save`](Self::save), to any writer. It needs no buffer.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Io`](crate::ErrorKind::Io) if `out` fails.
    pub fn write_to(&self, mut out: impl Write) -> Result<()> {
        let mut listed = Vec::new();
        S::for_each_path(&mut |path| listed.push(path_in_files(path).into_owned()));
        let only = Some(listed).filter(|listed| !listed.is_empty());
        write(&self.erased(), only, &mut out).map_err(io_error)
    }
}

impl<S: ?Sized> Trace<S> {
    /// Time 0, and the nanoseconds from 1970 to it. `None` if the trace has no times.
    pub(super) fn start(&self) -> Option<(Instant, Option<u64>)> {
        if let Some(saved) = self.saved() {
            return saved.start;
        }
        let first = (0..self.len()).filter_map(|index| self.time(index)).min()?;
        Some((first, wall_time(first)))
    }
}

fn saved_gaps(trace: &Trace) -> Vec<SavedGap> {
    let renamed =
        |gap: SavedGap| SavedGap { path: gap.path.map(|it| path_in_files(&it).into()), ..gap };
    trace.saved_gaps().into_iter().map(renamed).collect()
}

fn write(trace: &Trace, only: Option<Vec<String>>, out: &mut dyn Write) -> io::Result<()> {
    let (saved, start) = (trace.saved(), trace.start());
    let process = trace.process().cloned().unwrap_or_else(|| this_process(false));
    let only = only.or_else(|| trace.saved_types().map(Vec::from));
    let header = Header::new(process, start.and_then(|(_, wall_time)| wall_time));
    let before = trace.loss().before;
    let is_part = before == 0 && trace.len() < trace.recording().len();
    let filtered = trace.problem_of(Cause::Filtered).is_some() || is_part;
    let unopened = trace.problem_of(Cause::Unopened).map(|it| it.replace(Gap::UNOPENED, ""));
    let tracing = (cfg!(feature = "tracing") || saved.is_some())
        && trace.problem_of(Cause::NoLayer).is_none();
    let (thread, doubts) = (trace.recording_thread(), Some(saved_gaps(trace)));
    let header = Header { before, filtered, only, unopened, thread, tracing, doubts, ..header };
    out.write_all(&header.line())?;

    let origin = start.map(|(origin, _)| origin);
    // Each part would search the hidden events from their start.
    let can_split = saved.is_none_or(|saved| saved.hidden.is_empty());
    match (trace.len() / EVENTS_PER_THREAD).min(MOST_THREADS) {
        threads @ 2.. if can_split => write_in_parts(trace, origin, threads, out)?,
        _ => write_events(trace, origin, out)?,
    }
    let mut lines = Vec::new();
    if !trace.loss().cut_short {
        let footer = Footer { events: trace.len() as u64, unscoped: trace.unscoped() };
        keyed_line("end", &footer, &mut lines);
    }
    out.write_all(&lines)?;
    out.flush()
}

/// Threads take turns at making parts into text, while this one writes them in order.
fn write_in_parts(
    trace: &Trace,
    origin: Option<Instant>,
    threads: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let threads = threads.min(thread::available_parallelism().map_or(1, usize::from));
    thread::scope(|scope| {
        let start_thread = |turn: usize| {
            let (sender, texts) = mpsc::sync_channel(2);
            thread::Builder::new().spawn_scoped(scope, move || {
                (turn * PART..trace.len()).step_by(threads * PART).try_for_each(|start| {
                    let (part, mut text) = (
                        trace.slice(start..trace.len().min(start + PART)),
                        Vec::with_capacity(4 * CHUNK),
                    );
                    part.entries().for_each(|entry| entry_lines(trace, entry, origin, &mut text));
                    sender.send(text).ok()
                })
            })?;
            Ok(texts)
        };
        let turns = (0..threads).map(start_thread).collect::<io::Result<Vec<_>>>()?;
        let mut texts = turns.iter().cycle().map_while(|texts| texts.recv().ok());
        texts.try_for_each(|text| out.write_all(&text))
    })
}

fn write_events(trace: &Trace, origin: Option<Instant>, out: &mut dyn Write) -> io::Result<()> {
    let mut lines = Vec::with_capacity(2 * CHUNK);
    for entry in trace.entries() {
        entry_lines(trace, entry, origin, &mut lines);
        spill(&mut lines, out)?;
    }
    out.write_all(&lines)
}

#[inline(always)]
fn entry_lines(trace: &Trace, entry: Entry<'_>, origin: Option<Instant>, out: &mut Vec<u8>) {
    let Entry { event, thread, strand, time, is_hidden } = entry;
    let time = origin.zip(time).map(|(origin, time)| since(origin, time));
    event_line(Stamp { time, thread, strand, is_hidden }, |out| any_event(event, out), out);
    if trace.saved().is_some_and(|saved| !saved.device_runs.is_empty())
        && let Some(event_id) = Edge::of(event).and_then(|edge| edge.ended_id())
        && let Some((run, origin)) = trace.device_run(event_id).zip(origin)
    {
        keyed_line("device", &DeviceLine::new(event_id, run, origin), out);
    }
}
