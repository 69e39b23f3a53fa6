//! Turns the device's ticks into time.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use ash::vk;
use vulkano::VulkanObject;

use crate::{Error, ErrorKind, Result};

/// The two clocks drift apart by some microseconds in this time.
const ANCHOR_LIFE: Duration = Duration::from_millis(250);

pub struct Clock {
    device: Arc<vulkano::device::Device>,
    scale: Option<Scale>,
    anchor: Mutex<Option<Anchor>>,
}

#[derive(Clone, Copy)]
struct Scale {
    valid_bits: u32,
    nanoseconds_per_tick: f64,
}

/// One moment on both clocks.
#[derive(Clone, Copy)]
pub struct Anchor {
    ticks: u64,
    instant: Instant,
}

/// A time stamp in a stream.
pub struct Stamp {
    /// The batch that holds it.
    pub(super) batch: u64,
    /// Stamps that share an anchor differ by device time alone.
    pub(super) anchor: Option<Anchor>,
    pub(super) ticks: OnceLock<u64>,
}

impl Clock {
    pub fn new(device: Arc<vulkano::device::Device>, valid_bits: Option<u32>) -> Self {
        let nanoseconds_per_tick = device.physical_device().properties().timestamp_period.into();
        let scale = valid_bits.map(|valid_bits| Scale { valid_bits, nanoseconds_per_tick });
        Self { device, scale, anchor: Mutex::new(None) }
    }

    fn scale(&self) -> Result<Scale> {
        self.scale.ok_or_else(|| Error::new(ErrorKind::Unsupported, "the GPU has no time stamps"))
    }

    /// Fails if the device cannot stamp.
    pub fn check(&self) -> Result<()> {
        self.scale().map(drop)
    }

    /// The present, if the device can tell it without queueing.
    pub fn now(&self) -> Option<Anchor> {
        if !self.device.enabled_extensions().ext_calibrated_timestamps {
            return None;
        }
        let read = self.device.fns().ext_calibrated_timestamps.get_calibrated_timestamps_ext;
        let domain =
            vk::CalibratedTimestampInfoEXT::default().time_domain(vk::TimeDomainEXT::DEVICE);
        let (mut ticks, mut deviation) = (0, 0);
        let before = Instant::now();
        // SAFETY: the extension is on, and there is one output for the one domain.
        let outcome = unsafe { read(self.device.handle(), 1, &domain, &mut ticks, &mut deviation) };
        outcome.result().ok().map(|()| Anchor { ticks, instant: before + before.elapsed() / 2 })
    }

    /// A recent anchor, renewed only if `may_renew`.
    pub fn anchor(&self, may_renew: bool) -> Option<Anchor> {
        let mut anchor = self.anchor.lock().unwrap();
        if anchor.is_none_or(|old| may_renew && old.instant.elapsed() > ANCHOR_LIFE) {
            *anchor = self.now().or(*anchor);
        }
        *anchor
    }

    /// When a finished stamp was taken.
    pub fn instant(&self, stamp: &Stamp) -> Result<Instant> {
        let ticks = stamp.finished();
        // Without calibration, the first stamp read is taken to be the present.
        let guess = || Anchor { ticks, instant: Instant::now() };
        let anchor =
            stamp.anchor.unwrap_or_else(|| *self.anchor.lock().unwrap().get_or_insert_with(guess));
        Ok(match self.scale()?.between(anchor.ticks, ticks) {
            Ok(later) => anchor.instant + later,
            Err(earlier) => anchor.instant.checked_sub(earlier).unwrap_or(anchor.instant),
        })
    }

    /// The device time between two finished stamps.
    pub fn between(&self, start: &Stamp, stop: &Stamp) -> Result<Duration> {
        Ok(self.scale()?.between(start.finished(), stop.finished()).unwrap_or_default())
    }
}

impl Stamp {
    pub(super) fn taken(anchor: Anchor) -> Self {
        Self { batch: 0, anchor: Some(anchor), ticks: anchor.ticks.into() }
    }

    fn finished(&self) -> u64 {
        *self.ticks.get().expect("the stream waited for the stamp")
    }
}

impl Scale {
    /// How much later `to` is, or else how much earlier. The counter wraps.
    fn between(self, from: u64, to: u64) -> Result<Duration, Duration> {
        let unused = u64::BITS - self.valid_bits;
        let ticks = ((to.wrapping_sub(from) << unused) as i64) >> unused;
        let nanoseconds = ticks.unsigned_abs() as f64 * self.nanoseconds_per_tick;
        let span = Duration::from_nanos(nanoseconds.round() as u64);
        if ticks < 0 { Err(span) } else { Ok(span) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn differences_survive_a_wrap_and_show_a_reversal() {
        let narrow = Scale { valid_bits: 36, nanoseconds_per_tick: 52.5 };
        assert_eq!(narrow.between((1 << 36) - 3, 5), Ok(Duration::from_nanos(420)));
        assert_eq!(narrow.between(5, (1 << 36) - 3), Err(Duration::from_nanos(420)));
        let wide = Scale { valid_bits: 64, nanoseconds_per_tick: 1.0 };
        assert_eq!(wide.between(u64::MAX, 1 << 40), Ok(Duration::from_nanos((1 << 40) + 1)));
        assert_eq!(wide.between(7, 7), Ok(Duration::ZERO));
    }
}
