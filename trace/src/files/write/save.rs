//! `Trace::save` and `Trace::write_to`.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use wakeline_core::{EventSet, Result};

use crate::files::encode::{LinePrefix, any_event, event_line, keyed_line, write_if_full};
use crate::files::error::io_error;
use crate::files::format::{
    DeviceLine, Footer, Header, MetadataLine, path_in_files, since, translate_paths,
};
use crate::files::stream::destination::is_in_use;
use crate::files::tuning::{
    IO_BLOCK_BYTES, MAX_SAVE_THREADS, MIN_EVENTS_PER_SAVE_THREAD, SAVE_BATCH_EVENTS,
};
use crate::nesting::Edge;
use crate::trace::Trace;
use crate::trace::evidence::{Cause, Gap, SavedGap};
use crate::trace::saved::{EventInContext, Process};

fn create(path: &Path) -> io::Result<File> {
    if is_in_use(path) {
        return Err(io::Error::other("a running program writes its trace there"));
    }
    File::create(path)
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
    /// [`ErrorKind::Io`](wakeline_core::ErrorKind::Io) if the file cannot be written, or `WAKELINE_TRACE` is
    /// writing it. [`ErrorKind::InvalidArgument`](wakeline_core::ErrorKind::InvalidArgument) for a merged trace,
    /// since a file holds one process.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let file = self.check_one_process().and_then(|()| create(path).map_err(io_error));
        let written = file.and_then(|file| self.write_to(file));
        written.map_err(|error| error.context(format_args!("cannot save a trace to {path:?}")))
    }

    /// Like [`save`](Self::save), to any writer. The output is buffered here, so `out` needs no
    /// `BufWriter`.
    ///
    /// # Errors
    ///
    /// As for [`save`](Self::save).
    pub fn write_to(&self, mut out: impl Write) -> Result<()> {
        self.check_one_process()?;
        let mut listed = Vec::new();
        S::for_each_path(&mut |path| listed.push(path_in_files(path).into_owned()));
        let only = Some(listed).filter(|listed| !listed.is_empty());
        write(&self.erased(), only, &mut out).map_err(io_error)
    }
}

/// The trace's gaps, which describe the events that it may lack, with paths as a file holds them.
fn saved_gaps(trace: &Trace) -> Vec<SavedGap> {
    let mut gaps = trace.saved_gaps();
    for text in gaps.iter_mut().flat_map(|gap| gap.path.iter_mut().chain([&mut gap.problem])) {
        *text = translate_paths(text);
    }
    gaps
}

fn write(trace: &Trace, only: Option<Vec<String>>, out: &mut dyn Write) -> io::Result<()> {
    let (saved, start) = (trace.saved(), trace.start());
    let process = trace.process().cloned().unwrap_or_else(Process::current);
    let only = only.or_else(|| trace.saved_types().map(Vec::from));
    let header = Header::new(process, start.and_then(|(_, wall_time)| wall_time));
    let before = trace.loss().before;
    let is_part = before == 0 && trace.len() < trace.recording().len();
    let filtered = trace.problem_of(Cause::Filtered).is_some() || is_part;
    let unopened = trace.problem_of(Cause::Unopened).map(|it| it.replace(Gap::UNOPENED, ""));
    let unopened = unopened.as_deref().map(translate_paths);
    let tracing = (cfg!(feature = "tracing") || saved.is_some())
        && trace.problem_of(Cause::NoLayer).is_none();
    let (thread, doubts) = (trace.recording_thread(), Some(saved_gaps(trace)));
    let header = Header { before, filtered, only, unopened, thread, tracing, doubts, ..header };
    let origin = start.map(|(origin, _)| origin);
    let clock = origin.and_then(|origin| trace.machine_time(origin));
    let mut lines = Header { clock, ..header }.line();
    for (key, value) in trace.metadata().iter().cloned() {
        keyed_line("metadata", &MetadataLine { key, value }, &mut lines);
    }
    out.write_all(&lines)?;

    // A trace with hidden events stays on one thread, since each batch would scan them from the
    // start.
    let can_split = saved.is_none_or(|saved| saved.hidden.is_empty());
    let mut lines = Vec::with_capacity(2 * IO_BLOCK_BYTES);
    match (trace.len() / MIN_EVENTS_PER_SAVE_THREAD).min(MAX_SAVE_THREADS) {
        threads @ 2.. if can_split => write_in_parallel(trace, origin, threads, out)?,
        _ => trace.entries().try_for_each(|entry| {
            entry_lines(trace, entry, origin, &mut lines);
            write_if_full(&mut lines, out)
        })?,
    }
    if !trace.loss().cut_short {
        let footer = Footer { events: trace.len() as u64, unscoped: trace.unscoped() };
        keyed_line("end", &footer, &mut lines);
    }
    out.write_all(&lines)?;
    out.flush()
}

/// Formats batches of events on several threads in rotation, while this thread writes them in
/// order.
fn write_in_parallel(
    trace: &Trace,
    origin: Option<Instant>,
    threads: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let threads = threads.min(thread::available_parallelism().map_or(1, usize::from));
    thread::scope(|scope| {
        let start_thread = |first_batch: usize| {
            let (sender, texts) = mpsc::sync_channel(2);
            thread::Builder::new().spawn_scoped(scope, move || {
                (first_batch * SAVE_BATCH_EVENTS..trace.len())
                    .step_by(threads * SAVE_BATCH_EVENTS)
                    .try_for_each(|start| {
                        let end = trace.len().min(start + SAVE_BATCH_EVENTS);
                        let (batch, mut text) =
                            (trace.slice(start..end), Vec::with_capacity(4 * IO_BLOCK_BYTES));
                        batch
                            .entries()
                            .for_each(|entry| entry_lines(trace, entry, origin, &mut text));
                        sender.send(text).ok()
                    })
            })?;
            Ok(texts)
        };
        let receivers = (0..threads).map(start_thread).collect::<io::Result<Vec<_>>>()?;
        let mut texts = receivers.iter().cycle().map_while(|texts| texts.recv().ok());
        texts.try_for_each(|text| out.write_all(&text))
    })
}

/// Appends an event's line. After an End, it also appends the device's times if the trace has them.
#[inline(always)]
fn entry_lines(
    trace: &Trace,
    entry: EventInContext<'_>,
    origin: Option<Instant>,
    out: &mut Vec<u8>,
) {
    let EventInContext { event, thread, strand, time, is_hidden } = entry;
    let time = origin.zip(time).map(|(origin, time)| since(origin, time));
    event_line(LinePrefix { time, thread, strand, is_hidden }, |out| any_event(event, out), out);
    if trace.saved().is_some_and(|saved| !saved.device_runs.is_empty())
        && let Some(event_id) = Edge::of(event).and_then(|edge| edge.ended_id())
        && let Some((run, origin)) = trace.device_run(event_id).zip(origin)
    {
        keyed_line("device", &DeviceLine::new(event_id, run, origin), out);
    }
}
