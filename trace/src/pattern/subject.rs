//! What assertions can search: traces, slices, and whatever dereferences to one.

use std::any::type_name;
use std::collections::VecDeque;
use std::fmt::{self, Debug};
use std::ops::Range;

use wakeline_core::{AnyEvent, Event, Holds};

use crate::trace::evidence::{Evidence, Skew, item_name, last_iterated};
use crate::trace::step_process::Process;
use crate::trace::{Selection, Trace};

/// A subject, as far as it can be used without knowing the type of a step.
pub trait Events {
    /// The number of events.
    fn count(&self) -> usize;

    /// Prints an event for a report.
    fn write(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result;

    /// The number of the thread that emitted the event.
    fn thread_of(&self, _index: usize) -> u32 {
        0
    }

    /// The time of the event, in nanoseconds from some origin. Either all events have one, or none has.
    fn nanos(&self, _index: usize) -> Option<i64> {
        None
    }

    /// Where the event is from, such as its file and line.
    fn origin(&self, _index: usize) -> Option<String> {
        None
    }

    /// By how much the clocks that ordered the events may differ. `None` if there is only one.
    #[inline]
    fn skew(&self) -> Option<Skew> {
        let has_several = self.provenance().evidence().iter().any(|it| it.skew.is_some());
        has_several.then_some(Skew::Detached)
    }

    /// The number of the clock that has timed the event. It matters only if there is a [`skew`](Self::skew).
    fn machine(&self, index: usize) -> u32 {
        index as u32
    }

    /// What the events may lack.
    fn provenance(&self) -> Provenance<'_>;
}

/// A subject that knows the process of each event.
#[diagnostic::on_unimplemented(
    message = "only the events of a `Trace` or a `Recording` know their process",
    label = "these events have no process",
    note = "assert on the trace itself, or on a part from `only` or `slice`"
)]
pub trait HasProcesses {
    /// The process of the event at `index`.
    fn process_at(&self, index: usize) -> &Process;

    /// The process of all the events, also of missing ones, unless there are several.
    fn only_process(&self) -> Option<&Process>;
}

#[diagnostic::do_not_recommend]
impl<S: ?Sized> HasProcesses for Trace<S> {
    #[inline]
    fn process_at(&self, index: usize) -> &Process {
        self.member_of(index).map_or_else(|| self.step_process(), |it| it.trace.step_process())
    }

    fn only_process(&self) -> Option<&Process> {
        self.members().is_none().then(|| self.step_process())
    }
}

/// A subject whose events may not have been read yet.
pub trait Unread {
    /// If this is an iterator that may have no end, reads it until it ends or `is_enough` holds for the
    /// events so far, and returns those.
    #[inline(always)]
    fn read(&self, _is_enough: &mut dyn FnMut(&Self) -> bool) -> Option<Box<Self>> {
        None
    }
}

impl<I> Unread for [I] {}

impl<S: ?Sized> Unread for Trace<S> {}

/// Where events come from, and so what they may lack.
pub enum Provenance<'a> {
    /// A trace, with its events.
    Trace(&'a Evidence, &'a Selection),
    /// Items that may have been taken from these traces, in any order and through any adaptors.
    Items {
        /// The evidence of each.
        traces: Vec<Evidence>,
        /// Whether the items are `&dyn AnyEvent`, against which a step of any type compiles.
        are_untyped: bool,
    },
}

impl Provenance<'_> {
    pub(super) fn of_items<I>(traces: Vec<Evidence>) -> Self {
        let are_untyped = !traces.is_empty() && item_name::<I>() == type_name::<dyn AnyEvent>();
        Self::Items { traces, are_untyped }
    }

    pub(super) fn evidence(&self) -> &[Evidence] {
        match self {
            Self::Trace(evidence, _) => std::slice::from_ref(evidence),
            Self::Items { traces, .. } => traces,
        }
    }
}

impl<I: Debug> Events for [I] {
    fn count(&self) -> usize {
        self.len()
    }

    fn write(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[cfg(feature = "files")]
        if let Some(json) = as_json(&self[index]) {
            return fmt::Display::fmt(json, f);
        }
        self[index].fmt(f)
    }

    fn provenance(&self) -> Provenance<'_> {
        Provenance::of_items::<I>(Vec::from_iter(last_iterated::<I>()))
    }
}

/// `Debug` prints JSON as `Object {"id": Number(7)}`, which nobody would recognise from their log.
#[cfg(feature = "files")]
fn as_json<I>(item: &I) -> Option<&serde_json::Value> {
    let (of, item) = (typeid::of::<I>(), std::ptr::from_ref(item));
    // SAFETY: the item has the type that it is cast to, but for a reference's lifetime, which outlives `item`.
    unsafe {
        (of == typeid::of::<serde_json::Value>()).then(|| &*item.cast()).or_else(|| {
            (of == typeid::of::<&serde_json::Value>()).then(|| *item.cast::<&serde_json::Value>())
        })
    }
}

impl<S: ?Sized> Events for Trace<S> {
    fn count(&self) -> usize {
        self.len()
    }

    fn write(&self, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.event(index))
    }

    fn thread_of(&self, index: usize) -> u32 {
        self.host_thread(index)
    }

    fn nanos(&self, index: usize) -> Option<i64> {
        self.selection.nanos(index)
    }

    fn origin(&self, index: usize) -> Option<String> {
        Trace::origin(self, index)
    }

    #[inline]
    fn skew(&self) -> Option<Skew> {
        self.evidence().skew
    }

    fn machine(&self, index: usize) -> u32 {
        self.member_of(index).map_or(0, |member| member.machine)
    }

    fn provenance(&self) -> Provenance<'_> {
        Provenance::Trace(self.evidence(), &self.selection)
    }
}

/// A subject whose events can have times.
#[diagnostic::on_unimplemented(
    message = "`within` needs times, and only the events of a `Trace` or a `Recording` have them",
    label = "these events have no times",
    note = "if your events have a field for their time, capture it in both steps and write a guard, such as `if t2 - t1 <= 50`"
)]
pub trait HasTimes {}

#[diagnostic::do_not_recommend]
impl<S: ?Sized> HasTimes for Trace<S> {}

/// A subject in which the JSON value `E` can occur.
#[diagnostic::on_unimplemented(
    message = "a step `{{ key: pattern }}` matches a `serde_json::Value`, and these events are something else",
    label = "these events are not JSON values",
    note = "for lines of text, parse each one first: `serde_json::from_str::<serde_json::Value>(line)`",
    note = "for what `tracing` has logged, write `TracingEvent {{ fields: {{ key: pattern }} }}`",
    note = "for a type of your own, write its name before the braces"
)]
pub trait HasJson<E>: Source<E> {}

#[diagnostic::do_not_recommend]
impl<E, H: Source<E> + ?Sized> HasJson<E> for H {}

/// A subject in which an `E` can occur. A step for any other type does not compile, so no assertion
/// passes because its type was never recorded.
pub trait Source<E> {
    /// What the subject stores.
    type Item: Holds<E>;

    /// A slice of items that includes the first `E` within `indices`, and the indices that the
    /// slice spans. `passed` is how many events the caller has gone through without a match: see
    /// `trace::runs`.
    fn run(&self, indices: Range<usize>, passed: usize) -> Option<(&[Self::Item], Range<usize>)>;

    /// The index of the item at `offset` in the run that spans `indices`.
    #[inline]
    fn index_in_run(&self, indices: Range<usize>, offset: usize) -> usize {
        indices.start + offset
    }

    /// Casts a missing event to `E`. Only a trace can, since only there is `E` known to be an
    /// `Event`.
    fn downcast(_event: &dyn AnyEvent) -> Option<&E> {
        None
    }
}

impl<E, S: Records<E> + ?Sized> Source<E> for Trace<S> {
    type Item = E;

    #[inline]
    fn run(&self, indices: Range<usize>, passed: usize) -> Option<(&[E], Range<usize>)> {
        S::run(self, indices, passed)
    }

    #[inline]
    fn index_in_run(&self, indices: Range<usize>, offset: usize) -> usize {
        if offset == 0 { indices.start } else { self.selection.index_in_run(indices, offset) }
    }

    fn downcast(event: &dyn AnyEvent) -> Option<&E> {
        S::downcast(event)
    }
}

impl<E, I: Holds<E>> Source<E> for [I] {
    type Item = I;

    #[inline]
    fn run(&self, indices: Range<usize>, _: usize) -> Option<(&[I], Range<usize>)> {
        (indices.start < indices.end).then(|| (&self[indices.clone()], indices))
    }
}

/// Says both that `E` is an `Event` and that the set `Self` holds it. As two bounds, those would
/// give two errors for one wrong step.
#[diagnostic::on_unimplemented(
    message = "`{E}` cannot occur in a `Trace<{Self}>`",
    label = "this trace never holds a `{E}`",
    note = "a step names a type with `#[derive(Event)]`, which the trace's `#[event_set]` or `only::<..>()` must include"
)]
pub trait Records<E> {
    fn run(
        trace: &Trace<Self>,
        indices: Range<usize>,
        passed: usize,
    ) -> Option<(&[E], Range<usize>)>;

    fn downcast(event: &dyn AnyEvent) -> Option<&E>;
}

#[diagnostic::do_not_recommend]
impl<E: Event, S: Holds<E> + ?Sized> Records<E> for S {
    #[inline]
    fn run(trace: &Trace<S>, indices: Range<usize>, passed: usize) -> Option<(&[E], Range<usize>)> {
        trace.selection.run(indices, passed)
    }

    fn downcast(event: &dyn AnyEvent) -> Option<&E> {
        event.downcast_ref()
    }
}

/// What a [`Pattern`](crate::Pattern) can be checked on: a [`Trace`], a slice, an array or a `Vec`.
#[diagnostic::on_unimplemented(
    message = "a pattern cannot be checked on a `{Self}`",
    note = "pass a `Trace`, a slice, an array or a `Vec`; collect an iterator first"
)]
pub trait AsEvents {
    /// `Trace<S>` or `[T]`.
    type Events: Events + ?Sized;

    /// The events.
    fn as_events(&self) -> &Self::Events;
}

macro_rules! as_events {
    ($([$($generics:tt)*] $type:ty => $events:ty;)+) => {$(
        impl<$($generics)*> AsEvents for $type {
            type Events = $events;

            fn as_events(&self) -> &$events {
                self
            }
        }
    )+};
}

as_events! {
    [S: ?Sized] Trace<S> => Trace<S>;
    [I: Debug] [I] => [I];
    [I: Debug, const N: usize] [I; N] => [I];
    [I: Debug] Vec<I> => [I];
}

impl<A: AsEvents + ?Sized> AsEvents for &A {
    type Events = A::Events;

    fn as_events(&self) -> &A::Events {
        (**self).as_events()
    }
}

/// Borrows a collection as a subject.
///
/// `CollectEvents` has a method of the same name, so that one call in a macro's output borrows a
/// collection but consumes an iterator. The compiler's error quotes that name when the subject is
/// neither.
pub trait LendEvents<'a> {
    /// Something that dereferences to the events.
    type Lent;

    /// The events.
    fn as_trace_slice_or_iterator(&'a self) -> Self::Lent;
}

impl<'a, S: ?Sized + 'a> LendEvents<'a> for Trace<S> {
    type Lent = &'a Self;

    fn as_trace_slice_or_iterator(&'a self) -> &'a Self {
        self
    }
}

impl<'a, I: 'a> LendEvents<'a> for [I] {
    type Lent = &'a Self;

    fn as_trace_slice_or_iterator(&'a self) -> &'a Self {
        self
    }
}

impl<'a, I: 'a> LendEvents<'a> for VecDeque<I> {
    type Lent = Vec<&'a I>;

    fn as_trace_slice_or_iterator(&'a self) -> Vec<&'a I> {
        self.iter().collect()
    }
}
