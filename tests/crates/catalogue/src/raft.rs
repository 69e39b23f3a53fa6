//! The five safety properties of Raft (Ongaro and Ousterhout, "In search of an understandable consensus algorithm",
//! 2014, figure 3), and the rules for votes on which they rest.

use std::collections::{BTreeMap, HashMap, HashSet};

use wakeline::prelude::*;

use crate::property::{Domain, FRESH as F, Property, all, note};
use Raft::*;

#[derive(Debug, Clone, Copy)]
enum Raft {
    Vote { voter: u32, term: u32, candidate: u32 },
    Elected { node: u32, term: u32, last_index: u32 },
    Append { index: u32, term: u32, command: u64 },
    Commit { index: u32, term: u32 },
    Apply { index: u32, command: u64 },
    Truncate(u32),
    StepDown(u32),
}

/// Three nodes, with a new leader every few entries.
fn log(events: usize) -> Vec<Raft> {
    let (mut log, mut rng, mut index, mut term) = (Vec::new(), fastrand::Rng::with_seed(1), 0, 0);
    while log.len() < events {
        let node = rng.u32(..3);
        term += 1;
        log.extend((0..rng.u32(2..4)).map(|other| Vote {
            voter: (node + other) % 3,
            term,
            candidate: node,
        }));
        log.extend([Elected { node, term, last_index: index }, Truncate((node + 1) % 3)]);
        for _ in 0..rng.u8(1..6) {
            let command = rng.u64(..);
            index += 1;
            log.extend([Append { index, term, command }; 3]);
            log.push(Commit { index, term });
            log.extend([Apply { index, command }; 3]);
        }
        log.push(StepDown(node));
    }
    log
}

pub(crate) fn properties() -> Vec<Property> {
    let domain = Domain { log, subject: |log| log };
    vec![
        domain.property("election safety", &[Elected { node: 0, term: F, last_index: F }, Elected { node: 1, term: F, last_index: F }], |log| contains_none!(log, [Elected { ?term, node: ?a }, Elected { ?term, node: ?b } if a != b]), |log| { let mut first = HashMap::new(); all!(log, { Elected { term, node, .. } => *first.entry(term).or_insert(node) == node }) }),
        domain.property("leader append-only", &[Elected { node: 0, term: F, last_index: F }, Truncate(0)], |log| contains_none!(log, [Elected { ?node }, !StepDown(?node), Truncate(?node)]), |log| { let mut leaders = HashSet::new(); all!(log, { Elected { node, .. } => note(leaders.insert(node)), StepDown(node) => note(leaders.remove(&node)), Truncate(node) => !leaders.contains(&node) }) }),
        domain.property("log matching", &[Append { index: F, term: F, command: 0 }, Append { index: F, term: F, command: 1 }], |log| contains_none!(log, [Append { ?index, ?term, command: ?a }, Append { ?index, ?term, command: ?b } if a != b]), |log| { let mut first = HashMap::new(); all!(log, { Append { index, term, command } => *first.entry((index, term)).or_insert(command) == command }) }),
        domain.property("leader completeness", &[Commit { index: F, term: F }, Elected { node: 0, term: F + 1, last_index: F - 1 }], |log| contains_none!(log, [Commit { ?index, ?term }, Elected { term: ?later, ?last_index } if later > term && last_index < index]), |log| {
            // For each term, the highest index that was committed in it or earlier.
            let mut highest = BTreeMap::new();
            all!(log, {
                Commit { index, term } => {
                    let index = highest.range(..=term).next_back().map_or(index, |(_, &known)| index.max(known));
                    highest.insert(term, index);
                    note(highest.range_mut(term..).for_each(|(_, known)| *known = index.max(*known)))
                },
                Elected { term, last_index, .. } => highest.range(..term).next_back().is_none_or(|(_, &index)| last_index >= index),
            })
        }),
        domain.property("state machine safety", &[Apply { index: F, command: 0 }, Apply { index: F, command: 1 }], |log| contains_none!(log, [Apply { ?index, command: ?a }, Apply { ?index, command: ?b } if a != b]), |log| { let mut first = HashMap::new(); all!(log, { Apply { index, command } => *first.entry(index).or_insert(command) == command }) }),
        domain.property("one vote a term", &[Vote { voter: 0, term: F, candidate: 0 }, Vote { voter: 0, term: F, candidate: 1 }], |log| contains_none!(log, [Vote { ?voter, ?term, candidate: ?a }, Vote { ?voter, ?term, candidate: ?b } if a != b]), |log| { let mut first = HashMap::new(); all!(log, { Vote { voter, term, candidate } => *first.entry((voter, term)).or_insert(candidate) == candidate }) }),
        domain.property("a leader has a majority", &[Vote { voter: 0, term: F, candidate: 0 }, Vote { voter: 0, term: F, candidate: 0 }, Elected { node: 0, term: F, last_index: F }], |log| preceded_by!(log, Elected { ?node, ?term }, [
            Vote { ?term, candidate: ?node, voter: ?a },
            Vote { ?term, candidate: ?node, voter: ?b } if a != b,
        ]), |log| { let mut voters = HashMap::new(); all!(log, { Vote { voter, term, candidate } => note(*voters.entry((term, candidate)).or_insert(0_u8) |= 1 << voter), Elected { node, term, .. } => voters.get(&(term, node)).is_some_and(|it| it.count_ones() >= 2) }) }),
    ]
}
