//! The schedule of one run, after the algorithm PCT (Burckhardt and others, ASPLOS 2010).
//!
//! Each thread gets a random priority. At an event, the waiter with the highest priority goes on once the other
//! threads have settled. At a few random events, the *change points*, the emitter's priority drops below all.
//! So does that of a thread which keeps emitting while another starves, since it may be polling for that one.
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

use crate::map::{Map, Set};
use crate::steering::gate::{Arrival, Rule, Ruling, Waiter};
use crate::steering::tuning::{
    DELAYS, EVENTS_BEFORE_STARVING, LONGEST_SETTLING, MOST_SHAKEN_EVENTS, PATIENCE,
    PRIORITY_CHANGES,
};
use crate::steering::turnstile::{Verdict, Waiting};

/// For each kind of event, by its hash, how often it has occurred in a run.
pub type Kinds = BTreeMap<u64, u64>;

/// The events of a run in order, each with the number of its thread or task.
pub type Log = Vec<(usize, Arc<dyn AnyEvent>)>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Actor {
    Thread(ThreadId),
    Task(usize, usize),
}

impl Actor {
    fn of(waiter: &Waiter) -> Self {
        waiter.task.map_or(Self::Thread(waiter.thread.id()), |task| Self::Task(task, waiter.branch))
    }
}

struct Standing {
    number: usize,
    priority: i64,
    /// The extra delay at its present event.
    delay: Duration,
    /// How many events had passed when it came to that one.
    arrived_after: usize,
}

pub struct Schedule {
    seed: u64,
    /// For each change point, a kind and an occurrence of it, its extra delay.
    changes: Map<(u64, u64), Duration>,
    lowest_priority: i64,
    actors: Map<Actor, Standing>,
    /// How many actors have begun with each event, by a hash of its values.
    beginnings: Map<u64, u64>,
    threads: Set<ThreadId>,
    running: Option<Actor>,
    /// How many events have passed.
    passed: usize,
    /// How long a waiter may be passed over.
    patience: Duration,
    pub kinds: Kinds,
    pub log: Log,
}

impl Schedule {
    /// `known` holds the events of earlier runs.
    pub fn new(seed: u64, known: &Kinds) -> Self {
        let mut random = Rng::with_seed(seed);
        let change_point = |random: &mut Rng| {
            let (&kind, &count) = random.choice(known)?;
            let delay = if random.bool() { between(DELAYS, random) } else { Duration::ZERO };
            Some(((kind, random.u64(1..=count)), delay))
        };
        let count = PRIORITY_CHANGES[random.usize(..PRIORITY_CHANGES.len())];
        let changes = (0..count).filter_map(|_| change_point(&mut random)).collect();
        let (lowest_priority, actors, beginnings, threads, running, passed, kinds, log) =
            Default::default();
        let patience = between(PATIENCE, &mut random);
        Self {
            seed,
            changes,
            lowest_priority,
            actors,
            beginnings,
            threads,
            running,
            passed,
            patience,
            kinds,
            log,
        }
    }

    /// Whether there was any choice of order. A thread that emits both in and outside a task is still one.
    pub fn has_had_choices(&self) -> bool {
        self.threads.len() > 1
            || self.actors.keys().filter(|actor| matches!(actor, Actor::Task(..))).count() > 1
    }

    /// Whether the threads with higher priorities may be polling for what this waiter is to do.
    fn is_starving(&self, waiter: &Waiter) -> bool {
        self.passed - self.actors[&Actor::of(waiter)].arrived_after >= EVENTS_BEFORE_STARVING
            && waiter.since.elapsed() > self.patience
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

    fn on_arrival(&mut self, arrival: &Waiter, waiters: &[Waiting<Waiter>]) -> Arrival {
        let is_starving = waiters.iter().any(|it| self.is_starving(&it.who));
        let (actor, number) = (Actor::of(arrival), self.actors.len());
        let standing = self.actors.entry(actor).or_insert_with(|| {
            // Threads arrive in any order, so a priority depends on the first event and not on that order.
            let beginning = hash_of(&*arrival.event, true);
            let earlier = self.beginnings.entry(beginning).or_default();
            *earlier += 1;
            let priority = FixedState::with_seed(self.seed).hash_one((beginning, *earlier)) >> 1;
            Standing { number, priority: priority as i64, delay: Duration::ZERO, arrived_after: 0 }
        });
        self.threads.insert(arrival.thread.id());
        let kind = hash_of(&*arrival.event, false);
        let occurrence = self.kinds.entry(kind).or_default();
        *occurrence += 1;
        let change = self.changes.get(&(kind, *occurrence));
        (standing.delay, standing.arrived_after) =
            (change.copied().unwrap_or_default(), self.passed);
        if change.is_some() || is_starving {
            self.lowest_priority -= 1;
            standing.priority = self.lowest_priority;
            Arrival::GivesWay
        } else if self.running == Some(actor) && !self.is_outranked(arrival, waiters) {
            self.on_pass(arrival);
            Arrival::GoesOn
        } else {
            Arrival::Queues
        }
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
        self.passed += 1;
        if self.log.len() < MOST_SHAKEN_EVENTS {
            self.log.push((self.actors[&actor].number, Arc::clone(&waiter.event)));
        }
    }

    fn awaited(&self) -> String {
        "the threads with higher priorities".into()
    }
}

/// A random time in this range. Each factor of ten is as likely as any other.
fn between([least, most]: [Duration; 2], random: &mut Rng) -> Duration {
    least.mul_f64(most.div_duration_f64(least).powf(random.f64()))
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
