//! Time stamps between a stream's commands.

use std::sync::Arc;
use std::time::{Duration, Instant};

use wakeline_core::Result;

use super::batch::{Batch, Stream};
use crate::gpu::vulkan::clock::Stamp;

impl Stream {
    /// Queues a stamp of the moment when all the work so far has finished.
    pub fn stamp(&self) -> Result<Arc<Stamp>> {
        self.device.clock.check()?;
        let mut state = self.lock()?;
        let is_idle = state.open.is_none() && state.in_flight.is_empty();
        let (batch, anchor) = (
            state.submitted + 1,
            self.limits.calibrates.then(|| self.device.clock.anchor(is_idle)).flatten(),
        );
        let Batch { recording, commands, stamped, .. } = self.open(&mut state)?;
        // With no command since the last stamp, that one is reused, since each stamp stalls the
        // device.
        if recording.stamps.is_empty() || stamped.1 < *commands {
            recording.stamp(Arc::new(Stamp::queued(batch, anchor)))?;
        }
        *stamped = (stamped.0 + 1, *commands);
        let stamp = Arc::clone(recording.stamps.last().expect("there is a stamp by now"));
        self.submit_if_due(&mut state)?;
        Ok(stamp)
    }

    /// Like `stamp`, but does not leave the stamp in an open batch, where it would be taken late.
    /// An idle stream reads the clock at once if it can.
    pub fn stamp_promptly(&self) -> Result<Arc<Stamp>> {
        let is_idle = {
            let mut state = self.lock()?;
            self.retire_ready(&mut state)?;
            state.open.is_none() && state.in_flight.is_empty()
        };
        if let Some(now) =
            (is_idle && self.limits.calibrates).then(|| self.device.clock.now()).flatten()
        {
            return Ok(Arc::new(Stamp::taken(now)));
        }
        let stamp = self.stamp()?;
        self.submit()?;
        Ok(stamp)
    }

    /// Whether a stamp can be read with no wait.
    pub fn has_taken(&self, stamp: &Stamp) -> bool {
        stamp.is_taken() || !self.lock().is_ok_and(|state| state.lost.is_none())
    }

    fn await_stamp(&self, stamp: &Stamp) -> Result<()> {
        if !stamp.is_taken() {
            self.submit()?;
            self.wait(stamp.batch)?;
        }
        Ok(())
    }

    /// Waits for a stamp, and gives it on the host's clock.
    pub fn instant(&self, stamp: &Stamp) -> Result<Instant> {
        self.await_stamp(stamp)?;
        self.device.clock.instant(stamp)
    }

    /// Waits for two stamps, and gives the device time between them.
    pub fn between(&self, start: &Stamp, stop: &Stamp) -> Result<Duration> {
        self.await_stamp(start)?;
        self.await_stamp(stop)?;
        self.device.clock.between(start, stop)
    }
}
