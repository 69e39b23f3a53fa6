//! Where and when an event was emitted.

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Instant;

use super::device_time::DeviceSpan;
use super::strand::{Strand, ThreadPoint};

/// Whether `Instant::now` works. On `wasm32-unknown-unknown` it traps.
pub const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// A thread's number and a [tick](ThreadPoint::tick) of it, which together name one event.
pub type Handle = (u32, u64);

/// Where and when an event was emitted. A [`Listener`](crate::Listener) gets it with the event.
#[derive(Clone)]
pub struct Origin {
    pub(crate) point: ThreadPoint,
    pub(crate) strand: Rc<Strand>,
    pub(crate) time: OnceCell<Instant>,
    pub(crate) device: Option<DeviceSpan>,
}

impl Origin {
    /// A number that tells the emitting thread from the others. A future under
    /// [`Scope::wrap`](crate::Scope::wrap) counts as a thread of its own.
    pub fn thread(&self) -> u32 {
        self.point.thread
    }

    /// When the event was emitted. The clock is read when the first listener asks.
    ///
    /// `wasm32-unknown-unknown` has no clock, and so does not have this method.
    #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
    pub fn time(&self) -> Instant {
        *self.time.get_or_init(Instant::now)
    }

    /// When the event was emitted, unless the target has no clock.
    #[doc(hidden)]
    pub fn try_time(&self) -> Option<Instant> {
        HAS_CLOCK.then(|| *self.time.get_or_init(Instant::now))
    }

    #[doc(hidden)]
    pub fn handle(&self) -> Handle {
        (self.point.thread, self.point.tick)
    }

    #[doc(hidden)]
    pub fn strand(&self) -> &Strand {
        &self.strand
    }

    /// The spans that the emitter is in, then the points at which its scope was handed on, latest first.
    #[doc(hidden)]
    pub fn forks(&self) -> impl Iterator<Item = Handle> {
        let spans = self.strand.spans().map(|span| (span, u64::MAX));
        let host = self.strand.host.map(|host| (host, self.point.tick));
        spans.chain(host).chain(self.strand.forks.iter().rev().map(|fork| (fork.thread, fork.tick)))
    }

    /// Whether the emitter is a future, which may go on on another thread.
    #[doc(hidden)]
    pub fn is_task(&self) -> bool {
        self.point.is_task
    }

    /// On the End of work that a device runs, if a listener asked for device time.
    #[doc(hidden)]
    pub fn device_span(&self) -> Option<&DeviceSpan> {
        self.device.as_ref()
    }
}
