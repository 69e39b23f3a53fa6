//! Writes a finished trace.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use super::encode::{Stamp, any_event, event_line, keyed_line};
use super::format::{DeviceLine, Footer, Header, since, this_process, wall_time};
use super::io_error;
use super::json::json;
use crate::Result;
use crate::event::EventSet;
use crate::listen::Edge;
use crate::trace::Trace;
use crate::trace::saved::Entry;

/// So many bytes are written at once.
const CHUNK: usize = 128 << 10;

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
    /// [`ErrorKind::Io`](crate::ErrorKind::Io) if the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let written = File::create(path).map_err(io_error).and_then(|file| self.write_to(file));
        written.map_err(|error| error.context(format_args!("cannot save a trace to {path:?}")))
    }

    /// Like [`save`](Self::save), to any writer. It needs no buffer.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Io`](crate::ErrorKind::Io) if `out` fails.
    pub fn write_to(&self, mut out: impl Write) -> Result<()> {
        let mut listed = Vec::new();
        S::for_each_path(&mut |path| listed.push(path.to_owned()));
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

fn write(trace: &Trace, only: Option<Vec<String>>, out: &mut dyn Write) -> io::Result<()> {
    let (saved, start) = (trace.saved(), trace.start());
    let process = trace.process().cloned().unwrap_or_else(|| this_process(false));
    let only = only.or_else(|| saved?.only.clone());
    let header = Header::new(process, start.and_then(|(_, wall_time)| wall_time));
    let before = trace.loss().before;
    let is_part = before == 0 && trace.len() < trace.recording().len();
    let filtered = trace.is_filtered() || is_part;
    let mut lines = Vec::new();
    let unopened = trace.coverage().unopened.as_deref().map(String::from);
    json(&Header { before, filtered, only, unopened, ..header }, &mut lines);
    lines.push(b'\n');

    let origin = start.map(|(origin, _)| origin);
    let has_device_runs = saved.is_some_and(|saved| !saved.device_runs.is_empty());
    for Entry { event, thread, time, is_hidden } in trace.entries() {
        let time = origin.zip(time).map(|(origin, time)| since(origin, time));
        event_line(Stamp { time, thread, is_hidden }, |out| any_event(event, out), &mut lines);
        if has_device_runs
            && let Some(event_id) = Edge::of(event).and_then(|edge| edge.ended_id())
            && let Some((run, origin)) = trace.device_run(event_id).zip(origin)
        {
            keyed_line("device", &DeviceLine::new(event_id, run, origin), &mut lines);
        }
        spill(&mut lines, out)?;
    }
    if !trace.loss().cut_short {
        let footer = Footer { events: trace.len() as u64, unscoped: trace.unscoped() };
        keyed_line("end", &footer, &mut lines);
    }
    out.write_all(&lines)?;
    out.flush()
}
