//! Rules for iterators and queues, after the examples of DejaVu and of JavaMOP (Chen and Roşu, "MOP: an efficient and
//! generic runtime verification framework", 2007).

use std::collections::{HashMap, HashSet, VecDeque};

use wakeline::prelude::*;

use crate::property::{Domain, FRESH as F, Property, all, interleave, note};
use Call::*;

#[derive(Debug, Clone, Copy)]
enum Call {
    Keys { map: u32, view: u32 },
    Iterate { view: u32, cursor: u32 },
    HasNext(u32),
    Next(u32),
    Update(u32),
    Push(u32),
    Pop(u32),
}

fn log(events: usize) -> Vec<Call> {
    let mut log = interleave(events, |map, id, rng| {
        let mut script = vec![Keys { map, view: id }, Push(0), Iterate { view: id, cursor: id }];
        (0..rng.u8(1..5)).for_each(|_| script.extend([HasNext(id), Next(id)]));
        script.extend([Update(map), Pop(0)]);
        script
    });
    let (mut pushed, mut popped) = (0.., 0..);
    for event in &mut log {
        match event {
            Push(item) => *item = pushed.next().unwrap_or(0),
            Pop(item) => *item = popped.next().unwrap_or(0),
            _ => {}
        }
    }
    log
}

pub(crate) fn properties() -> Vec<Property> {
    let domain = Domain { log, subject: |log| log };
    vec![
        domain.property("each `next` has its own `has_next`", &[HasNext(F), Next(F), Next(F)], |log| preceded_by!(log, Next(?i), [HasNext(?i), !Next(?i)]), |log| { let mut asked = HashSet::new(); all!(log, { HasNext(cursor) => note(asked.insert(cursor)), Next(cursor) => asked.remove(&cursor) }) }),
        domain.property("no iterator outlives an update of its map", &[Keys { map: F, view: F }, Iterate { view: F, cursor: F }, Update(F), Next(F)], |log| contains_none!(log, [Keys { ?map, ?view }, Iterate { ?view, ?cursor }, Update(?map), Next(?cursor)]), |log| { let (mut maps, mut cursors, mut stale) = (HashMap::new(), HashMap::new(), HashSet::<u32>::new()); all!(log, { Keys { map, view } => note(maps.insert(view, map)), Iterate { view, cursor } => note(maps.get(&view).map(|&map| cursors.entry(map).or_insert_with(Vec::new).push(cursor))), Update(map) => note(cursors.get_mut(&map).map(|own| stale.extend(own.drain(..)))), Next(cursor) => !stale.contains(&cursor) }) }),
        domain.property("a queue is first in, first out", &[Push(F), Push(F + 1), Pop(F + 1)], |log| in_same_order!(log, Push(?item), Pop(?item)), |log| { let mut queue = VecDeque::new(); all!(log, { Push(item) => note(queue.push_back(item)), Pop(item) => queue.pop_front() == Some(item) }) }),
    ]
}
