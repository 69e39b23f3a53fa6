//! The rule of a forced order, and of a replay in `shake`.

use std::time::Duration;

use wakeline_core::AnyEvent;

use super::gate::{Arrival, Rule, Ruling, Waiter};
use super::turnstile::{Verdict, Waiting};
use crate::pattern::{Place, Turn, Turns};

/// The steps of an order, and how far it has come.
pub trait Steps: Send + 'static {
    type Turn: Send;

    fn place(&self, event: &dyn AnyEvent) -> Place<Self::Turn>;

    fn take(&mut self, turn: Self::Turn);

    /// Names the steps that are due. `None` at the end.
    fn describe_due(&self) -> Option<String>;
}

impl Steps for Turns {
    type Turn = Turn;

    fn place(&self, event: &dyn AnyEvent) -> Place<Turn> {
        Turns::place(self, event)
    }

    fn take(&mut self, turn: Turn) {
        Turns::take(self, turn);
    }

    fn describe_due(&self) -> Option<String> {
        Turns::describe_due(self)
    }
}

/// The rule of an order. Its steps move on only when a turn ends, so until the event of one step has been
/// delivered, that of the next keeps waiting.
pub struct InOrder<S: Steps> {
    pub steps: S,
    /// The turn that the waiter which was judged last would take.
    offered: Option<S::Turn>,
    taken: Option<S::Turn>,
}

impl<S: Steps> InOrder<S> {
    pub fn new(steps: S) -> Self {
        Self { steps, offered: None, taken: None }
    }
}

impl<S: Steps> Rule for InOrder<S> {
    const NAME: &str = "order";

    fn on_arrival(&mut self, arrival: &Waiter, _: &[Waiting<Waiter>]) -> Arrival {
        if let Place::Outside = self.steps.place(&*arrival.event) {
            Arrival::GoesOn
        } else {
            Arrival::Queues
        }
    }

    fn judge(&mut self, own: &Waiter, waiters: &[Waiting<Waiter>]) -> Ruling {
        let is_due =
            |other: &Waiting<Waiter>| matches!(self.steps.place(&*other.who.event), Place::Next(_));
        let has_rival = || waiters.iter().any(is_due);
        self.offered = None;
        match self.steps.place(&*own.event) {
            Place::Next(_) if self.taken.is_some() => Ruling::Now(Verdict::Wait),
            Place::Next(turn) => {
                self.offered = Some(turn);
                Ruling::Settled(Verdict::TakeTurn, Duration::ZERO)
            }
            // It takes a turn that is no step, so that no gap can begin while it is being delivered.
            Place::BeforeItsGap if !has_rival() => Ruling::Now(Verdict::TakeTurn),
            Place::Later | Place::Forbidden | Place::BeforeItsGap => Ruling::Now(Verdict::Wait),
            Place::Outside => Ruling::Now(Verdict::Pass),
        }
    }

    fn on_pass(&mut self, _: &Waiter) {
        self.taken = self.offered.take().or(self.taken.take());
    }

    fn end_turn(&mut self, is_delivered: bool) -> bool {
        self.taken.take().filter(|_| is_delivered).map(|turn| self.steps.take(turn)).is_some()
    }

    fn awaited(&self) -> String {
        self.steps.describe_due().unwrap_or_default()
    }
}
