//! Where and when an event was emitted.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Handle;
use crate::Result;
use crate::trace::saved::DeviceRun;
use crate::trace::strand::{Place, Strand};

/// Where and when an event was emitted. A [`Listener`](super::Listener) gets it with the event.
#[derive(Clone)]
pub struct Origin {
    pub(super) place: Place,
    pub(super) strand: Rc<Strand>,
    pub(super) time: OnceCell<Instant>,
    pub(super) device: Option<DeviceSpan>,
}

impl Origin {
    /// A number that tells the emitting thread from the others. A future under
    /// [`Scope::wrap`](super::Scope::wrap) counts as a thread of its own.
    pub fn thread(&self) -> u32 {
        self.place.thread
    }

    /// When the event was emitted. The clock is read when the first listener asks.
    pub fn time(&self) -> Instant {
        *self.time.get_or_init(Instant::now)
    }

    pub(crate) fn handle(&self) -> Handle {
        (self.place.thread, self.place.tick)
    }

    #[cfg(feature = "files")]
    pub(crate) fn strand(&self) -> &Strand {
        &self.strand
    }

    /// The spans that the emitter is in, then the points at which its scope was handed on, latest first.
    pub(crate) fn forks(&self) -> impl Iterator<Item = Handle> {
        let spans = self.strand.spans().map(|span| (span, u64::MAX));
        let host = self.strand.host.map(|host| (host, self.place.tick));
        spans.chain(host).chain(self.strand.forks.iter().rev().map(|fork| (fork.thread, fork.tick)))
    }

    /// Whether the emitter is a future, which may go on on another thread.
    #[cfg(feature = "tracing")]
    pub(crate) fn is_task(&self) -> bool {
        self.place.is_task
    }

    /// On the End of work that a device runs, if a listener asked for device time.
    pub(crate) fn device_span(&self) -> Option<&DeviceSpan> {
        self.device.as_ref()
    }
}

/// The clock of a device that runs work later than it is launched.
pub(crate) trait DeviceClock {
    /// Marks the point at which all work launched so far is done.
    fn stamp(&self) -> Arc<dyn DeviceStamp>;
}

/// A point in a device's work.
pub(crate) trait DeviceStamp: Send + Sync {
    /// Whether `resolve` would return at once.
    fn is_ready(&self) -> bool;

    /// Waits for the point, with no event, and gives its time on the host's clock.
    fn resolve(&self) -> Result<Instant>;
}

/// The stamps round one operation.
#[derive(Clone)]
pub(crate) struct DeviceSpan {
    pub start: Arc<dyn DeviceStamp>,
    pub stop: Arc<dyn DeviceStamp>,
    /// The host's time between the two, without the cost of stamping.
    pub launch: Duration,
}

impl DeviceSpan {
    /// Waits for both stamps.
    pub fn resolve(&self) -> Result<DeviceRun> {
        let (start, stop) = (self.start.resolve()?, self.stop.resolve()?);
        Ok(DeviceRun { start, stop, launch: self.launch })
    }
}
