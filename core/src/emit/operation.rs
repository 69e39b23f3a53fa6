//! The events that execution spaces emit in pairs.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::recipients::Recipients;
use super::single::emit_with;
use crate::buffer::log::EventLog;
use crate::context::device_time::{DeviceClock, DeviceSpan, DeviceStamp};
use crate::dispatch::current::{nobody_listens, private_route_to, route, route_to};
use crate::dispatch::observer::PairId;
use crate::dispatch::route::Route;
use crate::dispatch::sink::{NO_ID, Sink, Sinks, in_order};
use crate::error::{Error, Result};
use crate::event::built_in::{
    AllocateData, Allocation, BeginParallelFor, DeallocateData, EndParallelFor, GraphSubmit,
    Record, Wait,
};
use crate::event::pair::PairEvent;

/// Emits a Begin with a fresh id now, and its End when the guard is dropped. `clock` is stamped
/// after the one and before the other if a listener wants device time.
#[inline(always)]
pub fn operation<'c, Begin: PairEvent, End: PairEvent>(
    clock: Option<&'c dyn DeviceClock>,
    begin: impl FnOnce(u64) -> Begin,
) -> Operation<'c, End> {
    if nobody_listens() {
        return Operation(None, PhantomData);
    }
    let mut operation = Operation(None, PhantomData);
    operation.begin(clock, begin, false);
    operation
}

/// Like [`operation`], for work into which a test can inject an error. The End then follows at once.
#[inline(always)]
pub fn fallible_operation<'c, Begin: PairEvent, End: PairEvent>(
    clock: Option<&'c dyn DeviceClock>,
    begin: impl FnOnce(u64) -> Begin,
) -> Result<Operation<'c, End>> {
    // Returning early lets the compiler see that the guard is empty, and leave out its drop.
    if nobody_listens() {
        return Ok(Operation(None, PhantomData));
    }
    let mut operation = Operation(None, PhantomData);
    operation.begin(clock, begin, true).map_or(Ok(operation), Err)
}

/// A launch, copy or fence that has begun. See [`operation`].
#[must_use = "the operation ends when this is dropped"]
pub struct Operation<'c, End: PairEvent>(Option<Heard<'c>>, PhantomData<End>);

struct Heard<'c> {
    recipients: Recipients,
    id: PairId,
    started: Option<(&'c dyn DeviceClock, Arc<dyn DeviceStamp>, Instant)>,
}

impl<'c, End: PairEvent> Operation<'c, End> {
    #[inline(never)]
    fn begin<Begin: PairEvent>(
        &mut self,
        clock: Option<&'c dyn DeviceClock>,
        begin: impl FnOnce(u64) -> Begin,
        can_fail: bool,
    ) -> Option<Error> {
        let route = route().filter(|route| route.is_wanted(&Begin::TYPES))?;
        let id = route.draw_pair_id(&Begin::TYPES);
        self.announce(&route, clock, id, begin(id.own), can_fail)
    }

    #[inline]
    fn announce(
        &mut self,
        route: &Route,
        clock: Option<&'c dyn DeviceClock>,
        id: PairId,
        begin: impl PairEvent,
        can_fail: bool,
    ) -> Option<Error> {
        // The guard is armed first, so that the End is emitted if a listener panics.
        let heard = self.0.insert(Heard { recipients: Recipients::on(route), id, started: None });
        let error = route.send_half(begin, id, (route.thread, None), can_fail);
        heard.started = clock
            .filter(|_| timers(route).next().is_some())
            .map(|clock| (clock, clock.stamp(), Instant::now()));
        error
    }

    #[inline(never)]
    fn end(&mut self) {
        let Some(Heard { recipients, id, started }) = self.0.take() else { return };
        let device = started.map(|(clock, start, launched)| {
            let launch = launched.elapsed();
            DeviceSpan { start, stop: clock.stamp(), launch }
        });
        let (route, thread) = recipients.into_route();
        route.send_half(End::default().with_id(id.own), id, (thread, device), false);
    }
}

impl<End: PairEvent> Drop for Operation<'_, End> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0.is_some() {
            self.end();
        }
    }
}

fn timers(route: &Route) -> impl Iterator<Item = &Arc<Sink>> {
    route.sinks.iter().filter(|sink| sink.interest.device_time)
}

/// Whether a profile or a timer listener hears this thread.
#[inline]
pub fn is_timed() -> bool {
    !nobody_listens() && route().is_some_and(|route| timers(&route).next().is_some())
}

/// Far above all drawn ids, so that no listener's count is moved.
pub const FIRST_PASS_ID: u64 = 1 << 63;

/// Shows work that has no events of its own, such as a pass of a graph, to profiles and timer
/// listeners as a `parallel_for`. No other listener can tell.
#[inline]
pub fn timed_pass<'c>(
    clock: Option<&'c dyn DeviceClock>,
    name: &str,
    dev_id: u32,
) -> Operation<'c, EndParallelFor> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(FIRST_PASS_ID);
    let mut operation = Operation(None, PhantomData);
    let Some(route) = route() else { return operation };
    let event_id = NEXT_ID.fetch_add(1, Relaxed);
    let begin = BeginParallelFor { name: name.into(), dev_id, event_id };
    let route = private_route_to(&timers(&route).cloned().collect());
    operation.announce(&route, clock, PairId::same(event_id), begin, false);
    operation
}

/// A [`Record`] that has been emitted, and can be waited for on any thread and in any scope.
pub struct Recorded(PairId);

impl Recorded {
    /// Emits a [`Record`] on the instance `dev_id`.
    #[inline]
    pub fn on(dev_id: u32) -> Self {
        let Some(route) = (!nobody_listens()).then(route).flatten() else {
            return Self(PairId::same(NO_ID));
        };
        let id = route.draw_pair_id(&Record::TYPES);
        route.send_half(Record { dev_id, event_id: id.own }, id, (route.thread, None), false);
        Self(id)
    }

    /// Emits a [`Wait`] for it on the instance `dev_id`.
    #[inline]
    pub fn wait_on(self, dev_id: u32) {
        if let Some(route) = (!nobody_listens()).then(route).flatten() {
            route.send_half(
                Wait { dev_id, event_id: self.0.own },
                self.0,
                (route.thread, None),
                false,
            );
        }
    }
}

/// Emits `submit`. `nodes` gives the Begins that the graph's nodes would have as direct launches, so
/// that no recording takes their absence for proof. A test can inject an error here.
#[inline]
pub fn graph_submitted<'a>(
    submit: GraphSubmit,
    nodes: impl Fn() -> &'a Arc<EventLog>,
) -> Result<()> {
    let route = (!nobody_listens()).then(route).flatten();
    route.and_then(|route| route.send_graph(&submit, &nodes)).map_or(Ok(()), Err)
}

/// Emits [`AllocateData`]. If a test injects an error here, the caller frees the block again.
#[inline]
pub fn allocated(alloc: impl FnOnce() -> Allocation) -> Result<Allocated> {
    let Some(route) = (!nobody_listens()).then(route).flatten() else { return Ok(Allocated(None)) };
    route.send_fallible::<Error>(AllocateData { alloc: alloc() })?;
    Ok(Allocated(Some(Arc::clone(&route.sinks))))
}

/// Remembers who heard of an allocation.
#[derive(Default)]
pub struct Allocated(Option<Sinks>);

impl Allocated {
    /// Emits [`DeallocateData`], also to those who heard of the allocation and do not hear this
    /// thread: they would take the block for a leak.
    #[inline]
    pub fn free(&self, alloc: impl FnOnce() -> Allocation) {
        let event = || DeallocateData { alloc: alloc() };
        let Some(earlier) = &self.0 else { return emit_with(event) };
        let present = route().map(|route| Arc::clone(&route.sinks)).unwrap_or_default();
        if Arc::ptr_eq(earlier, &present) {
            return route_to(earlier).send(event());
        }
        let mut sinks: Vec<_> = earlier.iter().chain(&*present).cloned().collect();
        sinks.retain(|sink| sink.is_open());
        route_to(&in_order(sinks)).send(event());
    }
}

/// The events of a launch with nothing between them, for the benchmarks.
#[inline(always)]
pub fn launch_events(name: &str, dev_id: u32) {
    let begin = |event_id| BeginParallelFor { name: name.into(), dev_id, event_id };
    drop(fallible_operation::<_, EndParallelFor>(None, begin));
}
