//! What one would write instead: an enum of the workloads' events, derived serde, a line each.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use wakeline::{AnyEvent, Trace, events};

use crate::files::Step;

#[derive(Serialize, Deserialize)]
pub struct Line {
    time: u64,
    thread: u32,
    event: Kind,
}

#[derive(Serialize, Deserialize)]
enum Kind {
    BeginParallelFor { name: String, dev_id: u32, event_id: u64 },
    EndParallelFor { event_id: u64 },
    BeginFence { name: String, dev_id: u32, event_id: u64, cause: events::FenceCause },
    EndFence { event_id: u64 },
    PushRegion { name: String },
    PopRegion,
    Step(Step),
}

fn kind(event: &dyn AnyEvent) -> Kind {
    if let Some(&events::BeginParallelFor { ref name, dev_id, event_id }) = event.downcast_ref() {
        Kind::BeginParallelFor { name: name.to_string(), dev_id, event_id }
    } else if let Some(&events::EndParallelFor { event_id }) = event.downcast_ref() {
        Kind::EndParallelFor { event_id }
    } else if let Some(fence) = event.downcast_ref::<events::BeginFence>() {
        let events::BeginFence { dev_id, event_id, cause, .. } = *fence;
        Kind::BeginFence { name: fence.name.to_string(), dev_id, event_id, cause }
    } else if let Some(&events::EndFence { event_id }) = event.downcast_ref() {
        Kind::EndFence { event_id }
    } else if let Some(events::PushRegion { name }) = event.downcast_ref() {
        Kind::PushRegion { name: name.to_string() }
    } else {
        event.downcast_ref().cloned().map_or(Kind::PopRegion, Kind::Step)
    }
}

pub fn lines(trace: &Trace) -> Vec<Line> {
    let time = |index| (trace.time(index).unwrap() - trace.time(0).unwrap()).as_nanos() as u64;
    let line = |index| Line { time: time(index), thread: 0, event: kind(&trace[index]) };
    (0..trace.len()).map(line).collect()
}

pub fn save(lines: &[Line], path: &Path) {
    let mut out = BufWriter::with_capacity(128 << 10, File::create(path).unwrap());
    for line in lines {
        serde_json::to_writer(&mut out, line).unwrap();
        out.write_all(b"\n").unwrap();
    }
    out.flush().unwrap();
}

pub fn load(path: &Path) -> Vec<Line> {
    let mut input = BufReader::with_capacity(128 << 10, File::open(path).unwrap());
    let (mut lines, mut text) = (Vec::new(), String::new());
    while input.read_line(&mut text).unwrap() > 0 {
        lines.push(serde_json::from_str(&text).unwrap());
        text.clear();
    }
    lines
}
