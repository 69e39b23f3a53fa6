//! Carries a thread's recorders and listeners to other threads and tasks.

use std::fmt;
use std::future::{Future, IntoFuture};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use super::local::{Members, new_place, unheard, with_local};
use super::sink::{self, Sink};
use crate::trace::strand::Place;

/// A chain of tasks that each start the next must not make each scope longer than the last.
const MOST_FORKS: usize = 64;

/// The recorders and listeners that hear a thread, as [`current_scope`] found them.
///
/// The default scope has none.
///
/// ```
/// # use wakeline::prelude::*;
/// let trace = record(|| {
///     let scope = current_scope();
///     std::thread::spawn(move || scope.enter(|| marker("heard"))).join().unwrap();
/// });
/// contains_exactly!(trace, [ProfileEvent { name: "heard" }]);
/// ```
#[derive(Clone, Default)]
pub struct Scope(Option<Arc<Members>>);

/// The scope of this thread, to hand to a thread or task that works for it.
///
/// ```
/// use wakeline::prelude::*;
///
/// let trace = record(|| {
///     let scope = current_scope();
///     std::thread::spawn(move || scope.enter(|| marker("elsewhere"))).join().unwrap();
/// });
/// assert_eq!(trace.len(), 1);
/// ```
#[inline]
pub fn current_scope() -> Scope {
    if unheard(0) { Scope(None) } else { Scope::fork(None) }
}

/// Runs `work` with no scope. A wait in rayon may run the jobs of others, and needs this.
#[cfg_attr(not(feature = "cpu"), allow(dead_code))]
#[inline]
pub(crate) fn without_scope<R>(work: impl FnOnce() -> R) -> R {
    Scope(None).enter(work)
}

impl Scope {
    /// This thread's scope, with `added`.
    pub(super) fn fork(added: Option<Arc<Sink>>) -> Self {
        with_local(|local| {
            local.prepare();
            let mut members = local.scope().map(Arc::unwrap_or_clone).unwrap_or_default();
            members.sinks.retain(|sink| sink.is_open());
            members.sinks.extend(added);
            if members.sinks.is_empty() && sink::edition() == 0 {
                return Self(None);
            }
            members.deaf.extend(local.callers.borrow().iter());
            let (here, mut forks) = (local.place.get(), members.forks.to_vec());
            if forks.len() == MOST_FORKS {
                forks.remove(MOST_FORKS / 2);
            }
            members.forks = forks.into_iter().chain([here]).collect();
            members.body = members.body.or(local.body.get());
            local.place.set(Place { epoch: here.epoch + 1, ..here });
            local.route.take();
            Self(Some(Arc::new(members)))
        })
    }

    /// Runs `work` in this scope instead of the thread's own.
    #[inline]
    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        let mut visitor = Visitor { scope: self.0.clone(), place: None };
        let _visit = visitor.visit();
        work()
    }

    /// Makes `future` run in this scope, whichever thread polls or drops it. Its regions nest as
    /// if it had a thread to itself.
    pub fn wrap<F: IntoFuture>(&self, future: F) -> impl Future<Output = F::Output> + use<F> {
        let visitor = Visitor { scope: self.0.clone(), place: Some(new_place(true)) };
        Task { future: Some(Box::pin(future.into_future())), visitor }
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sinks = self.0.iter().flat_map(|members| &members.sinks);
        f.debug_struct("Scope")
            .field("listeners", &sinks.filter(|it| it.is_open()).count())
            .finish()
    }
}

/// A future that is polled in its scope, and dropped there so that its last events are heard.
struct Task<F> {
    future: Option<Pin<Box<F>>>,
    visitor: Visitor,
}

impl<F: Future> Future for Task<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let Self { future, visitor } = self.get_mut();
        let _visit = visitor.visit();
        future.as_mut().expect("only `drop` takes the future").as_mut().poll(context)
    }
}

impl<F> Drop for Task<F> {
    fn drop(&mut self) {
        let _visit = self.visitor.visit();
        self.future = None;
    }
}

/// What is swapped with a thread's own state for the length of a visit.
struct Visitor {
    scope: Option<Arc<Members>>,
    place: Option<Place>,
}

struct Visit<'a>(&'a mut Visitor);

impl Visitor {
    fn visit(&mut self) -> Visit<'_> {
        self.swap();
        Visit(self)
    }

    fn swap(&mut self) {
        with_local(|local| {
            self.scope = local.replace_scope(self.scope.take());
            self.place = self.place.map(|place| local.place.replace(place));
        });
    }
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        self.0.swap();
    }
}

/// Keeps a sink open.
pub(super) struct Registration {
    pub sink: Arc<Sink>,
    reach: Reach,
}

/// Whom a sink hears.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// This thread, and the scopes taken from it from now on.
    Thread,
    /// Only the scopes that it is added to.
    Chosen,
    Process,
}

impl Registration {
    pub fn new(sink: Arc<Sink>, reach: Reach) -> Self {
        match reach {
            Reach::Thread => with_local(|local| local.renew_scope(Some(Arc::clone(&sink)))),
            Reach::Chosen => {}
            Reach::Process => sink::edit_process_wide(|all| all.sinks.push(Arc::clone(&sink))),
        }
        Self { sink, reach }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.sink.close();
        if self.reach == Reach::Process {
            sink::edit_process_wide(|all| all.sinks.retain(|sink| !Arc::ptr_eq(sink, &self.sink)));
        }
        // Other threads let go of a closed sink when they next emit.
        with_local(|local| local.renew_scope(None));
    }
}
