//! Scopes, listeners, filters and recorders.
//!
//! A `Sink` is a registered recorder or listener. A thread's `Route` leads to the sinks of its
//! `Scope` and of the process. A recorder keeps a lane for each thread, and `order` merges them.
//! What it misses or its filter drops is kept `aside`, and becomes the evidence of its trace.

mod aside;
#[cfg_attr(not(feature = "cpu"), allow(dead_code))]
mod body;
mod calls;
mod emit;
mod filter;
mod keep;
mod listener;
mod local;
#[cfg_attr(not(feature = "exec"), allow(dead_code))]
mod operation;
mod order;
mod origin;
mod payload;
mod recorder;
mod route;
mod scope;
mod section;
mod sink;
mod slot;
#[cfg(feature = "tracing")]
pub(crate) mod span;
mod store;
mod tap;
mod watch;

/// What `order` is built on. The loom model puts its own types here.
mod sync {
    pub use std::sync::atomic::{AtomicBool, AtomicU64};
    pub use std::sync::{Arc, Mutex};
    pub use std::thread::yield_now;

    #[derive(Default)]
    pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

    impl<T> UnsafeCell<T> {
        #[inline(always)]
        pub fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
            access(self.0.get())
        }
    }
}

use std::sync::{Mutex, MutexGuard, PoisonError};

// Which of these are used depends on the spaces that are built.
#[allow(unused_imports)]
pub(crate) use {
    crate::events::bracket::{Begin, Blocks, Brackets, Edge, Handle, Key, number_field},
    body::kernel_body,
    local::{SpanContext, this_thread},
    operation::{Allocated, Ending, FIRST_PASS_ID, Operation},
    operation::{
        allocated, event_id_for, graph_submitted, is_timed, operation, record_and_wait, timed_pass,
    },
    order::SharedLane,
    origin::{DeviceClock, DeviceSpan, DeviceStamp},
    public::*,
    recorder::audit_with,
    scope::{LaunchScope, hear_all_threads, without_scope},
    sink::next_serial,
    tap::{Tap, install_tap},
};

pub(crate) mod public {
    pub use super::emit::Region;
    pub use super::filter::{Filter, IntoFilter};
    pub use super::listener::{FnListener, Listener, Listening, Subscription};
    pub use super::origin::Origin;
    pub use super::prelude::*;
    pub use super::scope::Scope;
    pub use super::section::Section;
    pub use crate::events::bracket::Activity;
}

pub(crate) mod prelude {
    pub use super::emit::{emit, emit_with, marker, next_event_id, region};
    pub use super::filter::{discard, named, of_type, on_space, with_id};
    pub use super::filter::{in_region, in_section, pair, region_boundary};
    pub use super::listener::{listen, listen_all};
    pub use super::recorder::{Recorder, Recording, record, record_all, record_async, record_with};
    pub use super::scope::current_scope;
    pub use super::section::section;
}

pub(crate) mod expansion {
    pub use super::operation::launch_events;
}

/// Locks state that a panic cannot leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
