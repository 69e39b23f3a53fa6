//! Exports traces as Chrome trace JSON, which Perfetto opens.
//!
//! In that format a *track* is one row of the timeline, a *slice* is a bar on a track, and an
//! *instant* is a mark with no length. This file decides what each event becomes, and `chrome_json`
//! spells it.

use std::collections::HashMap;
use std::io::{self, Write};
use std::time::Instant;

use wakeline_core::events::*;
use wakeline_core::{AnyEvent, Error, ErrorKind, Label, Result};

use super::chrome_json::{ChromeJson, category};
use crate::files::encode::write_if_full;
use crate::files::error::io_error;
use crate::files::format::{Json, since};
use crate::kokkos_traces::is_kokkos;
use crate::nesting::{Begin, Blocks, Edge, OpenPairs};
use crate::trace::Trace;
use crate::trace::saved::EventInContext;

/// Writes traces as one view for Perfetto or `chrome://tracing`, with a process for each.
///
/// A process has a track for each thread and each GPU instance, and a counter for each memory
/// space. The traces are lined up by the wall clocks of the machines that wrote them.
///
/// ```
/// use wakeline::prelude::*;
///
/// let trace = Recorder::all().timed().record(|| drop(region("solve")));
/// let mut json = Vec::new();
/// wakeline::write_chrome_trace(&[trace], &mut json)?;
/// assert!(String::from_utf8_lossy(&json).contains(r#""name":"solve""#));
/// # Ok::<(), wakeline::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::NotMeasured`] if a trace has no times, and [`ErrorKind::Io`] if `out` fails.
pub fn write_chrome_trace(traces: &[Trace], mut out: impl Write) -> Result<()> {
    if let Some(at) = traces.iter().position(|it| !it.is_empty() && it.time(0).is_none()) {
        let message = format!("trace {} has no times; record it with `Recorder::timed`", at + 1);
        return Err(Error::new(ErrorKind::NotMeasured, message));
    }
    write(&Vec::from_iter(traces.iter().flat_map(Trace::processes)), &mut out).map_err(io_error)
}

fn write(traces: &[Trace], out: &mut dyn Write) -> io::Result<()> {
    let starts: Vec<_> = traces.iter().map(Trace::start).collect();
    let earliest = starts.iter().flatten().filter_map(|(_, wall_time)| *wall_time).min();
    let mut json = ChromeJson::default();
    json.text("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    for (trace, start) in traces.iter().zip(starts) {
        let (origin, wall_time) = start.unwrap_or((Instant::now(), None));
        let offset = wall_time.zip(earliest).map_or(0, |(start, earliest)| start - earliest);
        json.pid += 1;
        json.name_track("process_name", 0, &process_name(trace));
        let (tracks, open, sections, bytes) = Default::default();
        let blocks = Blocks::new(is_kokkos(trace));
        let json = &mut json;
        let mut export =
            Exporter { trace, json, origin, offset, tracks, open, sections, blocks, bytes };
        let mut last = 0;
        for (entry, tick) in trace.entries().zip(0..) {
            last = last.max(export.add(entry, tick));
            write_if_full(&mut export.json.bytes, out)?;
        }
        export.close_all(last);
    }
    json.text("\n]}\n");
    out.write_all(&json.bytes)?;
    out.flush()
}

fn process_name(trace: &Trace) -> String {
    let mut name = match trace.process() {
        Some(process) if let Some(rank) = process.rank => format!("{} rank {rank}", process.name),
        Some(process) => format!("{} {}", process.name, process.id),
        None => "trace".into(),
    };
    if trace.loss().cut_short {
        name += " (cut short)";
    }
    name
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum TrackOwner {
    Thread(u32),
    Gpu(u32),
}

struct Track {
    tid: u32,
    /// The end of its last slice, for a GPU.
    busy_until: u64,
}

/// A region or an operation whose End has not come yet.
struct OpenSlice<'a> {
    begin: Begin,
    event: &'a dyn AnyEvent,
    thread: u32,
    start: u64,
}

struct SectionState {
    name: Label,
    is_on: bool,
}

/// The export of one trace.
struct Exporter<'a> {
    trace: &'a Trace,
    json: &'a mut ChromeJson,
    origin: Instant,
    /// Nanoseconds from the view's time 0 to `origin`.
    offset: u64,
    tracks: HashMap<TrackOwner, Track, foldhash::fast::RandomState>,
    open: OpenPairs<OpenSlice<'a>>,
    sections: HashMap<u32, SectionState>,
    /// The size of each block when it was allocated. Kokkos may give another when it frees it.
    blocks: Blocks<u64>,
    /// The bytes that are allocated in each memory space.
    bytes: HashMap<Label, u64>,
}

impl<'a> Exporter<'a> {
    fn time(&self, time: Instant) -> u64 {
        self.offset.saturating_add(since(self.origin, time))
    }

    fn track(&mut self, owner: TrackOwner) -> &mut Track {
        // A viewer shows a thread as the main one if its id equals the process's, so these ids
        // never do.
        let tid = (self.json.pid << 16).wrapping_add(self.tracks.len() as u32);
        self.tracks.entry(owner).or_insert_with(|| {
            let name = match owner {
                TrackOwner::Thread(thread) => format!("thread {thread}"),
                TrackOwner::Gpu(dev_id) => format!("GPU instance {dev_id}"),
            };
            self.json.name_track("thread_name", tid, &name);
            Track { tid, busy_until: 0 }
        })
    }

    /// Exports one event, and returns its time. `tick` is the event's place in the trace.
    fn add(
        &mut self,
        EventInContext { event, thread, time, .. }: EventInContext<'a>,
        tick: u64,
    ) -> u64 {
        let time = self.time(time.unwrap_or(self.origin));
        match Edge::of(event) {
            Some(Edge::Begin(begin)) => {
                let (key, open) = (begin.key, OpenSlice { begin, event, thread, start: time });
                if let Some(displaced) = self.open.open(key, (thread, tick), open) {
                    self.overlapping(&displaced, time);
                }
            }
            Some(Edge::End(key)) => {
                let is_innermost =
                    self.open.innermost((thread, tick)).is_some_and(|it| it.1.begin.key == key);
                match self.open.close(key, thread) {
                    Some(open) => self.end(&open, time, is_innermost),
                    None => self.instant(event, thread, time),
                }
            }
            Some(Edge::Allocate(block)) => {
                self.update_memory_counter(&block.space, time, |bytes| {
                    bytes.saturating_add(block.size)
                });
                let size = block.size;
                self.blocks.allocate(block, size);
                self.instant(event, thread, time);
            }
            Some(Edge::Free(block)) => {
                if let Some(size) = self.blocks.free(&block) {
                    self.update_memory_counter(&block.space, time, |bytes| {
                        bytes.saturating_sub(size)
                    });
                }
                self.instant(event, thread, time);
            }
            None => self.add_unpaired(event, thread, time),
        }
        time
    }

    fn add_unpaired(&mut self, event: &dyn AnyEvent, thread: u32, time: u64) {
        if let Some(CreateProfileSection { name, section_id }) = event.downcast_ref() {
            self.sections.insert(*section_id, SectionState { name: name.clone(), is_on: false });
        } else if let Some(StartProfileSection { section_id }) = event.downcast_ref() {
            self.switch_section(*section_id, true, time);
        } else if let Some(StopProfileSection { section_id }) = event.downcast_ref() {
            self.switch_section(*section_id, false, time);
        } else if let Some(DestroyProfileSection { section_id }) = event.downcast_ref() {
            self.switch_section(*section_id, false, time);
            self.sections.remove(section_id);
        } else {
            self.instant(event, thread, time);
        }
    }

    fn end(&mut self, open: &OpenSlice<'_>, stop: u64, is_innermost: bool) {
        if is_innermost {
            let tid = self.track(TrackOwner::Thread(open.thread)).tid;
            self.json.slice(&open.begin, open.event, tid, open.start, stop);
        } else {
            self.overlapping(open, stop);
        }
        if let Some(dev_id) = open.begin.dev_id
            && let Some(run) = self.trace.device_run(open.begin.key.event_id)
        {
            let (start, stop) = (self.time(run.start), self.time(run.stop));
            // Slices on a track must not overlap, but the device times of two threads' launches
            // can. So a slice starts no earlier than the one before it ends.
            let track = self.track(TrackOwner::Gpu(dev_id));
            let (tid, start) = (track.tid, start.max(track.busy_until));
            track.busy_until = stop.max(start);
            self.json.slice(&open.begin, open.event, tid, start, stop);
        }
    }

    /// Exports a slice that does not nest in its thread's others. A viewer would drop it from the
    /// thread's track, so it becomes an async slice, which gets a track of its own.
    fn overlapping(&mut self, open: &OpenSlice<'_>, stop: u64) {
        let tid = self.track(TrackOwner::Thread(open.thread)).tid;
        let Begin { key, label, .. } = &open.begin;
        let id = format!("{} {}", open.start, key.event_id);
        for (phase, time) in [("b", open.start), ("e", stop)] {
            self.json.begin(phase, label, tid, time);
            self.json.end_async(category(key.activity), &id);
        }
    }

    fn switch_section(&mut self, section_id: u32, is_on: bool, time: u64) {
        if let Some(section) = self.sections.get_mut(&section_id).filter(|it| it.is_on != is_on) {
            section.is_on = is_on;
            let phase = if is_on { "b" } else { "e" };
            self.json.begin(phase, &section.name, 0, time);
            self.json.end_async("section", &section_id.to_string());
        }
    }

    fn instant(&mut self, event: &dyn AnyEvent, thread: u32, time: u64) {
        let tid = self.track(TrackOwner::Thread(thread)).tid;
        let marker = event.downcast_ref::<ProfileEvent>();
        self.json.begin("i", marker.map_or(event.event_name(), |it| &it.name), tid, time);
        self.json.text(",\"s\":\"t\"");
        self.json.end_with(event);
    }

    fn update_memory_counter(&mut self, space: &Label, time: u64, change: impl FnOnce(u64) -> u64) {
        let bytes = self.bytes.entry(space.clone()).or_default();
        *bytes = change(*bytes);
        self.json.begin("C", &format!("{space} memory"), 0, time);
        self.json.text(",\"args\":{\"bytes\":");
        bytes.write(&mut self.json.bytes);
        self.json.text("}}");
    }

    /// Extends all that is still open to the end of the trace, which shows where a crash or a hang
    /// was.
    fn close_all(mut self, last: u64) {
        for open in std::mem::take(&mut self.open).into_values() {
            self.end(&open, last, true);
        }
        let mut sections: Vec<_> = self.sections.keys().copied().collect();
        sections.sort_unstable();
        sections.into_iter().for_each(|section_id| self.switch_section(section_id, false, last));
    }
}
