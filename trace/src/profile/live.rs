//! Feeds events to an interval tracker while the program runs, without making it wait for a device.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use wakeline_core::internal::{DeviceSpan, HAS_CLOCK, lock};
use wakeline_core::{
    AnyEvent, Error, ErrorKind, Filter, Listener, Listening, Origin, Subscription,
};

use super::intervals::{Accumulator, IntervalTracker, TimedEvent};
use crate::filters::is_section_event;
use crate::nesting::Edge;
use crate::tuning::EVENTS_PER_DEVICE_POLL;

pub(super) struct LiveTracker<A> {
    /// If there are any, events matter only inside an interval whose Begin one of them accepts.
    pub triggers: Vec<Filter>,
    /// Whether events that no trigger accepts matter now. It is written under the lock of `state`,
    /// and lets other events return without taking that lock.
    wants_all_events: AtomicBool,
    state: Mutex<LiveState<A>>,
}

struct LiveState<A> {
    tracker: IntervalTracker<A>,
    /// The events from the first one whose device time is not known yet. Later events queue behind
    /// that one, to keep their order.
    waiting: VecDeque<(TimedEvent, Option<DeviceSpan>)>,
    failure: Option<Error>,
}

impl<A: Accumulator> LiveTracker<A> {
    pub fn start(accumulator: A, triggers: Vec<Filter>) -> Listening<Self> {
        let wants_all_events = AtomicBool::new(triggers.is_empty());
        let live =
            Self { triggers, wants_all_events, state: Mutex::new(LiveState::new(accumulator)) };
        // A timer needs the events that come in pairs, and `in_section` needs those of sections.
        let is_needed =
            |event_type| Edge::partner(event_type).is_some() || is_section_event(event_type);
        Subscription::new(live).timing(is_needed).start()
    }

    pub fn reset(&self, accumulator: A) {
        *lock(&self.state) = LiveState::new(accumulator);
    }

    /// Waits for the devices to finish the work that was launched so far. Then calls `read` with
    /// the tracker, and with the first error that a device gave.
    pub fn read<R>(&self, read: impl FnOnce(&IntervalTracker<A>, Option<&Error>) -> R) -> R {
        // Wait without the lock, so that other threads can go on emitting. An error is ignored
        // here, since `drain` meets it again.
        let spans: Vec<_> = lock(&self.state).waiting.iter().flat_map(|it| it.1.clone()).collect();
        for span in &spans {
            let _ = span.stop.resolve();
        }
        let mut state = lock(&self.state);
        let mut due = spans.len();
        state.drain(|_| due.checked_sub(1).map(|rest| due = rest).is_some());
        read(&state.tracker, state.failure.as_ref())
    }
}

impl<A: Accumulator> Listener for LiveTracker<A> {
    type Events = dyn AnyEvent;

    fn on_event(&self, event: &dyn AnyEvent, origin: &Origin) {
        let accepts =
            |&index: &usize| self.triggers[index].rule().decide(event, Some(origin)).is_kept();
        let triggers: Vec<_> = (0..self.triggers.len()).filter(accepts).collect();
        if triggers.is_empty() && !self.wants_all_events.load(Relaxed) {
            return;
        }
        let Some(edge) = Edge::of(event) else { return };
        let (handle, forks) = (origin.handle(), origin.forks().collect());
        let Some(time) = origin.try_time() else { return };
        let timed = TimedEvent { edge, handle, forks, time, device: None, triggers };
        let mut state = lock(&self.state);
        state.take(timed, origin.device_span());
        let busy = !state.tracker.is_idle() || !state.waiting.is_empty();
        self.wants_all_events.store(busy || self.triggers.is_empty(), Relaxed);
    }
}

impl<A: Accumulator> LiveState<A> {
    fn new(accumulator: A) -> Self {
        let no_clock = || Error::new(ErrorKind::NotMeasured, "this target has no clock");
        let failure = (!HAS_CLOCK).then(no_clock);
        Self { tracker: IntervalTracker::new(accumulator), waiting: VecDeque::new(), failure }
    }

    fn take(&mut self, timed: TimedEvent, span: Option<&DeviceSpan>) {
        if span.is_none() && self.waiting.is_empty() {
            return self.tracker.advance(timed);
        }
        self.waiting.push_back((timed, span.cloned()));
        if self.waiting.len().is_multiple_of(EVENTS_PER_DEVICE_POLL) {
            self.drain(|span| span.stop.is_ready());
        }
    }

    /// Passes waiting events to the tracker, up to the first whose device time `is_due` refuses.
    fn drain(&mut self, mut is_due: impl FnMut(&DeviceSpan) -> bool) {
        while let Some((mut timed, span)) =
            self.waiting.pop_front_if(|(_, span)| span.as_ref().is_none_or(&mut is_due))
        {
            match span.map(|span| span.resolve()).transpose() {
                Ok(device) => timed.device = device,
                Err(error) => _ = self.failure.get_or_insert(error.context("no device time")),
            }
            self.tracker.advance(timed);
        }
    }
}
