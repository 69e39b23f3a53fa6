//! A recording as the source of a wait.

use std::ops::{Bound, Range};
use std::sync::Arc;
use std::task::Waker;

use wakeline_core::internal::Collected;

use super::recording::{Cursor, Recording};
use crate::trace::{SharedData, Trace};
use crate::waiting::tuning::{BUSY_STRETCH, FIRST_WINDOW, NAP_WHILE_BUSY};
use crate::waiting::{Extent, Feed, Read, TimeLeft};

/// Gives a wait the events of a recording, in windows that double, so that a wait which ends early in a
/// long backlog reads little beyond its end.
pub struct RecordingFeed<'a, S: ?Sized> {
    recording: &'a mut Recording<S>,
    newest: Option<Newest<S>>,
    /// The stretches before the newest in which the monitor has used an event, or in which events were set
    /// aside. Each has its number.
    used: Vec<(usize, Collected)>,
    /// Whether events have come so fast that waking at each would only slow their threads down.
    is_busy: bool,
    /// Until the first cut, events from before the wait may still be in the threads' buffers.
    has_cut: bool,
}

/// The stretch that is being read.
struct Newest<S: ?Sized> {
    number: usize,
    stretch: Collected,
    events: Trace<S>,
    window: Range<usize>,
    is_used: bool,
}

fn without_evidence<S: ?Sized>(stretch: &Collected) -> Trace<S> {
    Trace::whole(Arc::clone(&stretch.log), SharedData::default()).cast()
}

impl<'a, S: ?Sized> RecordingFeed<'a, S> {
    fn newest_stretch(&self) -> &Newest<S> {
        self.newest.as_ref().expect("events have been read")
    }

    /// Moves on to the next stretch of the history, if there is one.
    fn take_stretch(&mut self) -> bool {
        let (waited, history) = (self.recording.waited, self.recording.running.history.borrow());
        let after_used = self.used.last().map_or(waited.stretch, |(number, _)| number + 1);
        let mut number = self.newest.as_ref().map_or(after_used, |newest| newest.number + 1);
        while let Some((own, stretch)) = history.next_from(number) {
            let start = if own == waited.stretch { waited.offset } else { 0 };
            let len = stretch.log.order.len;
            let has_asides = !stretch.set_aside.is_empty();
            if start < len {
                let (events, window) =
                    (without_evidence(stretch), start..len.min(start + FIRST_WINDOW));
                let newest = Newest {
                    number: own,
                    stretch: stretch.clone(),
                    events,
                    window,
                    is_used: has_asides,
                };
                let earlier = self.newest.replace(newest).filter(|earlier| earlier.is_used);
                self.used.extend(earlier.map(|earlier| (earlier.number, earlier.stretch)));
                self.is_busy = len - start >= BUSY_STRETCH;
                return true;
            }
            self.used.extend(has_asides.then(|| (own, stretch.clone())));
            number = own + 1;
        }
        false
    }

    /// The events since the last wait, with their evidence, but for the last `left_out`.
    fn all_but(&self, left_out: usize) -> Trace<S> {
        let Recording { running, waited, .. } = &*self.recording;
        let trace: Trace<S> = running.without_children(running.trace_from(waited.stretch)).cast();
        let offset = if running.history.borrow().has(waited.stretch) { waited.offset } else { 0 };
        let end = trace.len().saturating_sub(left_out);
        // A bounded recording shows only its last events. If those start after the wait, the part must keep
        // the loss.
        let start = match trace.selection.index_at(offset) {
            0 => Bound::Unbounded,
            start => Bound::Included(start.min(end)),
        };
        trace.slice((start, Bound::Excluded(end)))
    }
}

impl<S: ?Sized> Feed<Trace<S>> for RecordingFeed<'_, S> {
    fn reads_batches(&self) -> bool {
        true
    }

    fn read(&mut self, waker: &Waker, _: TimeLeft<'_>) -> Read {
        if let Some(Newest { events, window, .. }) = &mut self.newest
            && window.end < events.len()
        {
            *window = window.end..events.len().min(window.end + 2 * window.len());
            return Read::Events;
        } else if self.take_stretch() {
            return Read::Events;
        } else if std::mem::take(&mut self.is_busy) && self.has_cut {
            return Read::Resting(NAP_WHILE_BUSY);
        }
        // A waker costs the next emitter a system call, so it is left only if there is nothing to read.
        self.has_cut = true;
        for waiter in [None, Some(waker)] {
            self.recording.running.cut(&self.recording.home, waiter);
            if self.take_stretch() {
                return Read::Events;
            }
        }
        Read::Pending
    }

    fn has_backlog(&self) -> bool {
        let Newest { number, events, window, .. } = self.newest_stretch();
        !self.has_cut
            || window.end < events.len()
            || self.recording.running.history.borrow().next_from(number + 1).is_some()
    }

    fn newest(&self) -> (&Trace<S>, Range<usize>) {
        let Newest { events, window, .. } = self.newest_stretch();
        (events, window.clone())
    }

    fn keep_newest(&mut self) {
        self.newest.iter_mut().for_each(|newest| newest.is_used = true);
    }

    fn show(&mut self, extent: Extent, visit: &mut dyn FnMut(&Trace<S>)) {
        let Recording { running, waited, .. } = &*self.recording;
        let events = match extent {
            Extent::Used { end, has_evidence } if !(has_evidence && running.is_bounded()) => {
                let Newest { number, stretch, .. } = self.newest_stretch();
                let parts = self.used.iter().map(|(_, stretch)| stretch).chain([stretch]);
                let joined = Collected::join(&parts.collect::<Vec<_>>());
                let joined = if has_evidence {
                    running.without_children(running.trace_of(joined)).cast()
                } else {
                    without_evidence(&joined)
                };
                let first = self.used.first().map_or(*number, |(number, _)| *number);
                let start = if first == waited.stretch { waited.offset } else { 0 };
                joined.slice(start..joined.len() - stretch.log.order.len + end)
            }
            Extent::Used { end, .. } | Extent::All { end: Some(end) } => {
                let Newest { number, events, .. } = self.newest_stretch();
                self.all_but(events.len() - end + running.history.borrow().len_after(*number))
            }
            Extent::All { end: None } => self.all_but(0),
        };
        visit(&events);
    }

    fn finish(&mut self, end: usize) {
        self.recording.waited = Cursor { stretch: self.newest_stretch().number, offset: end };
    }

    fn note(&self) -> Option<String> {
        let Cursor { stretch, offset } = self.recording.waited;
        (stretch > 0 || offset > 0).then(|| {
            "A wait starts after the event that ended the one before, so these events are numbered from \
             there. To judge earlier ones, assert on `snapshot()`."
                .into()
        })
    }
}

/// See `waiting::sources`.
pub trait RecordingSource<S: ?Sized> {
    /// The recording as a feed.
    fn as_recording_channel_iterator_or_stream(&mut self) -> RecordingFeed<'_, S>;
}

impl<S: ?Sized> RecordingSource<S> for Recording<S> {
    fn as_recording_channel_iterator_or_stream(&mut self) -> RecordingFeed<'_, S> {
        RecordingFeed {
            recording: self,
            newest: None,
            used: Vec::new(),
            is_busy: false,
            has_cut: false,
        }
    }
}
