//! An iterator as the subject of an assertion. It lacks what the traces that it reads lack.

use std::any::type_name;
use std::fmt::{self, Debug};
use std::ops::Range;

use super::subject::{Events, Source};
use crate::event::{Holds, short_name};
use crate::trace::{Coverage, Trace, traces_read_by};

/// The counterpart of `LendEvents` for iterators.
pub trait CollectEvents: Iterator + Sized {
    /// The events.
    #[allow(clippy::wrong_self_convention)]
    fn as_trace_slice_or_iterator(mut self) -> Box<Collected<Self::Item>> {
        let mut items = Vec::new();
        let traces = traces_read_by(&mut || items.extend(&mut self));
        let incomplete = traces.iter().map(Trace::coverage).find(|it| !it.is_complete());
        let coverage =
            Coverage { rearranged: true, ..incomplete.cloned().unwrap_or(Coverage::FULL) };
        Box::new(Collected { items, traces, coverage })
    }
}

impl<I: Iterator> CollectEvents for I {}

pub struct Collected<I> {
    items: Vec<I>,
    traces: Vec<Trace>,
    coverage: Coverage,
}

impl<I: Debug> Events for Collected<I> {
    fn count(&self) -> usize {
        self.items.len()
    }

    fn write(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.items[index].fmt(f)
    }

    fn shown(&self) -> &Coverage {
        &self.coverage
    }
}

#[diagnostic::do_not_recommend]
impl<E, I: Holds<E>> Source<E> for Collected<I> {
    type Item = I;

    fn run(&self, indices: Range<usize>, passed: usize) -> Option<(&[I], Range<usize>)> {
        if let Some(event_type) = I::unchecked().filter(|_| !self.traces.is_empty()) {
            let path = type_name::<E>();
            let Some(trace) = self.traces.iter().find(|trace| trace.includes(event_type)) else {
                panic!("`{}` cannot occur in the trace that this iterator reads", short_name(path));
            };
            trace.expect_loaded(path);
        }
        Source::<E>::run(self.items.as_slice(), indices, passed)
    }

    fn index_in_run(&self, indices: Range<usize>, offset: usize) -> usize {
        indices.start + offset
    }
}
