//! Remembers who heard something begin, so that the same sinks hear it end.

use std::rc::Rc;

use crate::dispatch::current::{private_route_to, route_to};
use crate::dispatch::route::Route;
use crate::dispatch::sink::Sinks;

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

    /// The route to these sinks, and the thread on whose behalf to send the end.
    #[inline]
    pub fn into_route(self) -> (Rc<Route>, u32) {
        let route =
            if self.is_private { private_route_to(&self.sinks) } else { route_to(&self.sinks) };
        route.take_back(self.sinks);
        (route, self.thread)
    }
}
