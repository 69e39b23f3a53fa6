//! An iterator as the subject of an assertion. It is collected first, together with the evidence of
//! any traces that it reads.

use std::fmt::{self, Debug};
use std::ops::Range;

use wakeline_core::Holds;

use super::subject::{Events, Provenance, Source};
use crate::trace::evidence::{Evidence, read_during};

/// The counterpart of `LendEvents` for iterators.
pub trait CollectEvents: Iterator + Sized {
    /// Collects the events.
    #[allow(clippy::wrong_self_convention)]
    fn as_trace_slice_or_iterator(mut self) -> Box<Collected<Self::Item>> {
        let mut items = Vec::new();
        let traces = read_during(&mut || items.extend(&mut self));
        Box::new(Collected { items, traces })
    }
}

impl<I: Iterator> CollectEvents for I {}

/// The items of an iterator, and the evidence of the traces that it read.
pub struct Collected<I> {
    items: Vec<I>,
    traces: Vec<Evidence>,
}

impl<I: Debug> Events for Collected<I> {
    fn count(&self) -> usize {
        self.items.len()
    }

    fn write(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.items[index].fmt(f)
    }

    fn provenance(&self) -> Provenance<'_> {
        if self.traces.is_empty() {
            return self.items.provenance();
        }
        Provenance::of_items::<I>(self.traces.clone())
    }
}

#[diagnostic::do_not_recommend]
impl<E, I: Holds<E>> Source<E> for Collected<I> {
    type Item = I;

    fn run(&self, indices: Range<usize>, passed: usize) -> Option<(&[I], Range<usize>)> {
        Source::<E>::run(self.items.as_slice(), indices, passed)
    }
}
