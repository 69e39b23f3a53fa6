//! Remembers the `tracing` subscribers that the program creates.
//!
//! A thread can use one of them in place of the global subscriber, and `tracing` does not say when
//! it does. So `audit` must allow for what any of them could hide.

use std::backtrace::Backtrace;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use tracing::dispatcher::WeakDispatch;
use tracing::{Dispatch, Metadata};
use wakeline_core::internal::{ThreadInfo, lock, next_serial, this_thread};

use super::probe::{each_level, on_scratch_thread, reaches_layer};
use crate::bridges::tuning::MAX_SUBSCRIBERS;

/// A subscriber that lacks the layer, and so hides every event that goes to it.
pub(super) struct WithoutLayer {
    pub creator: Arc<ThreadInfo>,
    stack: Backtrace,
    was_meant_as_global: OnceLock<bool>,
}

/// A subscriber that has the layer, but may have a filter in front of it.
pub(super) struct WithLayer {
    pub creator: Arc<ThreadInfo>,
    /// Every recording that began before it was made has a lower serial.
    pub serial: u64,
    pub subscriber: WeakDispatch,
    /// The levels that it hid when it was created. They are noted then, since the subscriber may be
    /// dropped before a recording ends.
    pub hidden: Vec<Metadata<'static>>,
}

pub(super) static WITHOUT_LAYER: Mutex<VecDeque<Arc<WithoutLayer>>> = Mutex::new(VecDeque::new());
pub(super) static WITH_LAYER: Mutex<VecDeque<Arc<WithLayer>>> = Mutex::new(VecDeque::new());

fn remember<T>(all: &Mutex<VecDeque<Arc<T>>>, one: T) {
    let mut all = lock(all);
    if all.len() == MAX_SUBSCRIBERS {
        all.pop_front();
    }
    all.push_back(Arc::new(one));
}

pub(super) fn note_without_layer() {
    let (creator, stack) = (this_thread(), Backtrace::force_capture());
    remember(&WITHOUT_LAYER, WithoutLayer { creator, stack, was_meant_as_global: OnceLock::new() });
}

pub(super) fn note_with_layer(subscriber: &Dispatch) {
    let is_hidden = |metadata: &Metadata<'_>| !reaches_layer(|| subscriber.enabled(metadata));
    let hidden = on_scratch_thread(|| each_level().filter(is_hidden).collect());
    let (creator, serial) = (this_thread(), next_serial());
    let subscriber = subscriber.downgrade();
    remember(&WITH_LAYER, WithLayer { creator, serial, subscriber, hidden });
}

impl WithoutLayer {
    /// Whether the subscriber was created in an attempt to set the global one, as test helpers
    /// often do. Wakeline's was set already, so the attempt failed and the subscriber hides
    /// nothing.
    pub fn was_meant_as_global(&self) -> bool {
        let is_offer = |line: &str| {
            let function = line.split_once(": ").map_or("", |(_, function)| function);
            // A function that was inlined is named without its module.
            function.starts_with("tracing::subscriber::set_global_default")
                || function.starts_with("set_global_default<")
                || function.starts_with("try_init<tracing_subscriber::")
                || function.trim_start_matches("<T as ").starts_with("tracing_subscriber::")
                    && function.contains("::try_init")
        };
        *self.was_meant_as_global.get_or_init(|| self.stack.to_string().lines().any(is_offer))
    }
}
