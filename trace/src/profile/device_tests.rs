//! Device times against a clock that the tests control.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::{Duration, Instant};

use wakeline_core::internal::{DeviceClock, DeviceStamp, is_timed, operation, timed_pass};
use wakeline_core::{Error, ErrorKind, Result};

use crate::{Recorder, TimerListener, named, profile, record};
use wakeline_core::events::*;
use wakeline_core::region;

/// The unit of device time here. The host's real time is so much shorter that rounding removes it.
const HOUR: Duration = Duration::from_secs(3600);

#[derive(Default)]
struct DeviceStatus {
    done: AtomicBool,
    lost: AtomicBool,
    waits: AtomicU32,
}

struct Device {
    busy_until: Cell<Instant>,
    status: Arc<DeviceStatus>,
}

struct Stamp(Instant, Arc<DeviceStatus>);

impl Device {
    fn new() -> Self {
        Self { busy_until: Cell::new(Instant::now()), status: Arc::default() }
    }

    fn launch(&self, name: &str, hours: u32) {
        let begin = |event_id| BeginParallelFor { name: name.into(), dev_id: 0, event_id };
        let _launch = operation::<_, EndParallelFor>(Some(self), begin);
        self.busy_until.set(self.busy_until.get() + HOUR * hours);
    }

    fn stamps_held(&self) -> usize {
        Arc::strong_count(&self.status) - 1
    }
}

impl DeviceClock for Device {
    fn stamp(&self) -> Arc<dyn DeviceStamp> {
        Arc::new(Stamp(self.busy_until.get(), Arc::clone(&self.status)))
    }
}

impl DeviceStamp for Stamp {
    fn is_ready(&self) -> bool {
        self.1.done.load(Relaxed)
    }

    fn resolve(&self) -> Result<Instant> {
        self.1.waits.fetch_add(u32::from(!self.is_ready()), Relaxed);
        if self.1.lost.load(Relaxed) {
            Err(Error::new(ErrorKind::DeviceLost, "lost"))
        } else {
            Ok(self.0)
        }
    }
}

fn hours(duration: Duration) -> u64 {
    duration.div_duration_f64(HOUR).round() as u64
}

#[test]
fn run_time_is_the_devices_and_launch_time_the_hosts() {
    let (device, timer) = (Device::new(), TimerListener::first(named("k")));
    device.launch("earlier", 5);
    device.launch("k", 2);
    let timing = timer.timing().unwrap();
    assert_eq!((timing.total(), hours(timing.launch())), (HOUR * 2, 0));
}

#[test]
fn a_region_has_its_own_device_work_and_not_the_backlog() {
    let (device, timer) = (Device::new(), TimerListener::first(named("outer")));
    let ((), report) = profile(|| {
        device.launch("backlog", 10);
        let _outer = region("outer");
        device.launch("k", 1);
        let _inner = region("inner");
        device.launch("k", 2);
    });
    let [outer, inner] = ["outer", "inner"].map(|name| report.region(name).unwrap().total());
    assert_eq!([report.total(), outer, inner, timer.elapsed().unwrap()].map(hours), [13, 3, 2, 3]);
}

#[test]
fn nothing_waits_before_a_result_is_read_and_finished_stamps_are_let_go() {
    let device = Device::new();
    let ((), report) = profile(|| {
        (0..1_000).for_each(|_| device.launch("k", 1));
        assert_eq!(device.stamps_held(), 2_000);
        device.status.done.store(true, Relaxed);
        (0..1_000).for_each(|_| device.launch("k", 1));
        assert!(device.stamps_held() < 200);
    });
    assert_eq!(device.status.waits.load(Relaxed), 0);
    assert_eq!(report.kernel("k").unwrap().total(), HOUR * 2_000);
}

#[test]
fn a_recorder_asks_for_no_stamp() {
    struct Untouchable;

    impl DeviceClock for Untouchable {
        fn stamp(&self) -> Arc<dyn DeviceStamp> {
            panic!("a stamp was taken")
        }
    }

    let begin = |event_id| BeginParallelFor { event_id, ..Default::default() };
    let launch = || drop(operation::<_, EndParallelFor>(Some(&Untouchable), begin));
    assert_eq!(Recorder::all().timed().record(launch).len(), 2);
}

#[test]
fn a_timed_pass_reaches_the_profile_and_leaves_a_recording_as_it_was() {
    let device = Device::new();
    let trace = record(|| {
        assert!(!is_timed());
        let ((), report) = profile(|| {
            assert!(is_timed());
            let pass = timed_pass(Some(&device), "scale + dot", 0);
            device.busy_until.set(device.busy_until.get() + HOUR);
            drop(pass);
            device.launch("next", 1);
        });
        assert_eq!(report.kernel("scale + dot").unwrap().total(), HOUR);
    });
    assert_eq!(trace.len(), 2);
    assert_eq!(trace.only::<EndParallelFor>().to_vec(), [EndParallelFor { event_id: 0 }]);
}

#[test]
fn a_lost_device_is_an_error_and_not_a_time() {
    let (device, timer) = (Device::new(), TimerListener::first(named("k")));
    device.status.lost.store(true, Relaxed);
    let ((), report) = profile(|| device.launch("k", 1));
    assert_eq!(report.kernel("k").unwrap_err().kind(), ErrorKind::DeviceLost);
    assert_eq!(timer.elapsed().unwrap_err().kind(), ErrorKind::DeviceLost);
    assert!(report.to_string().ends_with("no device time: lost"));
}
