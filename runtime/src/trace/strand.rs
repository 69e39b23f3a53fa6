//! For whom a thread was working when it emitted an event.

use std::sync::Arc;

use super::Map;

/// A point in the life of a thread, or of a task that has a scope.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub thread: u32,
    /// Rises with each event that a filter could see.
    pub tick: u64,
    /// Rises each time that its scope is taken.
    pub epoch: u64,
    #[cfg_attr(not(feature = "tracing"), allow(dead_code))]
    pub is_task: bool,
}

/// One run of a kernel or a graph that calls the user's closures.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Body {
    pub launcher: u32,
    pub number: u64,
}

/// What the events of one thread share, from one change of its scope or epoch to the next.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Strand {
    pub thread: u32,
    pub epoch: u64,
    /// Where its scope was taken, and the scope of that thread, and so on: oldest first.
    pub forks: Arc<[Place]>,
    /// The outermost one that it is a part of.
    pub body: Option<Body>,
}

/// Numbers strands from 0.
#[derive(Default)]
pub(super) struct Strands {
    numbers: Map<Strand, u32>,
    last: Option<(Strand, u32)>,
}

impl Strands {
    pub fn number(&mut self, strand: &Strand) -> u32 {
        if let Some((last, number)) = &self.last
            && last == strand
        {
            return *number;
        }
        let next = self.numbers.len() as u32;
        let number = *self.numbers.entry(strand.clone()).or_insert(next);
        self.last = Some((strand.clone(), number));
        number
    }

    /// Appends the strands in the order of their numbers.
    pub fn move_to(self, all: &mut Vec<Strand>) {
        let first = all.len();
        all.resize(first + self.numbers.len(), Strand::default());
        self.numbers.into_iter().for_each(|(strand, number)| all[first + number as usize] = strand);
    }
}
