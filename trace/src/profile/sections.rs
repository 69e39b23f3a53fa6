//! Times the profile sections of a trace. Sections may overlap, so they have no place in the tree.

use std::time::Instant;

use wakeline_core::Label;
use wakeline_core::events::*;

use super::profiler::hides_no_ends;
use super::timing::Timing;
use crate::map::Map;
use crate::trace::Trace;

/// The runs of all sections of one name, each from a start to the next stop, by the host's clock.
#[derive(Debug, Clone)]
pub struct SectionRuns {
    /// Their name.
    pub name: Label,
    /// The runs that were stopped.
    pub timing: Timing,
    /// The runs that were not, each up to the end of the trace.
    pub unfinished: Timing,
}

/// The sections that were started, in the order of their first starts. Empty if `trace` has no times.
pub fn sections_of(trace: &Trace) -> Vec<SectionRuns> {
    let mut timer = SectionTimer::default();
    for (index, event) in trace.raw_events().enumerate() {
        if let Some(CreateProfileSection { name, section_id }) = event.downcast_ref() {
            timer.names.insert(*section_id, name.clone());
        } else if let Some(StartProfileSection { section_id }) = event.downcast_ref() {
            timer.start(*section_id, trace.time(index));
        } else if let Some(StopProfileSection { section_id }) = event.downcast_ref() {
            timer.stop(*section_id, trace.time(index));
        } else if let Some(DestroyProfileSection { section_id }) = event.downcast_ref() {
            timer.stop(*section_id, trace.time(index));
            timer.names.remove(section_id);
        }
    }
    if !timer.running.is_empty() {
        let end = (0..trace.len()).filter_map(|index| trace.time(index)).max();
        let end = end.filter(|_| hides_no_ends(trace));
        for (row, start) in timer.running.into_values() {
            let unfinished = &mut timer.rows[row].unfinished;
            *unfinished = unfinished.merged(run(start, end.unwrap_or(start)));
        }
    }
    timer.rows
}

#[derive(Default)]
struct SectionTimer {
    rows: Vec<SectionRuns>,
    row_by_name: Map<Label, usize>,
    names: Map<u32, Label>,
    /// By section id, the row and the start of each section that is on.
    running: Map<u32, (usize, Instant)>,
}

impl SectionTimer {
    fn start(&mut self, section_id: u32, time: Option<Instant>) {
        let Some(time) = time else { return };
        // The name is unknown if the trace begins after the section was created.
        let unknown = || Label::new(&format!("(id {section_id})"));
        let name = self.names.get(&section_id).cloned().unwrap_or_else(unknown);
        let row = *self.row_by_name.entry(name).or_insert_with_key(|name| {
            let (timing, unfinished) = Default::default();
            self.rows.push(SectionRuns { name: name.clone(), timing, unfinished });
            self.rows.len() - 1
        });
        self.running.entry(section_id).or_insert((row, time));
    }

    fn stop(&mut self, section_id: u32, time: Option<Instant>) {
        if let Some(((row, start), stop)) = self.running.remove(&section_id).zip(time) {
            let timing = &mut self.rows[row].timing;
            *timing = timing.merged(run(start, stop));
        }
    }
}

fn run(start: Instant, stop: Instant) -> Timing {
    let elapsed = stop.duration_since(start);
    Timing::of(elapsed, elapsed)
}
