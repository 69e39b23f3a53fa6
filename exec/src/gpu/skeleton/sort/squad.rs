//! A *squad*: up to 32 threads that rank their keys together, so that one word has a bit for each.
//!
//! With subgroup operations, a squad is a subgroup or a part of one. Without, it is 32 neighbouring
//! threads, which pass messages through shared memory. That needs the workgroup's barrier, so all
//! threads of the workgroup must make each call.

use wakeline_kernel::ir::{self, Array, Scope, Statement, Type, Value};

use super::spec::{DIGITS, Tiling};

pub(super) struct Squad {
    pub len: u32,
    /// The squad's position in the workgroup.
    pub id: Value,
    /// This thread's position in the squad.
    pub member: Value,
    /// This thread's position in the workgroup: `id * len + member`.
    pub thread: Value,
    link: Link,
}

/// How the members reach each other.
enum Link {
    /// A subgroup, this thread's lane there, and which 32 of its lanes hold the squad.
    Subgroup { lane: Value, word: Value },
    /// [`DIGITS`] words for each squad. Each call takes away what it has added to them.
    Messages(Array),
}

impl Squad {
    pub fn new(tiling: Tiling) -> Self {
        let len = Tiling::squad_len(tiling.lanes);
        let (thread, link) = match tiling.lanes {
            Some(lanes) => {
                let [subgroup, lane] = ir::subgroup_and_lane();
                let word = if lanes > len { lane / len } else { Value::u32(0) };
                (subgroup * lanes + lane, Link::Subgroup { lane, word })
            }
            None => (
                ir::local_id(0),
                Link::Messages(Array::shared(Type::U32, tiling.squads() * DIGITS)),
            ),
        };
        let squad = Self { len, id: thread / len, member: thread % len, thread, link };
        if let Link::Messages(messages) = squad.link {
            squad.clear(messages);
        }
        squad
    }

    /// The place of the squad's word for a digit, in an array with [`DIGITS`] words for each squad.
    pub fn slot(&self, digit: Value) -> Value {
        self.id * DIGITS + digit
    }

    /// Zeroes the squad's words of such an array.
    pub fn clear(&self, array: Array) {
        let first = self.slot(self.member);
        (0..DIGITS).step_by(self.len as usize).for_each(|at| array.set(first + at, 0));
        self.barrier();
    }

    /// Waits for the squad, and makes its writes to shared arrays visible to it.
    pub fn barrier(&self) {
        match self.link {
            Link::Subgroup { .. } => {
                ir::append(vec![Statement::Barrier { scope: Scope::Subgroup, orders_views: false }])
            }
            Link::Messages(_) => ir::barrier(),
        }
    }

    /// A bit for each member that has the same digit as this one.
    pub fn peers(&self, digit: Value) -> Value {
        match self.link {
            Link::Subgroup { word, .. } => {
                let alike_in = |bit: u32| {
                    let is_set = (digit & (1_u32 << bit)).differs(0);
                    let ballot = ir::ballot(is_set, word);
                    is_set.select(ballot, !ballot)
                };
                let all = Value::u32(u32::MAX >> (u32::BITS - self.len));
                (0..DIGITS.ilog2()).fold(all, |peers, bit| peers & alike_in(bit))
            }
            Link::Messages(messages) => {
                self.exchange(messages, digit, Value::u32(1) << self.member, digit)
            }
        }
    }

    /// The sum of the numbers of this member and all lower ones.
    pub fn running_sum(&self, number: Value) -> Value {
        (0..self.len.ilog2()).map(|step| 1 << step).fold(number, |sum, distance: u32| {
            let is_there = self.member.ge(distance);
            let distance = is_there.select(Value::u32(distance), 0);
            let theirs = match self.link {
                Link::Subgroup { lane, .. } => ir::shuffle(sum, lane - distance),
                Link::Messages(it) => self.exchange(it, self.member, sum, self.member - distance),
            };
            sum + is_there.select(theirs, 0)
        })
    }

    /// Adds `number` to the squad's word `to`, and gives the sum that the word `from` has got.
    fn exchange(&self, messages: Array, to: Value, number: Value, from: Value) -> Value {
        messages.fetch_add(self.slot(to), number);
        self.barrier();
        let sum = messages.get(self.slot(from));
        self.barrier();
        // The next call may be adding to this word already.
        messages.fetch_add(self.slot(to), Value::u32(0) - number);
        sum
    }
}
