//! Collects the events of one recording. `Recorder`, in `wakeline-trace`, makes a trace of them.

use std::future::Future;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Waker;
use std::time::Instant;

use super::registration::{Reach, Registration};
use crate::buffer::collected::Collected;
use crate::buffer::lanes::{Clock, HomeLane, RecordingBuffer};
use crate::context::thread_info::ThreadInfo;
use crate::dispatch::current::{this_thread, with_prepared_thread};
use crate::dispatch::registry::{self, Watch};
use crate::dispatch::sink::{Interest, Sink, Target};
use crate::dispatch::thread_state::{ThreadState, new_thread_point, with_thread};
use crate::filter::Filter;
use crate::scope::Scope;

/// What a recording takes.
pub struct CollectorOptions {
    /// The types, and the filter.
    pub interest: Interest,
    /// How many of the latest events it must keep, unless it keeps all.
    pub bound: Option<usize>,
    /// The clock that it reads at each event.
    pub clock: Clock,
    /// Whether it hears every thread, whatever its scope.
    pub is_process_wide: bool,
}

/// A running recording. Dropping it discards the events.
pub struct Collector {
    registration: Registration,
    /// For a scoped recording, its watch.
    scoped: Option<Arc<Watch>>,
}

/// The lane of the thread that started a recording. It needs no lock, and so cannot leave that thread.
pub struct Home {
    serial: u64,
    lane: HomeLane,
}

impl Collector {
    /// Starts to record this thread, and the scopes that are taken from it.
    #[track_caller]
    pub fn on_this_thread(options: CollectorOptions) -> (Self, Home) {
        let thread = with_prepared_thread(|thread| thread.point.get().thread);
        let collector = Self::register(options, Reach::Thread, thread);
        let home = Home { serial: collector.serial(), lane: HomeLane::default() };
        with_thread(|thread| thread.homes.borrow_mut().push((home.serial, Rc::clone(&home.lane))));
        (collector, home)
    }

    /// Records the future that `task` makes, on whichever threads poll it.
    pub fn in_task<F: Future, M: FnOnce(Self) -> F>(
        options: CollectorOptions,
        task: M,
    ) -> impl Future<Output = F::Output> + use<F, M> {
        let point = new_thread_point(true);
        let collector = Self::register(options, Reach::Chosen, point.thread);
        let own = collector.scoped.as_ref().map(|watch| Arc::clone(&watch.sink));
        Scope::fork(own).wrap_at(point, task(collector))
    }

    #[track_caller]
    fn register(options: CollectorOptions, scoped: Reach, thread: u32) -> Self {
        let CollectorOptions { interest, bound, clock, is_process_wide } = options;
        let reach = if is_process_wide { Reach::Process } else { scoped }.granted();
        let buffer = Arc::new(RecordingBuffer::new(bound, clock, thread));
        let sink = Sink::new(interest, Target::Recorder(buffer));
        let scoped = (reach != Reach::Process).then(|| {
            let scope = with_thread(ThreadState::heard_scope);
            let outer = scope.iter().flat_map(|it| &it.sinks).map(|it| it.serial).collect();
            Arc::new(Watch { sink: Arc::clone(&sink), outer, recorder: this_thread() })
        });
        Self { registration: Registration::new(sink, reach), scoped }
    }

    /// From now on, threads outside a scoped recording set their events aside for it.
    pub fn watch_other_threads(&self) {
        if let Some(watch) = &self.scoped {
            registry::edit(|registry| registry.watches.push(Arc::clone(watch)));
        }
    }

    /// Its place in the order of registration.
    pub fn serial(&self) -> u64 {
        self.registration.sink.serial
    }

    /// See [`CollectorOptions::bound`].
    pub fn bound(&self) -> Option<usize> {
        self.buffer().bound
    }

    /// The recording's filter.
    pub fn filter(&self) -> Option<&Filter> {
        self.registration.sink.interest.filter.as_ref()
    }

    /// Whether its clock shows the host's time. A runtime's clock does until a test pauses it.
    pub fn has_host_times(&self) -> bool {
        match &self.buffer().clock {
            Clock::Host => true,
            Clock::Runtime(now) => {
                let (before, reading, after) = (Instant::now(), now(), Instant::now());
                reading.is_none_or(|reading| (before..=after).contains(&reading))
            }
            Clock::None | Clock::Custom(_) => false,
        }
    }

    fn buffer(&self) -> &RecordingBuffer {
        self.registration.sink.buffer().expect("a recorder's sink is a buffer")
    }

    /// The number of the thread or task that started the recording.
    pub fn recording_thread(&self) -> u32 {
        self.buffer().recording_thread
    }

    /// The thread that started the recording, unless it hears all threads.
    pub fn recorder(&self) -> Option<&Arc<ThreadInfo>> {
        self.scoped.as_ref().map(|watch| &watch.recorder)
    }

    /// Takes the events since the last cut, from all threads at one moment. The next event wakes `waiter`.
    pub fn cut(&self, home: &Home, waiter: Option<&Waker>) -> Collected {
        let (mut lanes, asides) = self.buffer().cut(waiter);
        lanes.extend(home.lane.borrow_mut().cut());
        Collected::of_lanes(lanes, asides)
    }

    /// Ends the recording, for all threads at one moment, and takes the events since the last cut.
    pub fn finish(&self, home: Option<&Home>) -> Collected {
        let (mut lanes, asides) = self.buffer().close();
        lanes.extend(home.map(|home| home.lane.take()));
        Collected::of_lanes(lanes, asides)
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        // A scope may keep the sink for long, and should not keep its events.
        self.buffer().close();
        if let Some(own) = &self.scoped {
            registry::edit(|registry| registry.watches.retain(|watch| !Arc::ptr_eq(watch, own)));
        }
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        with_thread(|thread| thread.homes.borrow_mut().retain(|(it, _)| *it != self.serial));
    }
}
