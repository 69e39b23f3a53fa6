//! The clocks that give a recording its times.

use std::time::{Duration, Instant};

use wakeline_core::internal::{Clock, HAS_CLOCK};

/// The clock of [`Recorder::timed`](super::Recorder::timed).
pub(super) fn default_clock() -> Clock {
    match HAS_CLOCK {
        false => Clock::None,
        #[cfg(feature = "tokio")]
        true => tokio_clock(),
        #[cfg(not(feature = "tokio"))]
        true => Clock::Host,
    }
}

/// Under a paused clock, 30 seconds of a test may pass in a microsecond of the host, and meet any deadline.
#[cfg(feature = "tokio")]
fn tokio_clock() -> Clock {
    use tokio::runtime::Handle;
    // A thread outside any runtime reads the clock of the first one, so that all times can be compared.
    let first = Handle::try_current().map_or_else(|_| std::sync::OnceLock::new(), Into::into);
    Clock::Runtime(Box::new(move || {
        let _entered = match Handle::try_current() {
            Ok(current) => {
                first.get_or_init(|| current);
                None
            }
            // tokio's `now` would panic in a thread that is ending.
            Err(error) if error.is_thread_local_destroyed() => return None,
            Err(_) => Some(first.get()?.enter()),
        };
        Some(tokio::time::Instant::now().into_std())
    }))
}

/// What the function of [`Recorder::clock`](super::Recorder::clock) returns. `Marker` only keeps the two cases apart.
#[diagnostic::on_unimplemented(
    message = "a clock gives an `Instant` or a `Duration`, not a `{Self}`",
    note = "for a number of ticks, write `|| Duration::from_millis(ticks())`"
)]
pub trait ClockReading<Marker> {
    fn to_instant(self, start: Instant) -> Instant;
}

#[diagnostic::do_not_recommend]
impl<T: Into<Instant>> ClockReading<Instant> for T {
    fn to_instant(self, _: Instant) -> Instant {
        self.into()
    }
}

impl ClockReading<Duration> for Duration {
    fn to_instant(self, start: Instant) -> Instant {
        start + self
    }
}
