//! Shows a search only some of a subject's events.

use std::fmt;
use std::ops::Range;

use wakeline_core::AnyEvent;
use wakeline_core::internal::Probe;

use crate::pattern::scanner::Scanner;
use crate::pattern::subject::{Events, Provenance};
use crate::pattern::syntax::Definition;

pub(super) struct Subset<'a> {
    pub whole: &'a dyn Scanner,
    pub positions: Vec<u32>,
}

impl Subset<'_> {
    fn position(&self, index: usize) -> usize {
        self.positions[index] as usize
    }
}

impl Scanner for Subset<'_> {
    fn definition(&self) -> &Definition<'_> {
        self.whole.definition()
    }

    fn leaves(&self) -> usize {
        self.whole.leaves()
    }

    fn find(&self, leaf: usize, mut range: Range<usize>, probe: &mut Probe<'_>) -> Option<usize> {
        range.find(|&index| {
            let position = self.position(index);
            self.whole.find(leaf, position..position + 1, probe).is_some()
        })
    }

    fn probe(&self, leaf: usize, index: usize, probe: &mut Probe<'_>) -> bool {
        self.whole.probe(leaf, self.position(index), probe)
    }

    fn probe_missing(&self, leaf: usize, event: &dyn AnyEvent, probe: &mut Probe<'_>) -> bool {
        self.whole.probe_missing(leaf, event, probe)
    }

    fn path(&self, leaf: usize) -> Option<&'static str> {
        self.whole.path(leaf)
    }
}

impl Events for Subset<'_> {
    fn count(&self) -> usize {
        self.positions.len()
    }

    fn write(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.whole.write(self.position(index), f)
    }

    fn nanos(&self, index: usize) -> Option<i64> {
        self.whole.nanos(self.position(index))
    }

    fn machine(&self, index: usize) -> u32 {
        self.whole.machine(self.position(index))
    }

    fn provenance(&self) -> Provenance<'_> {
        self.whole.provenance()
    }
}
