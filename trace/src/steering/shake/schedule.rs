//! The schedule of one run, after the algorithm PCT (Burckhardt and others, ASPLOS 2010).
//!
//! Each thread gets a random priority. At an event, the waiter with the highest priority goes on once the other
//! threads have settled. At a few random events, the *change points*, the emitter's priority drops below all.
//!
//! PCT draws the change points evenly from all steps. Here a *kind* of event is drawn first, and then one of
//! its occurrences, so that one commit among a thousand reads is not overlooked.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::thread::ThreadId;
use std::time::Duration;

use fastrand::Rng;
use foldhash::quality::FixedState;
use wakeline_core::{AnyEvent, Value};

use crate::map::Map;
use crate::steering::gate::{Rule, Ruling, Waiter};
use crate::steering::tuning::{DELAY_MICROS, LONGEST_SETTLING, PRIORITY_CHANGES};
use crate::steering::turnstile::{Verdict, Waiting};

/// For each kind of event, by its hash, how often it has occurred in a run.
pub type Kinds = BTreeMap<u64, u64>;

/// The events of a run in order, each with the number of its thread or task.
pub type Log = Vec<(usize, Arc<dyn AnyEvent>)>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Actor {
    Thread(ThreadId),
    Task(usize),
}

impl Actor {
    fn of(waiter: &Waiter) -> Self {
        waiter.task.map_or(Self::Thread(waiter.thread.id()), Self::Task)
    }
}

struct Standing {
    number: usize,
    priority: i64,
    /// The extra delay at its present event.
    delay: Duration,
}

pub struct Schedule {
    seed: u64,
    /// For each change point, a kind and an occurrence of it, its extra delay.
    changes: Map<(u64, u64), Duration>,
    lowest_priority: i64,
    actors: Map<Actor, Standing>,
    /// How many actors have begun with each event, by a hash of its values.
    beginnings: Map<u64, u64>,
    running: Option<Actor>,
    pub kinds: Kinds,
    pub log: Log,
}

impl Schedule {
    /// `known` holds the events of earlier runs.
    pub fn new(seed: u64, known: &Kinds) -> Self {
        let mut random = Rng::with_seed(seed);
        let change_point = |random: &mut Rng| {
            let (&kind, &count) = random.choice(known)?;
            let [least, most] = DELAY_MICROS;
            let micros =
                if random.bool() { least * (most / least).powf(random.f64()) } else { 0.0 };
            Some(((kind, random.u64(1..=count)), Duration::from_micros(micros as u64)))
        };
        let count = PRIORITY_CHANGES[random.usize(..PRIORITY_CHANGES.len())];
        let changes = (0..count).filter_map(|_| change_point(&mut random)).collect();
        let (lowest_priority, actors, beginnings, running, kinds, log) = Default::default();
        Self { seed, changes, lowest_priority, actors, beginnings, running, kinds, log }
    }

    pub fn actors(&self) -> usize {
        self.actors.len()
    }

    /// Whether a waiter with a higher priority could go on in place of `own`.
    fn is_outranked(&self, own: &Waiter, waiters: &[Waiting<Waiter>]) -> bool {
        let priority = |waiter| self.actors[&Actor::of(waiter)].priority;
        // A task cannot go on while its thread is blocked. That may be unknown, so no waiter gives way for long.
        let is_rival = |other: &Waiter| own.task.is_some() || other.thread.id() != own.thread.id();
        waiters.iter().any(|it| priority(&it.who) > priority(own) && is_rival(&it.who))
    }
}

impl Rule for Schedule {
    const NAME: &str = "shake";

    fn on_arrival(&mut self, arrival: &Waiter, waiters: &[Waiting<Waiter>]) -> bool {
        let (actor, number) = (Actor::of(arrival), self.actors.len());
        let standing = self.actors.entry(actor).or_insert_with(|| {
            // Threads arrive in any order, so a priority depends on the first event and not on that order.
            let beginning = hash_of(&*arrival.event, true);
            let earlier = self.beginnings.entry(beginning).or_default();
            *earlier += 1;
            let priority = FixedState::with_seed(self.seed).hash_one((beginning, *earlier)) >> 1;
            Standing { number, priority: priority as i64, delay: Duration::ZERO }
        });
        let kind = hash_of(&*arrival.event, false);
        let occurrence = self.kinds.entry(kind).or_default();
        *occurrence += 1;
        let change = self.changes.get(&(kind, *occurrence));
        standing.delay = change.copied().unwrap_or_default();
        if change.is_some() {
            self.lowest_priority -= 1;
            standing.priority = self.lowest_priority;
        }
        let goes_on =
            change.is_none() && self.running == Some(actor) && !self.is_outranked(arrival, waiters);
        if goes_on {
            self.on_pass(arrival);
        }
        goes_on
    }

    fn judge(&mut self, own: &Waiter, waiters: &[Waiting<Waiter>]) -> Ruling {
        if !self.is_outranked(own, waiters) {
            Ruling::Settled(Verdict::Pass, self.actors[&Actor::of(own)].delay)
        } else if waiters
            .iter()
            .any(|it| it.who.task.is_some() && it.who.since.elapsed() > 4 * LONGEST_SETTLING)
        {
            Ruling::Settled(Verdict::Pass, LONGEST_SETTLING)
        } else {
            Ruling::Now(Verdict::Wait)
        }
    }

    fn on_pass(&mut self, waiter: &Waiter) {
        let actor = *self.running.insert(Actor::of(waiter));
        self.log.push((self.actors[&actor].number, Arc::clone(&waiter.event)));
    }

    fn awaited(&self) -> String {
        "the threads with higher priorities".into()
    }
}

/// A hash of the event's type, variant and name or message. `with_values` adds its other plain fields.
fn hash_of(event: &dyn AnyEvent, with_values: bool) -> u64 {
    let hasher = FixedState::default();
    let mut hash = hasher.hash_one((event.event_name(), event.event_variant()));
    event.event_fields(&mut |field| {
        let counts = with_values && !field.ignored && !field.name.ends_with("_id");
        hash = match field.value {
            Value::Text(text) if counts || matches!(field.name, "name" | "message") => {
                hasher.hash_one((hash, text))
            }
            Value::Unsigned(number) if counts => hasher.hash_one((hash, number)),
            Value::Signed(number) if counts => hasher.hash_one((hash, number)),
            _ => hash,
        };
    });
    hash
}
