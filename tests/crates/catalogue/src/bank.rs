//! Policies with deadlines, after the examples of MonPoly (Basin, Klaedtke, Müller and Zălinescu, "Monitoring metric
//! first-order temporal properties", 2015). The clock is virtual, and each event takes one second.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use wakeline::prelude::*;

use crate::property::{Domain, FRESH as F, Property, interleave, note};
use Bank::*;

/// What a bank logs.
#[derive(Event, Debug, Clone, Copy)]
#[expect(missing_docs)]
pub enum Bank {
    Approve(u32),
    Publish(u32),
    Transfer { id: u32, amount: u32 },
    Report(u32),
    BadPin(u32),
    Idle,
}

const DEADLINE: Duration = Duration::from_secs(600);

/// A log that satisfies every property.
pub fn log(events: usize) -> Vec<Bank> {
    interleave(events, |_, id, rng| match (rng.u8(..3), rng.u32(..4000)) {
        (0, _) => vec![Approve(id), Publish(id)],
        (1, amount @ ..=2000) => vec![Transfer { id, amount }],
        (1, amount) => vec![Transfer { id, amount }, Report(id)],
        _ => vec![BadPin(id); rng.usize(1..4)],
    })
}

fn timed(log: Vec<Bank>) -> Trace<Bank> {
    let seconds = Arc::new(AtomicU64::new(0));
    let clock = Arc::clone(&seconds);
    Recorder::new().clock(move || Duration::from_secs(clock.load(Relaxed))).record(|| {
        for (second, event) in (0..).zip(log) {
            seconds.store(second, Relaxed);
            emit(event);
        }
    })
}

/// Whether `holds` is true for each event and its time.
fn all(log: &Trace<Bank>, mut holds: impl FnMut(Bank, Instant) -> bool) -> bool {
    log.iter()
        .enumerate()
        .all(|(index, event)| holds(*event, log.time(index).expect("the trace is timed")))
}

fn late(first: Bank, second: Bank) -> Vec<Bank> {
    [&[first][..], &[Idle; 600], &[second]].concat()
}

pub(crate) fn properties() -> Vec<Property> {
    let domain = Domain { log, subject: timed };
    vec![
        domain.property("a report was approved shortly before", &late(Approve(F), Publish(F)), |log| preceded_by!(log, Publish(?r), [within(DEADLINE, [Approve(?r)])]), |log| { let mut approved = HashMap::new(); all(log, |event, now| match event { Approve(report) => note(approved.insert(report, now)), Publish(report) => approved.get(&report).is_some_and(|&then| now - then <= DEADLINE), _ => true }) }),
        domain.property("a large transfer is reported in time", &late(Transfer { id: F, amount: 2001 }, Report(F)), |log| for_every!(log, Transfer { ?id, amount: gt(2000) } => shared [within(DEADLINE, [Report(?id)])]), |log| { let mut due = HashMap::new(); all(log, |event, now| match event { Transfer { id, amount: 2001.. } => note(due.entry(id).or_insert(now)), Report(id) => due.remove(&id).is_none_or(|then| now - then <= DEADLINE), _ => true }) && due.is_empty() }),
        domain.property("at most three wrong PINs in ten minutes", &[BadPin(F); 4], |log| contains_none!(log, [BadPin(?card), within(DEADLINE, [repeat(3, [BadPin(?card)])])]), |log| { let mut tries = HashMap::<u32, VecDeque<Instant>>::new(); all(log, |event, now| { let BadPin(card) = event else { return true }; let own = tries.entry(card).or_default(); own.push_back(now); own.len() < 4 || own.pop_front().is_some_and(|first| now - first > DEADLINE) }) }),
    ]
}
