//! Remembers who heard something begin, so that the same sinks hear it end.

use crate::context::device_time::DeviceSpan;
use crate::dispatch::current::{private_route_to, route_to};
use crate::dispatch::route::Route;
use crate::dispatch::sink::Sinks;
use crate::event::traits::Event;

/// The sinks that heard a Begin or a push. They and no others hear its end, as an event of the same thread.
pub(super) struct Recipients {
    sinks: Sinks,
    thread: u32,
    /// Whether the route was private, so that no other recording may set the end aside.
    is_private: bool,
}

impl Recipients {
    #[inline]
    pub fn on(route: &Route) -> Self {
        Self { sinks: route.lend_sinks(), thread: route.thread, is_private: route.is_private }
    }

    #[inline(never)]
    pub fn tell<E: Event>(self, event: E, device: Option<DeviceSpan>) {
        let route =
            if self.is_private { private_route_to(&self.sinks) } else { route_to(&self.sinks) };
        route.take_back(self.sinks);
        route.send_as(event, self.thread, device);
    }
}
