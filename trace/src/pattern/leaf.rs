//! Leaves: the only code that is compiled anew for each step, which is a loop around the step's
//! test.
//!
//! A step is just a `Matcher<E>`, or a closure that does the same. One trait thus serves fields,
//! nested patterns, helper functions, recorder filters and timer triggers.

use std::marker::PhantomData;
use std::ops::Range;
use std::time::Duration;

use wakeline_core::Holds;
use wakeline_core::internal::{Bindings, Probe};

use super::subject::{HasJson, HasProcesses, HasTimes, Source};
use crate::matchers::Matcher;
use crate::trace::step_process::Process;

/// One alternative of a step, over events of type `H`.
pub trait Leaf<H: ?Sized> {
    /// The first event in `range` that passes, whatever values its captures have.
    fn find(&self, events: &H, range: Range<usize>, probe: &mut Probe<'_>) -> Option<usize>;

    /// Runs the test on one event.
    fn probe(&self, event: Probed<'_, H>, probe: &mut Probe<'_>) -> bool;

    /// The path of the type that the leaf tests, or `None` for `_`.
    fn path(&self) -> Option<&'static str>;
}

/// The event to run a leaf on.
pub enum Probed<'a, H: ?Sized> {
    /// The subject's event with this index.
    At(&'a H, usize),
    /// An event that the trace lacks.
    Missing(&'a H, &'a dyn wakeline_core::AnyEvent),
}

/// A leaf for events of the type `E`: the values that the step names, and a test that reads them.
struct TypedLeaf<E, V, F>(V, F, PhantomData<fn(&E)>);

impl<H, E, V, F> Leaf<H> for TypedLeaf<E, V, F>
where
    H: Source<E> + ?Sized,
    F: Fn(&E, &V, &mut Probe<'_>) -> bool,
{
    fn find(&self, events: &H, range: Range<usize>, probe: &mut Probe<'_>) -> Option<usize> {
        let mut next = range.start;
        while let Some((items, spanned)) = events.run(next..range.end, next - range.start) {
            let mut rest = items;
            while let [item, later @ ..] = rest {
                // The optimizer can see that this new probe has no explanation, and so drops the
                // code that would write one.
                if let Some(event) = item.held()
                    && self.1(event, &self.0, &mut fresh_probe(&mut probe.bindings))
                {
                    return Some(events.index_in_run(spanned, items.len() - rest.len()));
                }
                rest = later;
            }
            next = spanned.end;
        }
        None
    }

    fn probe(&self, event: Probed<'_, H>, probe: &mut Probe<'_>) -> bool {
        match typed(event) {
            Some(event) => self.1(event, &self.0, probe),
            None => false,
        }
    }

    fn path(&self) -> Option<&'static str> {
        Some(std::any::type_name::<E>())
    }
}

#[inline]
fn typed<E, H: Source<E> + ?Sized>(event: Probed<'_, H>) -> Option<&E> {
    match event {
        Probed::At(events, index) => events.run(index..index + 1, 0)?.0[0].held(),
        Probed::Missing(_, event) => H::downcast(event),
    }
}

/// A probe for the next event, with no captures bound. It is written without calls, for the speed
/// of debug builds.
#[inline(always)]
fn fresh_probe<'a>(bindings: &'a mut Option<&mut Bindings>) -> Probe<'a> {
    let bindings = match bindings {
        Some(bindings) => {
            bindings.ids.clear();
            Some(&mut **bindings)
        }
        None => None,
    };
    Probe { bindings, explanation: None }
}

/// The step `_`.
struct Wildcard;

impl<H: ?Sized> Leaf<H> for Wildcard {
    fn find(&self, _: &H, mut range: Range<usize>, _: &mut Probe<'_>) -> Option<usize> {
        range.next()
    }

    fn probe(&self, _: Probed<'_, H>, _: &mut Probe<'_>) -> bool {
        true
    }

    fn path(&self) -> Option<&'static str> {
        None
    }
}

/// A leaf, and the test after its `in`.
struct InProcess<'p, H: ?Sized, F>(Box<dyn Leaf<H> + 'p>, F);

impl<H, F> Leaf<H> for InProcess<'_, H, F>
where
    H: HasProcesses + ?Sized,
    F: Fn(&Process, &mut Probe<'_>) -> bool,
{
    fn find(&self, events: &H, mut range: Range<usize>, probe: &mut Probe<'_>) -> Option<usize> {
        loop {
            let found =
                self.0.find(events, range.clone(), &mut fresh_probe(&mut probe.bindings))?;
            if self.1(events.process_at(found), probe) {
                return Some(found);
            }
            range.start = found + 1;
        }
    }

    fn probe(&self, event: Probed<'_, H>, probe: &mut Probe<'_>) -> bool {
        let process = match event {
            Probed::At(events, index) => Some(events.process_at(index)),
            Probed::Missing(events, _) => events.only_process(),
        };
        self.0.probe(event, probe) && process.is_none_or(|process| self.1(process, probe))
    }

    fn path(&self) -> Option<&'static str> {
        self.0.path()
    }
}

/// Makes the leaves of one pattern. It carries the subject's type `H` to each step, so that types
/// are inferred there, and so that the compiler's errors point at the step.
pub struct LeafBuilder<H: ?Sized>(PhantomData<fn(&H)>);

impl<H: ?Sized> LeafBuilder<H> {
    /// For a type that is yet to be inferred.
    pub const UNKNOWN: Self = Self(PhantomData);

    /// Makes the compiler infer `H` from the subject.
    pub fn events<'e>(&self, events: &'e H) -> &'e H {
        events
    }

    /// A step written as a pattern.
    pub fn shape<'p, E: 'p, V: 'p, F>(&self, values: V, test: F) -> Box<dyn Leaf<H> + 'p>
    where
        H: Source<E>,
        F: Fn(&E, &V, &mut Probe<'_>) -> bool + 'p,
    {
        Box::new(TypedLeaf(values, test, PhantomData))
    }

    /// A step written as `{ key: pattern }`.
    pub fn keys<'p, E: 'p, V: 'p, F>(&self, values: V, test: F) -> Box<dyn Leaf<H> + 'p>
    where
        H: HasJson<E>,
        F: Fn(&E, &V, &mut Probe<'_>) -> bool + 'p,
    {
        self.shape(values, test)
    }

    /// A step written as an expression.
    pub fn matcher<'p, E: 'p, M: Matcher<E> + 'p>(&self, matcher: M) -> Box<dyn Leaf<H> + 'p>
    where
        H: Source<E>,
    {
        self.shape(matcher, |event, matcher, probe| matcher.probe(event, probe))
    }

    /// A step with an `in Process { .. }`.
    pub fn in_process<'p, V: 'p>(
        &self,
        leaf: Box<dyn Leaf<H> + 'p>,
        values: V,
        test: impl Fn(&Process, &V, &mut Probe<'_>) -> bool + 'p,
    ) -> Box<dyn Leaf<H> + 'p>
    where
        H: HasProcesses + 'p,
    {
        Box::new(InProcess(leaf, move |process: &Process, probe: &mut Probe<'_>| {
            test(process, &values, probe)
        }))
    }

    /// The duration of a `within`.
    pub fn duration(&self, duration: Duration) -> Duration
    where
        H: HasTimes,
    {
        duration
    }

    /// The step `_`.
    pub fn any<'p>(&self) -> Box<dyn Leaf<H> + 'p> {
        Box::new(Wildcard)
    }

    /// An `if`, with the captures that it reads.
    pub fn guard<'p, C: 'p>(
        &self,
        captures: C,
        test: impl Fn(&C) -> bool + 'p,
    ) -> Box<dyn Fn() -> bool + 'p> {
        Box::new(move || test(&captures))
    }
}
