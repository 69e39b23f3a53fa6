//! Writes the records of the Chrome trace format.

use wakeline_core::AnyEvent;

use crate::files::encode::any_event;
use crate::files::format::Json;
use crate::nesting::{Activity, Begin};

pub fn category(activity: Activity) -> &'static str {
    match activity {
        Activity::Region => "region",
        Activity::ParallelFor | Activity::ParallelReduce | Activity::ParallelScan => "kernel",
        Activity::Copy => "copy",
        Activity::Fence => "fence",
    }
}

/// The text of the `traceEvents` list that has not been written out yet.
#[derive(Default)]
pub struct ChromeJson {
    pub bytes: Vec<u8>,
    /// The number of the process that new records belong to.
    pub pid: u32,
    has_events: bool,
}

impl ChromeJson {
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes());
    }

    #[inline]
    fn member(&mut self, key: &str, value: &(impl Json + ?Sized)) {
        self.text(key);
        value.write(&mut self.bytes);
    }

    /// The format counts microseconds. A float would lose the nanoseconds of a long trace.
    #[inline]
    fn time(&mut self, key: &str, nanoseconds: u64) {
        self.member(key, &(nanoseconds / 1000));
        let digit = |unit: u64| b'0' + (nanoseconds / unit % 10) as u8;
        self.bytes.extend_from_slice(&[b'.', digit(100), digit(10), digit(1)]);
    }

    /// Starts a record, and leaves its object open. `phase` is the format's letter for its kind.
    pub fn begin(&mut self, phase: &str, name: &str, tid: u32, time: u64) {
        if std::mem::replace(&mut self.has_events, true) {
            self.text(",");
        }
        self.member("\n{\"ph\":", phase);
        self.member(",\"name\":", name);
        self.member(",\"pid\":", &{ self.pid });
        self.member(",\"tid\":", &tid);
        self.time(",\"ts\":", time);
    }

    /// Closes a record, with the event's fields as its arguments.
    pub fn end_with(&mut self, event: &dyn AnyEvent) {
        self.text(",\"args\":{");
        any_event(event, &mut self.bytes);
        self.text("}}");
    }

    pub fn name_track(&mut self, kind: &str, tid: u32, name: &str) {
        self.begin("M", kind, tid, 0);
        self.member(",\"args\":{\"name\":", name);
        self.text("}}");
    }

    pub fn slice(&mut self, begin: &Begin, event: &dyn AnyEvent, tid: u32, start: u64, stop: u64) {
        let Begin { key, label, .. } = begin;
        self.begin("X", label, tid, start);
        self.time(",\"dur\":", stop.saturating_sub(start));
        self.member(",\"cat\":", category(key.activity));
        if key.activity == Activity::Region { self.text("}") } else { self.end_with(event) }
    }

    /// Closes a record as the start or the end of an async slice, which belongs to its process and
    /// not to a thread.
    pub fn end_async(&mut self, category: &str, id: &str) {
        self.member(",\"cat\":", category);
        self.member(",\"id2\":{\"local\":", id);
        self.text("}}");
    }
}
