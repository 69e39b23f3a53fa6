//! The forms of `emit` that give a test more control: one that can fail, and one that can yield.

use std::future::poll_fn;

use super::single::emit;
use crate::dispatch::current::{nobody_listens, route, try_store};
use crate::dispatch::steer::{self, Stops};
use crate::event::traits::Event;

/// Emits `event`, and returns `Ok` unless a test has injected an error of the type `E` there.
///
/// With nothing injected, it costs what [`emit`] does.
///
/// ```
/// use std::io;
/// use wakeline::prelude::*;
///
/// #[derive(Event, Debug, Clone)]
/// struct Flush { segment: u32 }
///
/// fn flush(segment: u32) -> io::Result<()> {
///     fallible::<io::Error>(Flush { segment })?;
///     Ok(())
/// }
///
/// let _full = inject(step!(Flush { segment: 3 }), || io::Error::other("disk full"));
/// assert!(flush(2).is_ok() && flush(3).is_err());
/// ```
///
/// # Errors
///
/// The injected one.
#[inline(always)]
pub fn fallible<E: 'static>(event: impl Event) -> Result<(), E> {
    #[inline(never)]
    fn store_or_send<E: 'static>(event: impl Event) -> Result<(), E> {
        try_store(event).map_or(Ok(()), send)
    }
    #[inline(never)]
    fn send<E: 'static>(event: impl Event) -> Result<(), E> {
        route().map_or(Ok(()), |route| route.send_fallible(event))
    }
    if nobody_listens() { Ok(()) } else { store_or_send(event) }
}

/// Like [`emit`], but where a test stops the event, the task yields and its thread goes on.
///
/// It needs no particular executor. If nothing stops the event, the future is ready at its first poll.
///
/// ```
/// # use wakeline::prelude::*;
/// #[derive(Event, Debug, Clone)]
/// struct Commit { txn: u64 }
///
/// async fn commit(txn: u64) {
///     emit_async(Commit { txn }).await;
/// }
/// ```
pub async fn emit_async<E: Event>(event: E) {
    // A route belongs to one thread, so none is kept across an `await`.
    let steered = || (!nobody_listens()).then(route).flatten().filter(|route| route.is_steered());
    let Some(mut entry) = steered().map(|route| steer::on_arrival(&route.sinks, &event)) else {
        return emit(event);
    };
    pass(&mut entry).await;
    while !steer::enter(&mut entry) {
        pass(&mut entry).await;
    }
    let (mut stops, fault) = {
        let Some(route) = route() else { return };
        let emission = route.on_delivery(&event, route.own_strand(), None);
        route.deliver_erased(&event, route.thread);
        (emission.stops, emission.fault)
    };
    drop(entry);
    pass(&mut stops).await;
    if let Some((route, fault)) = route().zip(fault) {
        route.raise(&event, fault);
    }
}

async fn pass(stops: &mut Stops) {
    for stop in stops {
        poll_fn(|context| steer::poll(&mut **stop, context)).await;
    }
}
