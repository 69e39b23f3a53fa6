//! Requests, acknowledgements and counters, as in HTTP/2 and TCP.

use std::collections::{BTreeMap, HashMap, HashSet};

use wakeline::prelude::*;

use crate::property::{Domain, FRESH as F, Property, all, interleave, note};
use Message::*;

/// What a server logs.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs)]
pub enum Message {
    Request(u32),
    Job,
    Response(u32),
    Sent(u32),
    Ack(u32),
    Tick(u32),
}

/// A log that satisfies every property.
pub fn log(events: usize) -> Vec<Message> {
    let mut log =
        interleave(events, |_, _, _| vec![Request(0), Sent(0), Job, Ack(0), Tick(0), Response(0)]);
    // Each kind is numbered in the order of the log, but an `Ack` may cover more than its own packet.
    let mut counts = [0; 5];
    for event in &mut log {
        let (kind, number) = match event {
            Request(number) => (0, number),
            Response(number) => (1, number),
            Sent(number) => (2, number),
            Ack(number) => (3, number),
            Tick(number) => (4, number),
            Job => continue,
        };
        counts[kind] += 1;
        *number = if kind == 3 && counts[3] % 2 == 0 { counts[2] } else { counts[kind] };
    }
    log
}

pub(crate) fn properties() -> Vec<Property> {
    let domain = Domain { log, subject: |log| log };
    vec![
        domain.property("a request has its own response", &[Request(F), Request(F), Response(F)], |log| for_every!(log, Request(?id) => [Response(?id)]), |log| { let mut due = HashMap::new(); all!(log, { Request(id) => note(*due.entry(id).or_insert(0) += 1), Response(id) => note(due.remove(&id).filter(|&count| count > 1).map(|count| due.insert(id, count - 1))) }) && due.is_empty() }),
        domain.property("a request has a job and then a response", &[Request(F), Response(F), Job], |log| for_every!(log, Request => [Job, Response]), |log| { let (mut waiting, mut working) = (0, 0); all!(log, { Request(_) => note(waiting += 1), Job if waiting > 0 => note((waiting, working) = (waiting - 1, working + 1)), Response(_) if working > 0 => note(working -= 1) }) && waiting + working == 0 }),
        domain.property("no response overtakes another", &[Request(F), Request(F + 1), Response(F + 1), Response(F)], |log| contains_none!(log, [Request(?a), Request(?b), Response(?b), Response(?a)]), |log| never_overtakes(log)),
        domain.property("a packet is covered by an acknowledgement", &[Sent(F), Ack(F - 1)], |log| for_every!(log, Sent(?s) => shared [Ack(?t) if t >= s]), |log| { let mut due = None; all!(log, { Sent(number) => note(due = due.max(Some(number))), Ack(number) => note(due.take_if(|due| *due <= number)) }) && due.is_none() }),
        domain.property("a packet has its own acknowledgement", &[Sent(F), Sent(F), Ack(F)], |log| for_every!(log, Sent(?s) => [Ack(?t) if t >= s]), |log| { let mut due = BTreeMap::new(); all!(log, { Sent(number) => note(*due.entry(number).or_insert(0) += 1), Ack(number) => { let Some((&best, count)) = due.range_mut(..=number).next_back() else { return true }; *count -= 1; *count > 0 || note(due.remove(&best)) } }) && due.is_empty() }),
        domain.property("a counter never falls", &[Tick(F), Tick(F - 1)], |log| contains_none!(log, [Tick(?a), Tick(?b) if b < a]), |log| { let mut last = 0; all!(log, { Tick(number) => std::mem::replace(&mut last, number) <= number }) }),
        domain.property("an id is used once", &[Request(1)], |log| contains_none!(log, [Request(?id), Request(?id)]), |log| { let mut used = HashSet::new(); all!(log, { Request(id) => used.insert(id) }) }),
    ]
}

fn never_overtakes(log: &[Message]) -> bool {
    // For each id, the numbers of its first and its latest request.
    let (mut requests, mut count, mut latest_answered) = (HashMap::new(), 0, 0);
    all!(log, {
        Request(id) => {
            count += 1;
            note(requests.entry(id).or_insert((count, 0)).1 = count)
        },
        Response(id) => requests.get(&id).is_none_or(|&(first, latest)| {
            first >= latest_answered && note(latest_answered = latest_answered.max(latest))
        }),
    })
}
