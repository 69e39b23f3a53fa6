//! Carries a trace's evidence to assertions on its iterators, and on what is collected from them.
//!
//! `contains_none!(trace.iter().rev(), ..)` must know what the trace lacks. Neither an adaptor nor
//! a `Vec` has room for the evidence, so a trace's iterators leave it in thread-local variables. An
//! iterator that panicked at the end of an incomplete trace would be simpler, but would break
//! programs that only print such a trace.

use std::any::type_name;
use std::cell::{Cell, RefCell};

use super::inventory::Evidence;

thread_local! {
    /// Whether an assertion is collecting an iterator on this thread.
    static IS_COLLECTING: Cell<bool> = const { Cell::new(false) };
    /// The evidence of the traces that this iterator has read so far.
    static READ: RefCell<Vec<Evidence>> = const { RefCell::new(Vec::new()) };
    /// For each type of item, by name, the evidence of the trace that was last iterated over.
    static LATEST: RefCell<Vec<(&'static str, Evidence)>> = const { RefCell::new(Vec::new()) };
}

/// Runs `work`, and returns the evidence of each trace that it iterates over. Calls may nest.
pub(crate) fn read_during(work: &mut dyn FnMut()) -> Vec<Evidence> {
    struct RestoreOuter(bool, Vec<Evidence>);

    impl Drop for RestoreOuter {
        fn drop(&mut self) {
            IS_COLLECTING.set(self.0);
            READ.set(std::mem::take(&mut self.1));
        }
    }

    let _outer = RestoreOuter(IS_COLLECTING.replace(true), READ.take());
    work();
    READ.take()
}

/// An iterator calls this each time that it is asked for an item or for its length.
#[inline]
pub(crate) fn note_read(evidence: &Evidence) {
    #[cold]
    fn note(evidence: &Evidence) {
        READ.with_borrow_mut(|read| {
            if !read.last().is_some_and(|last| last.is_same(evidence)) {
                read.push(evidence.clone());
            }
        });
    }
    if IS_COLLECTING.get() {
        note(evidence);
    }
}

/// Called when an iterator is made whose items are of the type `I`, or references to it.
pub(crate) fn note_iterator<I: ?Sized>(evidence: &Evidence) {
    // The old evidence is dropped last, since the destructor of an event in it may iterate too.
    let _old = LATEST.try_with(|latest| {
        let mut latest = latest.borrow_mut();
        let known = latest.iter().position(|(item, _)| *item == type_name::<I>());
        latest.push((type_name::<I>(), evidence.clone()));
        known.map(|at| latest.swap_remove(at))
    });
}

/// The evidence of the last trace that gave this thread items of the type `I`. A collection of such
/// items may have been filled from that trace.
pub(crate) fn last_iterated<I>() -> Option<Evidence> {
    let latest = LATEST.try_with(|latest| {
        let latest = latest.borrow();
        latest.iter().find(|(item, _)| *item == item_name::<I>()).map(|(_, it)| it.clone())
    });
    latest.ok()?
}

/// The name of `I`, or of what it refers to.
pub(crate) fn item_name<I>() -> &'static str {
    type_name::<I>().trim_start_matches('&')
}
