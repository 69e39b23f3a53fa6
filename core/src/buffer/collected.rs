//! What a recording has collected: all of it, or the part between two cuts.

use std::sync::Arc;

use super::aside::{ClosedLane, SetAside, Slot};
use super::lanes::{Lane, RecordingBuffer};
use super::log::EventLog;

/// The events of a recording, or of one stretch of it.
#[derive(Clone)]
pub struct Collected {
    /// The recorded events, in order.
    pub log: Arc<EventLog>,
    /// How many events a bounded recording dropped before the first one in `log`.
    pub discarded: u64,
    /// The events that it did not record, but that could make an assertion fail.
    pub set_aside: Vec<SetAside>,
}

impl Collected {
    pub(crate) fn of_lanes(lanes: Vec<Lane>, mut asides: Vec<ClosedLane>) -> Self {
        let (log, discarded) = RecordingBuffer::merge(lanes, &mut asides);
        let set_aside = asides.into_iter().map(ClosedLane::finish).collect();
        Self { log: Arc::new(log), discarded, set_aside }
    }

    /// The stretches of one recording as one, in the order given. No event is copied.
    pub fn join(parts: &[&Self]) -> Self {
        if let [only] = parts {
            return Self::clone(only);
        }
        let (mut set_aside, mut first) = (Vec::<SetAside>::new(), Slot { before: 0, rank: 0 });
        let mut latest = 0;
        for part in parts {
            // Each stretch repeats the overflowed types of the one before.
            set_aside[latest..].iter_mut().for_each(|earlier| earlier.overflow.clear());
            latest = set_aside.len();
            set_aside.extend(part.set_aside.iter().cloned());
            let mut ranks = 0;
            for slot in set_aside[latest..].iter_mut().flat_map(|aside| &mut aside.slots) {
                *slot = Slot { before: first.before + slot.before, rank: first.rank + slot.rank };
                ranks += 1;
            }
            first =
                Slot { before: first.before + part.log.order.len as u32, rank: first.rank + ranks };
        }
        let logs: Vec<_> = parts.iter().map(|it| &it.log).filter(|log| log.order.len > 0).collect();
        let log = match logs[..] {
            [only] => Arc::clone(only),
            _ => {
                let copies = logs.iter().map(|log| EventLog::clone(log)).collect();
                Arc::new(EventLog::interleave(copies, |take| {
                    logs.iter().enumerate().for_each(|(index, log)| take(index, log.order.len));
                }))
            }
        };
        Self { log, discarded: parts.iter().map(|part| part.discarded).sum(), set_aside }
    }
}
