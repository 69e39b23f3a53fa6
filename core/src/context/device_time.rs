//! Times of work that a device runs later than the host launches it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::error::Result;

/// The clock of a device that runs work later than it is launched.
pub trait DeviceClock {
    /// Marks the point at which all work launched so far is done.
    fn stamp(&self) -> Arc<dyn DeviceStamp>;
}

/// A point in a device's work.
pub trait DeviceStamp: Send + Sync {
    /// Whether `resolve` would return at once.
    fn is_ready(&self) -> bool;

    /// Waits for the point, with no event, and gives its time on the host's clock.
    fn resolve(&self) -> Result<Instant>;
}

/// The stamps round one operation.
#[derive(Clone)]
pub struct DeviceSpan {
    /// Taken just after the operation's Begin.
    pub start: Arc<dyn DeviceStamp>,
    /// Taken just before its End.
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

/// When a device ran an operation.
#[derive(Clone, Copy)]
pub struct DeviceRun {
    /// When the device began the work, on the host's clock.
    pub start: Instant,
    /// When the device finished it.
    pub stop: Instant,
    /// How long the host took to launch it.
    pub launch: Duration,
}
