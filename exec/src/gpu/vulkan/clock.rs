//! Converts the device's clock ticks to the host's time, through an *anchor*: one moment that is
//! known on both clocks.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use ash::vk;
use vulkano::VulkanObject;
use wakeline_core::{Error, ErrorKind, Result};

use crate::gpu::tuning;

pub struct Clock {
    device: Arc<vulkano::device::Device>,
    scale: Option<Scale>,
    anchor: Mutex<Option<Anchor>>,
    /// Replaces `anchor` if the host cannot read the device's clock. It is estimated from when
    /// batches were queued and seen to finish.
    estimate: Mutex<Option<Anchor>>,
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
    queued: Instant,
    /// The anchor when the stamp was queued. Stamps that share one differ by device time alone.
    calibration: Option<Anchor>,
    reading: OnceLock<Reading>,
}

struct Reading {
    ticks: u64,
    /// When the host saw that it had been taken, which is soon after.
    seen: Instant,
    anchor: Anchor,
}

impl Clock {
    pub fn new(device: Arc<vulkano::device::Device>, valid_bits: Option<u32>) -> Self {
        let nanoseconds_per_tick = device.physical_device().properties().timestamp_period.into();
        let scale = valid_bits.map(|valid_bits| Scale { valid_bits, nanoseconds_per_tick });
        Self { device, scale, anchor: Mutex::new(None), estimate: Mutex::new(None) }
    }

    fn scale(&self) -> Result<Scale> {
        self.scale.ok_or_else(|| Error::new(ErrorKind::Unsupported, "the GPU has no time stamps"))
    }

    /// Fails if the device cannot stamp.
    pub fn check(&self) -> Result<()> {
        self.scale().map(drop)
    }

    /// Reads both clocks now, if the host can read the device's directly.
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
        if anchor.is_none_or(|old| may_renew && old.instant.elapsed() > tuning::ANCHOR_LIFE) {
            *anchor = self.now().or(*anchor);
        }
        *anchor
    }

    /// Stores the ticks in the stamps of a batch that has just finished.
    pub fn hand_out(&self, stamps: &[Arc<Stamp>], ticks: &[u64]) -> Result<()> {
        let (mut kept, seen) = (self.estimate.lock().unwrap(), Instant::now());
        let first = Anchor { ticks: ticks[0], instant: stamps[0].queued };
        let last = Anchor { ticks: ticks[ticks.len() - 1], instant: seen };
        let estimate = self.scale()?.refined(*kept, first, last);
        *kept = Some(estimate);
        for (stamp, &ticks) in stamps.iter().zip(ticks) {
            let anchor = stamp.calibration.unwrap_or(estimate);
            stamp.reading.get_or_init(|| Reading { ticks, seen, anchor });
        }
        Ok(())
    }

    /// When a finished stamp was taken.
    pub fn instant(&self, stamp: &Stamp) -> Result<Instant> {
        let &Reading { ticks, seen, anchor } = stamp.finished();
        // The clocks drift apart while a device stays busy.
        Ok(self.scale()?.instant(anchor, ticks, seen).clamp(stamp.queued, seen))
    }

    /// The device time between two finished stamps.
    pub fn between(&self, start: &Stamp, stop: &Stamp) -> Result<Duration> {
        let (start, stop) = (start.finished(), stop.finished());
        let anchor = Anchor { ticks: start.ticks, instant: start.seen };
        Ok(self.scale()?.instant(anchor, stop.ticks, stop.seen) - start.seen)
    }
}

impl Stamp {
    pub(super) fn queued(batch: u64, calibration: Option<Anchor>) -> Self {
        Self { batch, queued: Instant::now(), calibration, reading: OnceLock::new() }
    }

    pub(super) fn taken(anchor: Anchor) -> Self {
        let reading = Reading { ticks: anchor.ticks, seen: anchor.instant, anchor }.into();
        Self { batch: 0, queued: anchor.instant, calibration: Some(anchor), reading }
    }

    pub(super) fn is_taken(&self) -> bool {
        self.reading.get().is_some()
    }

    fn finished(&self) -> &Reading {
        self.reading.get().expect("the stream waited for the stamp")
    }
}

impl Scale {
    /// When the counter showed `ticks`. It wraps, so of all such moments this is the one nearest to
    /// `about`.
    fn instant(self, anchor: Anchor, ticks: u64, about: Instant) -> Instant {
        let unused = u64::BITS - self.valid_bits;
        let ticks = ((ticks.wrapping_sub(anchor.ticks) << unused) as i64) >> unused;
        let period = 2_f64.powi(self.valid_bits as i32) * self.nanoseconds_per_tick;
        let nanoseconds = ticks as f64 * self.nanoseconds_per_tick;
        // The signed time from the anchor to `about`. Subtraction saturates, so one term is zero.
        let expected =
            (about - anchor.instant).as_nanos() as f64 - (anchor.instant - about).as_nanos() as f64;
        let nanoseconds = nanoseconds + ((expected - nanoseconds) / period).round() * period;
        let span = Duration::from_nanos(nanoseconds.abs().round() as u64);
        match nanoseconds < 0.0 {
            true => anchor.instant.checked_sub(span).unwrap_or(anchor.instant),
            false => anchor.instant + span,
        }
    }

    /// Corrects an estimated anchor as little as possible. A batch's first stamp cannot come before
    /// it was queued, at `first.instant`, and its last cannot come after it was seen, at
    /// `last.instant`.
    fn refined(self, estimate: Option<Anchor>, first: Anchor, last: Anchor) -> Anchor {
        match estimate {
            Some(it) if self.instant(it, first.ticks, last.instant) < first.instant => first,
            Some(it) if self.instant(it, last.ticks, last.instant) <= last.instant => it,
            _ => last,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_counter_may_wrap_any_number_of_times() {
        let scale = Scale { valid_bits: 36, nanoseconds_per_tick: 50.0 };
        let anchor = Anchor { ticks: (1 << 36) - 3, instant: Instant::now() };
        for nanos in [0, 400, 1_800_000_000_000, 3_500_000_000_000, 86_400_000_000_000] {
            let (ticks, then) =
                (anchor.ticks + nanos / 50, anchor.instant + Duration::from_nanos(nanos));
            let seen = then + Duration::from_secs(5);
            assert_eq!(scale.instant(anchor, ticks % (1 << 36), seen), then);
            let later = Anchor { ticks: ticks % (1 << 36), instant: then };
            assert_eq!(scale.instant(later, anchor.ticks, anchor.instant), anchor.instant);
        }
    }

    #[test]
    fn an_estimate_keeps_stamps_between_their_queueing_and_their_reading() {
        let (scale, zero) = (Scale { valid_bits: 64, nanoseconds_per_tick: 1.0 }, Instant::now());
        let at = |ticks, nanos| Anchor { ticks, instant: zero + Duration::from_nanos(nanos) };
        let offset = |it: Anchor| (it.instant - zero).as_nanos() as u64 - it.ticks;
        let late = scale.refined(None, at(10, 100), at(20, 900));
        let prompt = scale.refined(Some(late), at(1000, 1100), at(1010, 1130));
        let kept = scale.refined(Some(prompt), at(2000, 2100), at(2010, 2900));
        let drifted = scale.refined(Some(kept), at(3000, 3200), at(3010, 3900));
        assert_eq!([late, prompt, kept, drifted].map(offset), [880, 120, 120, 200]);
    }
}
