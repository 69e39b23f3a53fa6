//! The events that execution spaces emit in pairs.

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::recipients::Recipients;
use super::single::{emit, emit_with};
use crate::buffer::log::EventLog;
use crate::context::device_time::{DeviceClock, DeviceSpan, DeviceStamp};
use crate::dispatch::current::{nobody_listens, private_route_to, route, route_to};
use crate::dispatch::route::Route;
use crate::dispatch::sink::{NO_ID, Sink, Sinks, in_order};
use crate::event::built_in::{
    AllocateData, Allocation, BeginParallelFor, DeallocateData, EndDeepCopy, EndFence,
    EndParallelFor, EndParallelReduce, EndParallelScan, GraphSubmit, Record, Wait,
};
use crate::event::traits::Event;

/// An event that ends an operation.
pub trait EndEvent: Event {
    /// The End with this id.
    fn of(event_id: u64) -> Self;
}

macro_rules! endings {
    ($($end:ident),+) => {$(
        impl EndEvent for $end {
            fn of(event_id: u64) -> Self {
                Self { event_id }
            }
        }
    )+};
}

endings!(EndParallelFor, EndParallelReduce, EndParallelScan, EndFence, EndDeepCopy);

/// Emits a Begin with a fresh id now, and its End when the guard is dropped. `clock` is stamped
/// after the one and before the other if a listener wants device time.
#[inline(always)]
pub fn operation<'c, Begin: Event, End: EndEvent>(
    clock: Option<&'c dyn DeviceClock>,
    begin: impl FnOnce(u64) -> Begin,
) -> Operation<'c, End> {
    if nobody_listens() { Operation(None, PhantomData) } else { Operation::begin(clock, begin) }
}

/// A launch, copy or fence that has begun. See [`operation`].
#[must_use = "the operation ends when this is dropped"]
pub struct Operation<'c, End: EndEvent>(Option<Heard<'c>>, PhantomData<End>);

struct Heard<'c> {
    recipients: Recipients,
    event_id: u64,
    started: Option<(&'c dyn DeviceClock, Arc<dyn DeviceStamp>, Instant)>,
}

impl<'c, End: EndEvent> Operation<'c, End> {
    #[inline(never)]
    fn begin<Begin: Event>(
        clock: Option<&'c dyn DeviceClock>,
        begin: impl FnOnce(u64) -> Begin,
    ) -> Self {
        let types = [TypeId::of::<Begin>(), TypeId::of::<End>()];
        if let Some(route) = route()
            && let Some(event_id) =
                route.draw_id(&types).or_else(|| route.is_wanted(&types).then_some(NO_ID))
        {
            return Self::announce(&route, clock, event_id, begin(event_id));
        }
        Self(None, PhantomData)
    }

    #[inline]
    fn announce(
        route: &Route,
        clock: Option<&'c dyn DeviceClock>,
        event_id: u64,
        begin: impl Event,
    ) -> Self {
        // The guard is armed first, so that the End is emitted if a listener panics.
        let mut operation = Self(None, PhantomData);
        let recipients = Recipients::on(route);
        let heard = operation.0.insert(Heard { recipients, event_id, started: None });
        route.send(begin);
        heard.started = clock
            .filter(|_| timers(route).next().is_some())
            .map(|clock| (clock, clock.stamp(), Instant::now()));
        operation
    }

    #[inline(never)]
    fn end(&mut self) {
        let Some(Heard { recipients, event_id, started }) = self.0.take() else { return };
        let device = started.map(|(clock, start, launched)| {
            let launch = launched.elapsed();
            DeviceSpan { start, stop: clock.stamp(), launch }
        });
        recipients.tell(End::of(event_id), device);
    }
}

impl<End: EndEvent> Drop for Operation<'_, End> {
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
    let Some(route) = route() else { return Operation(None, PhantomData) };
    let event_id = NEXT_ID.fetch_add(1, Relaxed);
    let begin = BeginParallelFor { name: name.into(), dev_id, event_id };
    Operation::announce(
        &private_route_to(&timers(&route).cloned().collect()),
        clock,
        event_id,
        begin,
    )
}

/// A fresh id if someone listens to `A` or to `B`, and `u64::MAX` otherwise.
#[inline]
pub fn event_id_for<A: Event, B: Event>() -> u64 {
    if nobody_listens() {
        return NO_ID;
    }
    let types = [TypeId::of::<A>(), TypeId::of::<B>()];
    route().and_then(|route| route.draw_id(&types)).unwrap_or(NO_ID)
}

/// Emits a [`Record`] on the instance `from`, and a [`Wait`] for it on `to`.
#[inline]
pub fn record_and_wait(from: u32, to: u32) {
    let event_id = event_id_for::<Record, Wait>();
    emit(Record { dev_id: from, event_id });
    emit(Wait { dev_id: to, event_id });
}

/// Emits `submit`. `nodes` gives the Begins that the graph's nodes would have as direct launches, so
/// that no recording takes their absence for proof.
#[inline]
pub fn graph_submitted<'a>(submit: GraphSubmit, nodes: impl FnOnce() -> &'a Arc<EventLog>) {
    if !nobody_listens()
        && let Some(route) = route()
    {
        route.send_graph(&submit, nodes);
    }
}

/// Emits [`AllocateData`].
#[inline]
pub fn allocated(alloc: impl FnOnce() -> Allocation) -> Allocated {
    if nobody_listens() {
        return Allocated(None);
    }
    let Some(route) = route() else { return Allocated(None) };
    route.send(AllocateData { alloc: alloc() });
    Allocated(Some(Arc::clone(&route.sinks)))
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
    drop(operation::<_, EndParallelFor>(None, begin));
}
