//! The functions that start a recording, and their options.

use std::future::{Future, IntoFuture};
use std::marker::PhantomData;
use std::time::Instant;

use wakeline_core::internal::{Clock, Collector, CollectorOptions, HAS_CLOCK, Interest};
use wakeline_core::{AnyEvent, EventSet, Filter, IntoFilter};

use super::clock::{ClockReading, default_clock};
use super::recording::{Cursor, Recording, Running};
use crate::trace::Trace;
use crate::trace::evidence::TypeSet;

/// Records the events of `work`: those of this thread, and of all that Wakeline runs for it.
///
/// What other threads and tasks emit meanwhile is not in the trace, but an assertion fails if those
/// events would make it fail. To record them too, use [`#[wakeline::test]`](wakeline_macros::test)
/// or [`current_scope`](wakeline_core::current_scope).
///
/// `work` returns nothing, so that no `Result` or future is dropped unseen. See [`record_with`] and
/// [`record_async`], and [`Recorder`] for the options.
///
/// ```
/// use wakeline::prelude::*;
///
/// let trace = record(|| marker("here"));
/// assert_eq!(trace.only::<ProfileEvent>()[0].name, "here");
/// ```
pub fn record<R: Nothing>(work: impl FnOnce() -> R) -> Trace {
    Recorder::all().record(work)
}

/// Like [`record`], and returns the value of `work` too.
///
/// ```
/// # use wakeline::prelude::*;
/// let (number, trace) = record_with(|| "7".parse::<u8>());
/// assert_eq!(number, Ok(7));
/// contains_none!(trace, AllocateData);
/// ```
pub fn record_with<T>(work: impl FnOnce() -> T) -> (T, Trace) {
    Recorder::all().record_with(work)
}

/// Records a future, on whichever threads poll it. Tasks that it spawns need
/// [`Scope::wrap`](wakeline_core::Scope::wrap).
///
/// ```
/// # use wakeline::prelude::*;
/// async fn test() {
///     let trace = record_async(async { marker("sent") }).await;
///     contains_exactly!(trace, [ProfileEvent { name: "sent" }]);
/// }
/// # let mut context = std::task::Context::from_waker(std::task::Waker::noop());
/// # assert!(std::pin::pin!(test()).poll(&mut context).is_ready());
/// ```
pub fn record_async<F: IntoFuture<Output = ()>>(work: F) -> impl Future<Output = Trace> {
    Recorder::all().record_async(work)
}

/// Records every thread of the process while `work` runs, those of other tests included.
///
/// ```
/// # use wakeline::prelude::*;
/// let trace = record_all(|| std::thread::spawn(|| marker("no scope")).join().unwrap());
/// contains_in_order!(trace, [ProfileEvent { name: "no scope" }]);
/// ```
pub fn record_all<R: Nothing>(work: impl FnOnce() -> R) -> Trace {
    Recorder::all().process_wide().record(work)
}

/// Sets up a recording of the events in `S`: one event type, an `#[event_set]`, or all.
///
/// ```
/// use wakeline::prelude::*;
///
/// let recording = Recorder::<ProfileEvent>::new().keep_last(2).start();
/// for name in ["a", "b", "c"] {
///     let _step = region("step");
///     marker(name);
/// }
/// let trace = recording.finish();
/// assert_eq!((trace.len(), trace.loss().before), (2, 1));
/// ```
#[must_use = "nothing is recorded until `record` or `start` is called"]
pub struct Recorder<S: ?Sized = dyn AnyEvent> {
    filter: Option<Filter>,
    bound: Option<usize>,
    clock: Clock,
    strict: bool,
    is_process_wide: bool,
    set: PhantomData<fn(&S)>,
}

/// The result of the closure of [`record`], which is `()`.
#[diagnostic::on_unimplemented(
    message = "the closure of `record` must return nothing, so that no result is dropped unseen",
    label = "this gives a `{Self}`",
    note = "for async code, write `record_async(async {{ .. }}).await`",
    note = "to get the value too, write `let (value, trace) = record_with(|| ..)`; to drop it, end the closure with `;`"
)]
pub trait Nothing {}

#[diagnostic::do_not_recommend]
impl Nothing for () {}

/// Names the type `!`, which a closure has if it ends in a panic.
pub trait Returns {
    type Output;
}

impl<R> Returns for fn() -> R {
    type Output = R;
}

#[diagnostic::do_not_recommend]
impl Nothing for <fn() -> ! as Returns>::Output {}

impl Recorder {
    /// A recorder of events of every type.
    pub fn all() -> Self {
        Self::new()
    }
}

impl<S: EventSet + ?Sized> Default for Recorder<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: EventSet + ?Sized> Recorder<S> {
    /// A recorder of every event in `S`.
    pub fn new() -> Self {
        let (is_process_wide, set) = (false, PhantomData);
        Self { filter: None, bound: None, clock: Clock::None, strict: false, is_process_wide, set }
    }

    /// Keeps only the events that `filter` and any earlier filters accept.
    pub fn filter<M>(self, filter: impl IntoFilter<M>) -> Self {
        Self { filter: Some(Filter::after(self.filter, filter)), ..self }
    }

    /// Keeps only the last `count` events. While recording, it holds at most twice as many for each
    /// running thread. [`Trace::loss`] says how many were discarded, and an assertion that would
    /// need them fails.
    pub fn keep_last(self, count: usize) -> Self {
        Self { bound: Some(count), ..self }
    }

    /// Takes the time at each event, for `within` and [`Trace::time`]. With the feature `tokio`, that is
    /// tokio's time, which a test may have paused. `wasm32-unknown-unknown` has no
    /// clock, so there the trace has no times.
    pub fn timed(self) -> Self {
        match self.clock {
            Clock::None => Self { clock: default_clock(), ..self },
            _ => self,
        }
    }

    /// Like [`timed`](Self::timed), with a clock of your own, such as a simulation's. `now`
    /// is called on the thread that emits. It gives an `Instant` of std or of tokio, or a `Duration` since any start.
    ///
    /// ```
    /// use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    /// use std::time::Duration;
    /// use wakeline::prelude::*;
    ///
    /// static SECONDS: AtomicU64 = AtomicU64::new(0);
    /// let trace = Recorder::all().clock(|| Duration::from_secs(SECONDS.load(Relaxed))).record(|| {
    ///     marker("asked");
    ///     SECONDS.store(30, Relaxed);
    ///     marker("answered");
    /// });
    /// assert_eq!(trace.time(1).unwrap() - trace.time(0).unwrap(), Duration::from_secs(30));
    /// ```
    pub fn clock<M, T: ClockReading<M>>(self, now: impl Fn() -> T + Send + Sync + 'static) -> Self {
        let custom = |start: Instant| Clock::Custom(Box::new(move || now().to_instant(start)));
        Self { clock: HAS_CLOCK.then(Instant::now).map_or(Clock::None, custom), ..self }
    }

    /// Makes the recording panic at its end if it missed any event of a thread or task outside its
    /// scope. Assertions notice such events by themselves. This protects the conclusions that you
    /// draw from `len` or `iter`.
    pub fn strict(self) -> Self {
        Self { strict: true, ..self }
    }

    /// Records every thread of the process, whatever its scope.
    pub fn process_wide(self) -> Self {
        Self { is_process_wide: true, ..self }
    }

    /// Records `work`, as [`record`] does.
    #[track_caller]
    pub fn record<R: Nothing>(self, work: impl FnOnce() -> R) -> Trace<S> {
        self.record_with(work).1
    }

    /// Records `work`, and returns its value too.
    #[track_caller]
    pub fn record_with<T>(self, work: impl FnOnce() -> T) -> (T, Trace<S>) {
        let recording = self.start();
        (work(), recording.finish())
    }

    /// Records a future, as [`record_async`] does.
    pub fn record_async<F>(self, work: F) -> impl Future<Output = Trace<S>>
    where
        F: IntoFuture<Output = ()>,
    {
        let recorded = self.record_async_with(work);
        async { recorded.await.1 }
    }

    /// Records a future, and returns its value too.
    pub fn record_async_with<F: IntoFuture>(
        self,
        work: F,
    ) -> impl Future<Output = (F::Output, Trace<S>)> {
        let strict = self.strict;
        Collector::in_task(self.options(), move |collector| {
            // This may emit, so a process-wide recording must be registered by now.
            let work = work.into_future();
            async move {
                let running = Running::begin(collector, TypeSet::of::<S>(), strict);
                (work.await, running.finish(None).cast())
            }
        })
    }

    /// Records from now until [`Recording::finish`].
    #[track_caller]
    pub fn start(self) -> Recording<S> {
        let strict = self.strict;
        let (collector, home) = Collector::on_this_thread(self.options());
        let running = Running::begin(collector, TypeSet::of::<S>(), strict);
        Recording { running, home, waited: Cursor::default(), set: PhantomData }
    }

    fn options(self) -> CollectorOptions {
        let Self { filter, bound, clock, is_process_wide, .. } = self;
        CollectorOptions { interest: Interest::in_set::<S>(filter), bound, clock, is_process_wide }
    }
}
