//! Iterators over a trace. An assertion can tell which traces its own iterator reads, through any
//! adaptors, and so what the items lack.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::Arc;

use super::Trace;
use crate::event::EventSet;

thread_local! {
    static IS_WATCHED: Cell<bool> = const { Cell::new(false) };
    static READ: RefCell<Vec<Trace>> = const { RefCell::new(Vec::new()) };
}

/// Runs `work`, and lists the traces that it iterates over.
pub(crate) fn traces_read_by(work: &mut dyn FnMut()) -> Vec<Trace> {
    struct Outer(bool, Vec<Trace>);

    impl Drop for Outer {
        fn drop(&mut self) {
            IS_WATCHED.set(self.0);
            READ.set(std::mem::take(&mut self.1));
        }
    }

    let _outer = Outer(IS_WATCHED.replace(true), READ.take());
    work();
    READ.take()
}

/// The indices of a trace, for an iterator that users get.
pub(super) struct Indices<'a, S: ?Sized> {
    trace: &'a Trace<S>,
    rest: Range<usize>,
}

impl<'a, S: ?Sized> Indices<'a, S> {
    pub fn of(trace: &'a Trace<S>) -> Self {
        Self { trace, rest: 0..trace.len() }
    }

    #[inline]
    fn rest(&mut self) -> &mut Range<usize> {
        if IS_WATCHED.get() {
            self.own_up();
        }
        &mut self.rest
    }

    #[cold]
    fn own_up(&self) {
        let is_alike = |known: &Trace| {
            Arc::ptr_eq(&known.store, &self.trace.store)
                && known.coverage == self.trace.coverage
                && std::ptr::fn_addr_eq(known.includes, self.trace.includes)
        };
        READ.with_borrow_mut(|read| {
            if !read.last().is_some_and(is_alike) {
                read.push(self.trace.retyped());
            }
        });
    }
}

impl<S: ?Sized> Iterator for Indices<'_, S> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        self.rest().next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        // An adaptor may conclude from the length alone that it has no items.
        if IS_WATCHED.get() {
            self.own_up();
        }
        self.rest.size_hint()
    }
}

impl<S: ?Sized> DoubleEndedIterator for Indices<'_, S> {
    fn next_back(&mut self) -> Option<usize> {
        self.rest().next_back()
    }
}

impl<S: ?Sized> ExactSizeIterator for Indices<'_, S> {}

/// The events of a [`Trace`], in order.
pub struct Iter<'a, S: ?Sized>(Indices<'a, S>);

impl<'a, S: EventSet + ?Sized> Iterator for Iter<'a, S> {
    type Item = &'a S::Item;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|index| &self.0.trace[index])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<S: EventSet + ?Sized> DoubleEndedIterator for Iter<'_, S> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.0.next_back().map(|index| &self.0.trace[index])
    }
}

impl<S: EventSet + ?Sized> ExactSizeIterator for Iter<'_, S> {}

impl<'a, S: EventSet + ?Sized> IntoIterator for &'a Trace<S> {
    type Item = &'a S::Item;
    type IntoIter = Iter<'a, S>;

    fn into_iter(self) -> Iter<'a, S> {
        Iter(Indices::of(self))
    }
}
