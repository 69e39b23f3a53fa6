//! The subscribers that the program makes. A thread can use one in place of the global one, and `tracing`
//! does not say when it does.

use std::backtrace::Backtrace;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use tracing::dispatcher::WeakDispatch;
use tracing::{Dispatch, Metadata};
use wakeline_core::internal::{ThreadInfo, lock, next_serial, this_thread};

use super::probe::{each_level, on_scratch_thread, reaches_layer};

/// So many of the latest of each kind are remembered.
const MOST: usize = 1024;

pub(super) struct WithoutLayer {
    pub maker: Arc<ThreadInfo>,
    stack: Backtrace,
    was_meant_as_global: OnceLock<bool>,
}

pub(super) struct WithLayer {
    pub maker: Arc<ThreadInfo>,
    /// Every recording that began before it was made has a lower serial.
    pub serial: u64,
    pub subscriber: WeakDispatch,
    /// The levels that it hid at first. It may be gone by the time that a recording ends.
    pub hidden: Vec<Metadata<'static>>,
}

pub(super) static WITHOUT_LAYER: Mutex<VecDeque<Arc<WithoutLayer>>> = Mutex::new(VecDeque::new());
pub(super) static WITH_LAYER: Mutex<VecDeque<Arc<WithLayer>>> = Mutex::new(VecDeque::new());

fn remember<T>(all: &Mutex<VecDeque<Arc<T>>>, one: T) {
    let mut all = lock(all);
    if all.len() == MOST {
        all.pop_front();
    }
    all.push_back(Arc::new(one));
}

pub(super) fn note_without_layer() {
    let (maker, stack) = (this_thread(), Backtrace::force_capture());
    remember(&WITHOUT_LAYER, WithoutLayer { maker, stack, was_meant_as_global: OnceLock::new() });
}

pub(super) fn note_with_layer(subscriber: &Dispatch) {
    let is_hidden = |metadata: &Metadata<'_>| !reaches_layer(|| subscriber.enabled(metadata));
    let hidden = on_scratch_thread(|| each_level().filter(is_hidden).collect());
    let (maker, serial) = (this_thread(), next_serial());
    remember(&WITH_LAYER, WithLayer { maker, serial, subscriber: subscriber.downgrade(), hidden });
}

impl WithoutLayer {
    /// Whether it was only offered as the global subscriber, which failed. Test helpers often do that.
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
