//! Collects events into a trace.

use std::any::TypeId;
use std::future::{Future, IntoFuture};
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use super::local::{new_place, this_thread, with_local};
use super::scope::{Reach, Registration, Scope};
use super::sink::{Interest, Sink, Target};
use super::store::{HomeLane, Lane, Store};
use super::watch::{Watch, Watching};
use super::{Filter, IntoFilter};
use crate::event::{AnyEvent, EventSet};
use crate::trace::Trace;
use crate::trace::evidence::{Claim, Gap, ThreadInfo};

/// Gives what the recorder with this serial and these types would miss, at this moment, of another library's events.
type Audit = fn(serial: u64, includes: fn(TypeId) -> bool) -> Vec<Arc<Gap>>;

static AUDIT: OnceLock<Audit> = OnceLock::new();

/// Has each recording ask `audit` when it begins and when it ends.
#[cfg_attr(not(feature = "tracing"), allow(dead_code))]
pub(crate) fn audit_with(audit: Audit) {
    AUDIT.get_or_init(|| audit);
}

/// Records the events of `work`: those of this thread, and of all that Wakeline runs for it.
///
/// What other threads and tasks emit meanwhile is kept aside, and an assertion fails if those events
/// would make it fail. To record them too, use [`#[wakeline::test]`](crate::test) or
/// [`current_scope`](crate::current_scope).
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
pub fn record(work: impl FnOnce()) -> Trace {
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

/// Records a future, on whichever threads poll it. Tasks that it spawns need [`Scope::wrap`].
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
pub fn record_all(work: impl FnOnce()) -> Trace {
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
    timed: bool,
    strict: bool,
    reach: Reach,
    set: PhantomData<fn(&S)>,
}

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
        let (reach, set) = (Reach::Thread, PhantomData);
        Self { filter: None, bound: None, timed: false, strict: false, reach, set }
    }

    /// Keeps only the events that `filter` and any earlier filters accept.
    pub fn filter<M>(self, filter: impl IntoFilter<M>) -> Self {
        Self { filter: Some(Filter::after(self.filter, filter)), ..self }
    }

    /// Keeps the last `count` events, and holds at most twice as many for each running thread.
    /// [`Trace::loss`] says how many were let go, and an assertion that would need them fails.
    pub fn keep_last(self, count: usize) -> Self {
        Self { bound: Some(count), ..self }
    }

    /// Takes the host's time at each event, for [`Trace::time`]. `wasm32-unknown-unknown` has no
    /// clock, so there the trace has no times.
    pub fn timed(self) -> Self {
        Self { timed: !cfg!(all(target_family = "wasm", target_os = "unknown")), ..self }
    }

    /// Makes the recording panic at its end if it missed any event of a thread or task outside its
    /// scope. Assertions do not need this. It protects conclusions that you draw from `len` or `iter`.
    pub fn strict(self) -> Self {
        Self { strict: true, ..self }
    }

    /// Hears every thread of the process, whatever its scope.
    pub fn process_wide(self) -> Self {
        Self { reach: Reach::Process, ..self }
    }

    /// Records `work`, as [`record`] does.
    #[track_caller]
    pub fn record(self, work: impl FnOnce()) -> Trace<S> {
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
        mut self,
        work: F,
    ) -> impl Future<Output = (F::Output, Trace<S>)> {
        if self.reach == Reach::Thread {
            self.reach = Reach::Chosen;
        }
        let (is_scoped, place) = (self.reach.granted() == Reach::Chosen, new_place(true));
        let (mut running, watch) = self.register(place.thread);
        let scope = Scope::fork(is_scoped.then(|| Arc::clone(&running.registration.sink)));
        let work = work.into_future();
        scope.wrap_at(place, async move {
            running.begin(watch);
            (work.await, running.finish(None))
        })
    }

    /// Records from now until [`Recording::finish`].
    pub fn start(self) -> Recording<S> {
        let thread = with_local(|local| {
            local.prepare();
            local.place.get().thread
        });
        let (mut running, watch) = self.register(thread);
        running.begin(watch);
        let home = Home { serial: running.registration.sink.serial, lane: HomeLane::default() };
        with_local(|local| local.homes.borrow_mut().push((home.serial, Rc::clone(&home.lane))));
        Recording { running, home }
    }

    /// `thread` is the number of the thread or task that the recording belongs to.
    fn register(self, thread: u32) -> (Running<S>, Option<Watch>) {
        let store = Arc::new(Store::new(self.bound, self.timed, thread));
        let sink = Sink::new(Interest::in_set::<S>(self.filter), Target::Store(store));
        let watch = (self.reach.granted() != Reach::Process).then(|| Watch::new(Arc::clone(&sink)));
        let running = Running {
            recorder: watch.is_some().then(this_thread),
            registration: Registration::new(sink, self.reach),
            watching: None,
            audited: Vec::new(),
            strict: self.strict,
            set: PhantomData,
        };
        (running, watch)
    }
}

/// A recording in progress. Recordings may nest and overlap. Dropping one discards its events.
#[must_use = "the recording is discarded when this is dropped"]
pub struct Recording<S: ?Sized = dyn AnyEvent> {
    running: Running<S>,
    home: Home,
}

impl<S: EventSet + ?Sized> Recording<S> {
    /// Ends the recording, for all threads at one moment.
    ///
    /// # Panics
    ///
    /// If it is [strict](Recorder::strict) and has missed events.
    #[track_caller]
    pub fn finish(self) -> Trace<S> {
        self.running.finish(Some(self.home.lane.take()))
    }
}

struct Home {
    serial: u64,
    lane: HomeLane,
}

impl Drop for Home {
    fn drop(&mut self) {
        with_local(|local| local.homes.borrow_mut().retain(|(serial, _)| *serial != self.serial));
    }
}

struct Running<S: ?Sized> {
    registration: Registration,
    /// The thread that started it, unless it hears all threads.
    recorder: Option<Arc<ThreadInfo>>,
    watching: Option<Watching>,
    /// What the audit found when it began.
    audited: Vec<Arc<Gap>>,
    strict: bool,
    set: PhantomData<fn(&S)>,
}

impl<S: ?Sized> Running<S> {
    fn store(&self) -> &Store {
        self.registration.sink.store().expect("a recorder's sink is a store")
    }
}

impl<S: EventSet + ?Sized> Running<S> {
    fn begin(&mut self, watch: Option<Watch>) {
        self.audited = self.audit();
        self.watching = watch.map(Watch::start);
    }

    fn audit(&self) -> Vec<Arc<Gap>> {
        AUDIT.get().map_or_else(Vec::new, |audit| audit(self.registration.sink.serial, S::includes))
    }

    #[track_caller]
    fn finish(mut self, home: Option<Lane>) -> Trace<S> {
        let (mut lanes, mut asides) = self.store().close();
        lanes.extend(home);
        let trace = self.store().trace(lanes, &mut asides);
        let mut gaps: Vec<_> =
            asides.into_iter().flat_map(|it| it.into_gaps(self.recorder.as_ref())).collect();
        if let Some(filter) = &self.registration.sink.interest.filter {
            gaps = filter.account_for(gaps);
        }
        let (mut at_end, at_start) = (self.audit(), std::mem::take(&mut self.audited));
        at_end.retain(|gap| !at_start.iter().any(|known| Arc::ptr_eq(known, gap)));
        let trace = trace.with_gaps(gaps.into_iter().map(Arc::new).chain(at_start).chain(at_end));
        if let Some(doubt) = self.strict.then(|| trace.evidence().doubt(Claim::NoStrays)).flatten()
        {
            let missed = trace.unscoped();
            panic!(
                "a strict recording missed {missed} event(s) from threads with no scope or an older one: {doubt}"
            );
        }
        trace
    }
}

impl<S: ?Sized> Drop for Running<S> {
    fn drop(&mut self) {
        // A scope may keep the sink for long, and should not keep its events.
        self.store().close();
    }
}

impl<S: EventSet + ?Sized> Trace<S> {
    /// The number of events, then each on a line of its own, with every field as it is.
    ///
    /// ```
    /// # use wakeline::prelude::*;
    /// let report = record(|| marker("here")).report();
    /// assert_eq!(report, "1 event recorded\n- ProfileEvent { name: \"here\" }\n");
    /// ```
    pub fn report(&self) -> String {
        let plural = if self.len() == 1 { "" } else { "s" };
        let let_go = match self.loss().before {
            0 => String::new(),
            count => format!(", after {count} that the recorder let go"),
        };
        let events: String = self.stored().map(|event| format!("- {event}\n")).collect();
        format!("{} event{plural} recorded{let_go}\n{events}", self.len())
    }
}
