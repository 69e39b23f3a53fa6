//! Words of memory that remember who has touched them. The threads run in step, so a race changes no
//! result here. It is found from the barriers that lie between two accesses.

use foldhash::HashMap;
use wakeline_kernel::ir::AtomicOp;

use super::Flaw;

#[derive(Clone, Copy, PartialEq)]
pub enum Touch {
    Read,
    Write,
    /// An atomic update that gives the same result in any order with others of its kind.
    Update(AtomicOp),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Thread {
    pub group: u64,
    pub subgroup: usize,
    pub number: usize,
}

/// When a thread last met its workgroup at a barrier, and its subgroup. Time counts barriers.
#[derive(Clone, Copy, Default)]
pub struct Meetings {
    pub group: u64,
    pub subgroup: u64,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub thread: Thread,
    pub touch: Touch,
    pub time: u64,
}

impl Access {
    fn precedes(&self, thread: Thread, meetings: Meetings) -> bool {
        let met = if self.thread.subgroup == thread.subgroup {
            meetings.subgroup
        } else {
            meetings.group
        };
        self.thread == thread || self.thread.group == thread.group && self.time < met
    }
}

#[derive(Clone, Default)]
pub struct Word {
    pub bits: u64,
    /// The last write, and each thread's last accesses since.
    accesses: Vec<Access>,
}

impl Word {
    pub fn new(bits: u64) -> Self {
        Self { bits, accesses: Vec::new() }
    }

    /// Notes an access, and returns whether it races with an earlier one. Any barrier orders it after
    /// a read, but only one that `publishes` this memory does so after a write.
    pub fn races(&mut self, access: Access, any: Meetings, publishes: Meetings) -> bool {
        let Access { thread, touch, .. } = access;
        let races = self.accesses.iter().any(|earlier| {
            let meetings = if earlier.touch == Touch::Read { any } else { publishes };
            (touch == Touch::Write || earlier.touch != touch) && !earlier.precedes(thread, meetings)
        });
        self.accesses
            .retain(|it| touch != Touch::Write && (it.thread, it.touch) != (thread, touch));
        self.accesses.push(access);
        races
    }
}

/// Device memory, as 32-bit words by their addresses.
#[derive(Clone, Default)]
pub struct Memory {
    pub words: HashMap<u64, Word>,
    pub has_fault: bool,
    pub has_race: bool,
}

impl Memory {
    /// Where shaders are told to report a fault.
    pub const FAULT_WORD: u64 = 8;

    pub fn word(&mut self, address: u64) -> Result<&mut Word, Flaw> {
        self.words.get_mut(&address).ok_or(Flaw::OutOfBounds)
    }

    /// Orders all accesses so far before all later ones.
    pub fn end_dispatch(&mut self) {
        self.words.values_mut().for_each(|word| word.accesses.clear());
    }
}
