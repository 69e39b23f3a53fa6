//! Notices that a steered thread has panicked.
//!
//! Unwinding drops a guard, which releases its threads. But `thread::scope` joins those threads before it
//! unwinds further, and the thread that was to emit an order's next step has no guard at all.

use std::panic::{self, PanicHookInfo};
use std::sync::{Arc, Mutex, Once, OnceLock, Weak};
use std::time::Instant;

use wakeline_core::internal::{SteeredThreads, lock};

/// How the message of `inject_panic` starts. A test expects such a panic, so it releases nobody.
pub const INJECTED_PANIC: &str = "injected panic at ";

#[derive(Default)]
pub struct PanicWatch {
    pub threads: OnceLock<SteeredThreads>,
    latest: Mutex<Option<Instant>>,
    /// Whether their panics are not printed, since `shake` is only repeating one that it has printed.
    is_muted: bool,
}

static WATCHES: Mutex<Vec<Weak<PanicWatch>>> = Mutex::new(Vec::new());

impl PanicWatch {
    /// When one of the threads last panicked.
    pub fn latest(&self) -> Option<Instant> {
        *lock(&self.latest)
    }

    pub fn new(is_muted: bool) -> Arc<Self> {
        static HOOK: Once = Once::new();
        if !std::thread::panicking() {
            HOOK.call_once(|| {
                let earlier = panic::take_hook();
                panic::set_hook(Box::new(move |info| {
                    if !note(info) {
                        earlier(info);
                    }
                }));
            });
        }
        let (watch, mut watches) = (Arc::new(Self { is_muted, ..Self::default() }), lock(&WATCHES));
        watches.retain(|other| other.strong_count() > 0);
        watches.push(Arc::downgrade(&watch));
        watch
    }
}

/// Returns whether the panic is muted.
fn note(info: &PanicHookInfo<'_>) -> bool {
    let is_expected = info.payload_as_str().is_some_and(|text| text.starts_with(INJECTED_PANIC));
    let mut watches: Vec<_> = lock(&WATCHES).iter().filter_map(Weak::upgrade).collect();
    watches.retain(|watch| watch.threads.get().is_some_and(SteeredThreads::include_this_one));
    for watch in watches.iter().filter(|_| !is_expected) {
        *lock(&watch.latest) = Some(Instant::now());
    }
    watches.iter().any(|watch| watch.is_muted)
}
