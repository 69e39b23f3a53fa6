//! Locking discipline, after the examples of DejaVu. An event names its thread and then its lock.

use std::collections::{HashMap, HashSet};

use wakeline::prelude::*;

use crate::property::{Domain, FRESH as F, Property, WORKERS, all, interleave, note};
use Lock::*;

/// What threads do with locks.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs)]
pub enum Lock {
    Acquire(u32, u32),
    Release(u32, u32),
    Sleep(u32),
}

/// A log that satisfies every property.
pub fn log(events: usize) -> Vec<Lock> {
    let mut log = interleave(events, |thread, _, rng| {
        let mut locks = Vec::from_iter((0..rng.u8(1..4)).map(|_| thread + WORKERS * rng.u32(..30)));
        locks.sort_unstable();
        locks.dedup();
        let mut script = Vec::from_iter(locks.iter().map(|&lock| Acquire(thread, lock)));
        script.extend(locks.iter().rev().map(|&lock| Release(thread, lock)));
        script.extend(rng.bool().then_some(Sleep(thread)));
        script
    });
    // Each set of locks passes to another thread whenever all of them are free.
    let (mut depths, mut turns) = ([0; WORKERS as usize], [0; WORKERS as usize]);
    for event in &mut log {
        let (change, thread) = match event {
            Acquire(thread, _) => (1, thread),
            Release(thread, _) => (-1, thread),
            Sleep(thread) => (0, thread),
        };
        let worker = *thread as usize;
        *thread += WORKERS * (turns[worker] % 3);
        depths[worker] += change;
        turns[worker] += u32::from(depths[worker] == 0);
    }
    log
}

pub(crate) fn properties() -> Vec<Property> {
    let domain = Domain { log, subject: |log| log };
    vec![
        domain.property("a lock has one holder", &[Acquire(0, F), Acquire(1, F)], |log| contains_none!(log, [Acquire(_, ?l), !Release(_, ?l), Acquire(_, ?l)]), |log| { let mut held = HashSet::new(); all!(log, { Acquire(_, lock) => held.insert(lock), Release(_, lock) => note(held.remove(&lock)) }) }),
        domain.property("only its holder releases a lock", &[Acquire(0, F), Release(1, F)], |log| preceded_by!(log, Release(?t, ?l), [Acquire(?t, ?l), !Release(?t, ?l)]), |log| { let mut held = HashSet::new(); all!(log, { Acquire(thread, lock) => note(held.insert((thread, lock))), Release(thread, lock) => held.remove(&(thread, lock)) }) }),
        domain.property("no thread sleeps with a lock", &[Acquire(0, F), Sleep(0)], |log| contains_none!(log, [Acquire(?t, ?l), !Release(?t, ?l), Sleep(?t)]), |log| { let mut held = HashMap::new(); all!(log, { Acquire(thread, lock) => { let own: &mut Vec<u32> = held.entry(thread).or_default(); note(own.push(lock)) }, Release(thread, lock) => note(held.get_mut(&thread).map(|own| own.retain(|&it| it != lock))), Sleep(thread) => held.get(&thread).is_none_or(Vec::is_empty) }) }),
        domain.property("locks are taken in rising order", &[Acquire(0, F), Acquire(0, 0)], |log| contains_none!(log, [Acquire(?t, ?a), !Release(?t, ?a), Acquire(?t, ?b) if b < a]), |log| { let mut held = HashMap::new(); all!(log, { Acquire(thread, lock) => { let own: &mut Vec<u32> = held.entry(thread).or_default(); own.iter().all(|&earlier| earlier <= lock) && note(own.push(lock)) }, Release(thread, lock) => note(held.get_mut(&thread).map(|own| own.retain(|&it| it != lock))) }) }),
        domain.property("no two locks are nested both ways", &[Acquire(F, F), Acquire(F, F + 1), Release(F, F + 1), Release(F, F), Acquire(F + 1, F + 1), Acquire(F + 1, F)], |log| contains_none!(log, [
            Acquire(?t, ?a), !Release(?t, ?a), Acquire(?t, ?b) if a != b,
            Acquire(?u, ?b), !Release(?u, ?b), Acquire(?u, ?a),
        ]), |log| never_nested_both_ways(log)),
    ]
}

fn never_nested_both_ways(log: &[Lock]) -> bool {
    // For each thread its locks, and for each pair of locks the time at which they were first nested.
    let (mut held, mut nested, mut now) =
        (HashMap::<u32, Vec<(u32, u32)>>::new(), HashMap::new(), 0);
    all!(log, {
        Acquire(thread, lock) => {
            let own = held.entry(thread).or_default();
            now += 1;
            own.iter().filter(|(outer, _)| *outer != lock).all(|&(outer, since)| {
                nested.entry((outer, lock)).or_insert(now);
                nested.get(&(lock, outer)).is_none_or(|&first| first >= since)
            }) && note(own.push((lock, now)))
        },
        Release(thread, lock) => note(held.get_mut(&thread).map(|own| own.retain(|it| it.0 != lock))),
    })
}
