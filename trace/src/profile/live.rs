//! Feeds a timeline while the program runs, without ever making it wait for a device.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use wakeline_core::internal::{DeviceSpan, HAS_CLOCK, lock};
use wakeline_core::{
    AnyEvent, Error, ErrorKind, Filter, Listener, Listening, Origin, Subscription,
};

use super::timeline::{Ledger, Moment, Timeline};
use crate::filters::is_section_event;
use crate::nesting::brackets::Edge;
use crate::tuning::EVENTS_PER_DEVICE_POLL;

pub(super) struct Live<L: Ledger> {
    /// If there are any, spans matter only from a Begin that one of them accepts.
    pub triggers: Vec<Filter>,
    /// Whether events that no trigger accepts matter now. Written under the lock.
    attentive: AtomicBool,
    state: Mutex<State<L>>,
}

struct State<L: Ledger> {
    timeline: Timeline<L>,
    /// The events from the first one whose device time is not known yet.
    waiting: VecDeque<(Moment, Option<DeviceSpan>)>,
    failure: Option<Error>,
}

impl<L: Ledger> Live<L> {
    pub fn start(ledger: L, triggers: Vec<Filter>) -> Listening<Self> {
        let attentive = AtomicBool::new(triggers.is_empty());
        let live = Self { triggers, attentive, state: Mutex::new(State::new(ledger)) };
        // A timer needs the events that come in pairs, and `in_section` needs those of sections.
        let is_needed =
            |event_type| Edge::partner(event_type).is_some() || is_section_event(event_type);
        Subscription::new(live).timing(is_needed).start()
    }

    pub fn reset(&self, ledger: L) {
        *lock(&self.state) = State::new(ledger);
    }

    /// Waits for the devices to run what has been heard of, then reads the timeline and the first
    /// error of a device.
    pub fn read<R>(&self, read: impl FnOnce(&Timeline<L>, Option<&Error>) -> R) -> R {
        // Other threads go on emitting while this one waits. An error shows again in `drain`.
        let spans: Vec<_> = lock(&self.state).waiting.iter().flat_map(|it| it.1.clone()).collect();
        for span in &spans {
            let _ = span.stop.resolve();
        }
        let mut state = lock(&self.state);
        let mut due = spans.len();
        state.drain(|_| due.checked_sub(1).map(|rest| due = rest).is_some());
        read(&state.timeline, state.failure.as_ref())
    }
}

impl<L: Ledger> Listener for Live<L> {
    type Events = dyn AnyEvent;

    fn on_event(&self, event: &dyn AnyEvent, origin: &Origin) {
        let accepts =
            |&index: &usize| self.triggers[index].rule().fit(event, Some(origin)).is_kept();
        let triggers: Vec<_> = (0..self.triggers.len()).filter(accepts).collect();
        if triggers.is_empty() && !self.attentive.load(Relaxed) {
            return;
        }
        let Some(edge) = Edge::of(event) else { return };
        let (handle, forks) = (origin.handle(), origin.forks().collect());
        let Some(time) = origin.try_time() else { return };
        let moment = Moment { edge, handle, forks, time, device: None, triggers };
        let mut state = lock(&self.state);
        state.take(moment, origin.device_span());
        let busy = !state.timeline.is_idle() || !state.waiting.is_empty();
        self.attentive.store(busy || self.triggers.is_empty(), Relaxed);
    }
}

impl<L: Ledger> State<L> {
    fn new(ledger: L) -> Self {
        let no_clock = || Error::new(ErrorKind::NotMeasured, "this target has no clock");
        let failure = (!HAS_CLOCK).then(no_clock);
        Self { timeline: Timeline::new(ledger), waiting: VecDeque::new(), failure }
    }

    fn take(&mut self, moment: Moment, span: Option<&DeviceSpan>) {
        if span.is_none() && self.waiting.is_empty() {
            return self.timeline.advance(moment);
        }
        self.waiting.push_back((moment, span.cloned()));
        if self.waiting.len().is_multiple_of(EVENTS_PER_DEVICE_POLL) {
            self.drain(|span| span.stop.is_ready());
        }
    }

    fn drain(&mut self, mut is_due: impl FnMut(&DeviceSpan) -> bool) {
        while let Some((mut moment, span)) =
            self.waiting.pop_front_if(|(_, span)| span.as_ref().is_none_or(&mut is_due))
        {
            match span.map(|span| span.resolve()).transpose() {
                Ok(device) => moment.device = device,
                Err(error) => _ = self.failure.get_or_insert(error.context("no device time")),
            }
            self.timeline.advance(moment);
        }
    }
}
