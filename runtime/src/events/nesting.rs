//! Follows the regions of one name, for `in_region` as events happen and for `regions` afterwards.

use std::fmt;

use super::{PopRegion, PushRegion};
use crate::event::{AnyEvent, Label};
use crate::matchers::Matcher;
use crate::trace::Map;
use crate::trace::strand::Strand;

/// What an event does to the regions of its thread.
#[derive(Clone, Copy)]
pub(crate) enum Move<'a> {
    Push { name: &'a Label, is_wanted: bool },
    Pop,
    Stay,
}

impl<'a> Move<'a> {
    pub fn of(event: &'a dyn AnyEvent, wanted: &dyn Matcher<Label>) -> Self {
        match event.downcast_ref() {
            Some(PushRegion { name }) => Self::Push { name, is_wanted: wanted.matches(name) },
            None if event.is::<PopRegion>() => Self::Pop,
            None => Self::Stay,
        }
    }
}

/// Where an event is. Regions are numbered from 0 as they open.
#[derive(Clone, Copy)]
pub(crate) enum Whereabouts {
    Outside,
    Inside(usize),
    /// It is the push or the pop of a region, perhaps on a thread that works for another such.
    Edge {
        is_nested: bool,
    },
}

#[derive(Default)]
pub(crate) struct Nesting {
    /// The outermost wanted region of each thread that is in one.
    open: Map<u32, Open>,
    pub opened: usize,
    /// The names that came before the first wanted one.
    pub others: Names,
}

struct Open {
    number: usize,
    epoch: u64,
    depth: u64,
    is_nested: bool,
}

impl Nesting {
    /// A region holds the events of its thread, and those of the scopes that were taken inside it.
    pub fn locate(&mut self, step: Move<'_>, strand: &Strand) -> Whereabouts {
        if let Some(own) = self.open.get_mut(&strand.thread) {
            match step {
                Move::Push { .. } => own.depth += 1,
                Move::Pop => own.depth -= 1,
                Move::Stay => {}
            }
            if own.depth > 0 {
                return Whereabouts::Inside(own.number);
            }
            let is_nested = own.is_nested;
            self.open.remove(&strand.thread);
            return Whereabouts::Edge { is_nested };
        }
        let inherited = strand.forks.iter().rev().find_map(|fork| {
            self.open.get(&fork.thread).filter(|it| it.epoch <= fork.epoch).map(|it| it.number)
        });
        match step {
            Move::Push { is_wanted: true, .. } => {
                let (number, is_nested) = (self.opened, inherited.is_some());
                self.open.insert(
                    strand.thread,
                    Open { number, epoch: strand.epoch, depth: 1, is_nested },
                );
                self.opened += 1;
                return Whereabouts::Edge { is_nested };
            }
            Move::Push { name, .. } if self.opened == 0 => self.others.add(name),
            _ => {}
        }
        inherited.map_or(Whereabouts::Outside, Whereabouts::Inside)
    }

    /// The numbers of the regions that are open.
    pub fn open(&self) -> impl ExactSizeIterator<Item = usize> {
        self.open.values().map(|region| region.number)
    }
}

/// The first few distinct names, to offer in place of one that matched nothing.
#[derive(Default)]
pub(crate) struct Names(Vec<Label>);

impl Names {
    const LISTED: usize = 12;

    pub fn add(&mut self, name: &Label) {
        if self.0.len() <= Self::LISTED && !self.0.contains(name) {
            self.0.push(name.clone());
        }
    }
}

impl fmt::Display for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.len() {
            0 => f.write_str("none"),
            1..=Self::LISTED => write!(f, "{:?}", self.0),
            _ => write!(f, "{:?} and more", &self.0[..Self::LISTED]),
        }
    }
}
