//! Carries a thread's recorders and listeners to other threads and tasks.

use std::fmt;
use std::future::{Future, IntoFuture};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};

use super::local::{Members, new_place, this_thread, unheard, with_local};
use super::sink::{self, Sink};
use crate::trace::evidence::ThreadInfo;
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
    if unheard() { Scope(None) } else { Scope::fork(None) }
}

/// Runs `work` with no scope. A wait in rayon may run the jobs of others, and needs this.
#[cfg_attr(not(feature = "cpu"), allow(dead_code))]
#[inline]
pub(crate) fn without_scope<R>(work: impl FnOnce() -> R) -> R {
    acting_for(None, || Scope(None).enter_alone(work))
}

/// A thread's scope, and the test that it belongs to, for the work that Wakeline runs for it.
#[cfg_attr(not(feature = "exec"), allow(dead_code))]
pub(crate) struct LaunchScope {
    scope: Scope,
    launcher: Option<Arc<ThreadInfo>>,
}

#[cfg_attr(not(feature = "exec"), allow(dead_code))]
impl LaunchScope {
    /// The launcher is noted even if nobody records, since another test may start to at any moment.
    pub fn current() -> Self {
        let launcher = Some(this_thread()).filter(|thread| thread.may_be_test());
        Self { scope: current_scope(), launcher }
    }

    #[inline]
    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        acting_for(self.launcher.clone(), || self.scope.enter(work))
    }
}

/// `work` must change the thread's scope, so that its route is built anew.
#[inline]
fn acting_for<R>(launcher: Option<Arc<ThreadInfo>>, work: impl FnOnce() -> R) -> R {
    let outer = with_local(|local| local.launcher.replace(launcher));
    let _restore = OnDrop(Some(|| drop(with_local(|local| local.launcher.replace(outer)))));
    work()
}

struct OnDrop<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> Drop for OnDrop<F> {
    #[inline]
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|undo| undo());
    }
}

impl Scope {
    /// This thread's scope, with `added`.
    pub(super) fn fork(added: Option<Arc<Sink>>) -> Self {
        with_local(|local| {
            local.prepare();
            let mut members = local.heard_members();
            members.sinks.retain(|sink| sink.is_open());
            members.sinks.extend(added);
            if members.sinks.is_empty() && sink::edition() == 0 {
                return Self(None);
            }
            members.deaf.extend(local.callers.borrow().iter());
            let (here, forks) = (local.place.get(), &members.forks);
            let (oldest, rest) = forks.split_at(forks.len().min(MOST_FORKS / 2));
            let latest = &rest[rest.len().saturating_sub(MOST_FORKS / 2 - 1)..];
            members.forks = oldest.iter().chain(latest).copied().chain([here]).collect();
            members.body = members.body.or(local.body.get());
            local.place.set(Place { epoch: here.epoch + 1, ..here });
            local.note_new_strand();
            Self(Some(Arc::new(members)))
        })
    }

    #[cfg(feature = "tracing")]
    pub(super) fn of(members: Members) -> Self {
        Self(Some(Arc::new(members)))
    }

    #[cfg(feature = "tracing")]
    pub(super) fn members(self) -> Option<Arc<Members>> {
        self.0
    }

    /// Like [`enter`](Self::enter), and leaves the span that the thread has entered.
    pub(super) fn enter_alone<R>(&self, work: impl FnOnce() -> R) -> R {
        let span = with_local(|local| local.replace_entered_span(None));
        let _restore = OnDrop(Some(|| drop(with_local(|local| local.replace_entered_span(span)))));
        self.enter(work)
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
        self.wrap_at(new_place(true), future)
    }

    pub(super) fn wrap_at<F: IntoFuture>(
        &self,
        place: Place,
        future: F,
    ) -> impl Future<Output = F::Output> + use<F> {
        let visitor = Visitor { scope: self.0.clone(), place: Some(place) };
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

static HEARS_ALL_THREADS: AtomicBool = AtomicBool::new(false);

/// Makes every sink from now on process-wide. For a process that runs one test.
pub(crate) fn hear_all_threads() {
    HEARS_ALL_THREADS.store(true, Relaxed);
}

impl Reach {
    /// Whom a sink that asks for this will hear.
    pub fn granted(self) -> Self {
        if HEARS_ALL_THREADS.load(Relaxed) { Self::Process } else { self }
    }
}

impl Registration {
    pub fn new(sink: Arc<Sink>, reach: Reach) -> Self {
        let reach = reach.granted();
        match reach {
            Reach::Thread => {
                with_local(|local| local.edit_scope(|scope| scope.sinks.push(Arc::clone(&sink))))
            }
            Reach::Chosen => {}
            Reach::Process => {
                sink::edit_process_wide(|all| _ = all.sinks.insert(sink.serial, Arc::clone(&sink)))
            }
        }
        Self { sink, reach }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.sink.close();
        if self.reach == Reach::Process {
            sink::edit_process_wide(|all| _ = all.sinks.remove(&self.sink.serial));
        }
        // Other threads let go of a closed sink when they next emit.
        with_local(|local| local.edit_scope(|scope| scope.closings += 1));
    }
}
