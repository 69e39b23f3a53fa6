//! Carries a thread's recorders and listeners to other threads and tasks.
//!
//! A wrapped future counts as a thread of its own. Tasks interleave on a thread and move between threads,
//! so regions that are held across `.await` nest only within a task.

use std::fmt;
use std::future::{Future, IntoFuture};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use crate::context::strand::ThreadPoint;
use crate::context::thread_info::ThreadInfo;
use crate::dispatch::current::{self, nobody_listens, this_thread, with_prepared_thread};
use crate::dispatch::registry;
use crate::dispatch::scope_state::ScopeState;
use crate::dispatch::sink::Sink;
use crate::dispatch::thread_state::{new_thread_point, with_thread};
use crate::tuning::MAX_FORKS;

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
pub struct Scope(Option<Arc<ScopeState>>);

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
    if nobody_listens() { Scope(None) } else { Scope::fork(None) }
}

/// Runs `work` with no scope. A rayon worker that waits may run other callers' jobs, whose events must
/// not reach this thread's recordings.
#[inline]
pub fn without_scope<R>(work: impl FnOnce() -> R) -> R {
    acting_for(None, || Scope(None).enter_alone(work))
}

/// A thread's scope, and the test that it belongs to, for the work that Wakeline runs for it.
pub struct LaunchScope {
    scope: Scope,
    launcher: Option<Arc<ThreadInfo>>,
}

impl LaunchScope {
    /// The launcher is noted even if nobody records, since another test may start to at any moment.
    pub fn current() -> Self {
        let launcher = Some(this_thread()).filter(|thread| thread.may_be_test());
        Self { scope: current_scope(), launcher }
    }

    /// Runs `work` in the launcher's scope, and on its behalf.
    #[inline]
    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        acting_for(self.launcher.clone(), || self.scope.enter(work))
    }
}

/// Runs `work` on behalf of the thread `launcher`. `work` must change the scope, since the cached route
/// still names the earlier thread.
#[inline]
fn acting_for<R>(launcher: Option<Arc<ThreadInfo>>, work: impl FnOnce() -> R) -> R {
    let outer = with_thread(|thread| thread.launcher.replace(launcher));
    let _restore = OnDrop(Some(|| drop(with_thread(|thread| thread.launcher.replace(outer)))));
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
    /// A copy of this thread's scope for another thread, with the sink `added`. It notes the present point
    /// of this thread, which all events in the new scope come after.
    pub(crate) fn fork(added: Option<Arc<Sink>>) -> Self {
        with_prepared_thread(|thread| {
            let mut state = thread.heard_scope_copy();
            state.sinks.retain(|sink| sink.is_open());
            state.sinks.extend(added);
            if state.sinks.is_empty() && registry::generation() == 0 {
                return Self(None);
            }
            state.causes.extend(thread.callers.borrow().iter());
            let (here, forks) = (thread.point.get(), &state.forks);
            let (oldest, rest) = forks.split_at(forks.len().min(MAX_FORKS / 2));
            let latest = &rest[rest.len().saturating_sub(MAX_FORKS / 2 - 1)..];
            state.forks = oldest.iter().chain(latest).copied().chain([here]).collect();
            state.kernel_run = state.kernel_run.or(thread.kernel_run.get());
            thread.point.set(ThreadPoint { epoch: here.epoch + 1, ..here });
            current::start_new_strand(thread);
            Self(Some(Arc::new(state)))
        })
    }

    pub(crate) fn of(state: ScopeState) -> Self {
        Self(Some(Arc::new(state)))
    }

    pub(crate) fn state(self) -> Option<Arc<ScopeState>> {
        self.0
    }

    /// Like [`enter`](Self::enter), but `work` is also outside any span that the thread has entered.
    pub(crate) fn enter_alone<R>(&self, work: impl FnOnce() -> R) -> R {
        let span = current::replace_entered_span(None);
        let _restore = OnDrop(Some(|| drop(current::replace_entered_span(span))));
        self.enter(work)
    }

    /// Runs `work` in this scope instead of the thread's own.
    #[inline]
    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        let mut swapped = Swapped { scope: self.0.clone(), point: None };
        let _swap_back = swapped.swap_in();
        work()
    }

    /// Makes `future` run in this scope, whichever thread polls or drops it. Its regions nest as
    /// if it had a thread to itself.
    pub fn wrap<F: IntoFuture>(&self, future: F) -> impl Future<Output = F::Output> + use<F> {
        self.wrap_at(new_thread_point(true), future)
    }

    pub(crate) fn wrap_at<F: IntoFuture>(
        &self,
        point: ThreadPoint,
        future: F,
    ) -> impl Future<Output = F::Output> + use<F> {
        let swapped = Swapped { scope: self.0.clone(), point: Some(point) };
        Task { future: Some(Box::pin(future.into_future())), swapped }
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sinks = self.0.iter().flat_map(|state| &state.sinks);
        f.debug_struct("Scope")
            .field("listeners", &sinks.filter(|it| it.is_open()).count())
            .finish()
    }
}

/// A future that is polled in its scope, and dropped there so that its last events are heard.
struct Task<F> {
    future: Option<Pin<Box<F>>>,
    swapped: Swapped,
}

impl<F: Future> Future for Task<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let Self { future, swapped } = self.get_mut();
        let _swap_back = swapped.swap_in();
        future.as_mut().expect("only `drop` takes the future").as_mut().poll(context)
    }
}

impl<F> Drop for Task<F> {
    fn drop(&mut self) {
        let _swap_back = self.swapped.swap_in();
        self.future = None;
    }
}

/// What is swapped with a thread's own state while the thread works in another scope.
struct Swapped {
    scope: Option<Arc<ScopeState>>,
    point: Option<ThreadPoint>,
}

struct SwapBack<'a>(&'a mut Swapped);

impl Swapped {
    fn swap_in(&mut self) -> SwapBack<'_> {
        self.swap();
        SwapBack(self)
    }

    fn swap(&mut self) {
        with_thread(|thread| {
            self.scope = current::replace_scope(self.scope.take());
            self.point = self.point.map(|point| thread.point.replace(point));
        });
    }
}

impl Drop for SwapBack<'_> {
    fn drop(&mut self) {
        self.0.swap();
    }
}
