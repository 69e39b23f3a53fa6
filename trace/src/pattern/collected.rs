//! An iterator as the subject of an assertion. Its items are collected, together with the evidence of
//! any traces that it reads. One that may be endless is read only until the verdict is known.

use std::any::type_name;
use std::cell::Cell;
use std::fmt::{self, Debug};
use std::ops::Range;

use wakeline_core::Holds;
use wakeline_core::internal::short_name;

use super::subject::{Events, Provenance, Source, Unread};
use crate::trace::evidence::{Evidence, read_during};

/// The counterpart of `LendEvents` for iterators.
pub trait CollectEvents: Iterator + Sized {
    /// Collects the events, or leaves that to the assertion.
    #[allow(clippy::wrong_self_convention)]
    fn as_trace_slice_or_iterator<'a>(mut self) -> Box<Collected<'a, Self::Item>>
    where
        Self: 'a,
    {
        let (mut items, mut is_finite) = (Vec::new(), false);
        let traces = read_during(&mut || {
            is_finite = self.size_hint().1.is_some() || drains_a_channel(type_name::<Self>());
            if is_finite {
                items.extend(&mut self);
            }
        });
        let unread = (!is_finite).then(|| Box::new(self) as _);
        Box::new(Collected { items, traces, unread: Cell::new(unread) })
    }
}

impl<I: Iterator> CollectEvents for I {}

/// Whether this is the path of a channel's `TryIter`, perhaps under adaptors that cannot lengthen it. It states
/// no bound, but it ends, and tests rely on it to empty the channel.
fn drains_a_channel(path: &str) -> bool {
    const ADAPTORS: &str = "Cloned Copied Enumerate Filter FilterMap Fuse Inspect Map MapWhile Peekable Skip SkipWhile TakeWhile";
    let mut layers = path.split('<').map(short_name);
    layers.find(|layer| ADAPTORS.split(' ').all(|adaptor| adaptor != *layer)) == Some("TryIter")
}

/// The items of an iterator, and the evidence of the traces that it read.
pub struct Collected<'a, I> {
    items: Vec<I>,
    traces: Vec<Evidence>,
    unread: Cell<Option<Box<dyn Iterator<Item = I> + 'a>>>,
}

impl<I> Unread for Collected<'_, I> {
    fn read(&self, is_enough: &mut dyn FnMut(&Self) -> bool) -> Option<Box<Self>> {
        let mut unread = self.unread.take()?;
        let mut read =
            Self { items: Vec::new(), traces: self.traces.clone(), unread: Cell::new(None) };
        let traces = read_during(&mut || {
            for item in &mut unread {
                read.items.push(item);
                if is_enough(&read) {
                    break;
                }
            }
        });
        read.traces.extend(traces);
        Some(Box::new(read))
    }
}

impl<I: Debug> Events for Collected<'_, I> {
    fn count(&self) -> usize {
        self.items.len()
    }

    fn write(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Events::write(self.items.as_slice(), index, f)
    }

    fn provenance(&self) -> Provenance<'_> {
        if self.traces.is_empty() {
            return self.items.provenance();
        }
        Provenance::of_items::<I>(self.traces.clone())
    }
}

#[diagnostic::do_not_recommend]
impl<E, I: Holds<E>> Source<E> for Collected<'_, I> {
    type Item = I;

    fn run(&self, indices: Range<usize>, passed: usize) -> Option<(&[I], Range<usize>)> {
        Source::<E>::run(self.items.as_slice(), indices, passed)
    }
}
