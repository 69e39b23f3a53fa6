//! The process's device: opening it, opening it again after a loss, and closing it at exit.

use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{ptr, thread};

use wakeline_core::internal::lock;
use wakeline_core::{Error, Result};

use super::limits::Limits;
use super::vulkan::Device;
use super::{hiding, probe};
use crate::faults::Fault;
use crate::gpu::vulkan::fork;

/// The exit status that Rust's test harness uses for a failure.
const FAILED: i32 = 101;

/// Each device that has been opened. All but the last have been lost. All instances share one
/// device, and the lock is held while it opens, because drivers crash on concurrent creation and
/// refuse many devices.
static DEVICES: Mutex<Vec<(&'static Device, Limits)>> = Mutex::new(Vec::new());

/// The device for a new instance, with its probed limits.
pub(super) fn device() -> Result<(&'static Device, Limits)> {
    static REFUSAL: Mutex<Option<Error>> = Mutex::new(None);
    fork::check()?;
    fork::watch();
    let mut devices = lock(&DEVICES);
    if let Some(&working) = devices.last().filter(|(device, _)| !device.is_lost()) {
        return Ok(working);
    }
    lock(&REFUSAL).clone().map_or(Ok(()), Err)?;
    let opened = open().inspect_err(|error| {
        // A device that has been reset may need some time, but a missing one stays missing.
        *lock(&REFUSAL) = devices.is_empty().then(|| error.clone());
    })?;
    devices.push(opened);
    Ok(opened)
}

/// The latest device, if one has been opened.
pub(super) fn opened() -> Option<&'static Device> {
    fork::check().ok()?;
    lock(&DEVICES).last().map(|&(device, _)| device)
}

fn open() -> Result<(&'static Device, Limits)> {
    let device = Box::leak(Box::new(Device::open()?));
    let mut limits = probe::limits(device)?;
    // A driver's compiler registers its exit handlers at the first dispatch, which the probe has
    // made. Ours is registered later, and so runs before them.
    // SAFETY: the handler does not unwind, and uses only what is never dropped.
    unsafe { libc::atexit(at_exit) };
    fork::skip_earlier_exit_handlers();
    hiding::apply(&mut limits)?;
    Ok((device, limits))
}

/// Finishes queued work, since a driver can crash if the process exits while it works, and fails the
/// process if a kernel's fault has not been reported.
extern "C" fn at_exit() {
    // Each opening of a device registers this handler, and its first call closes all devices.
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    if fork::is_child() || HAS_RUN.swap(true, Ordering::Relaxed) {
        return;
    }
    let devices = lock(&DEVICES).clone();
    let finish = move || {
        for (device, _) in devices {
            device.drain_all();
            device.close();
        }
    };
    // This thread's thread-local variables have been destroyed, and retiring a batch may need some.
    let _ = thread::Builder::new().spawn(finish).map(|it| it.join());
    let faults = Fault::take_unreported();
    if let Some(first) = faults.first() {
        let _ = writeln!(io::stderr(), "{}", unreported(first));
        fail_last();
    }
}

/// Only `_exit` can change the status now, and it skips the exit handlers that are older than the
/// device. So it is put off until they have run.
#[cfg(target_os = "linux")]
fn fail_last() {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);

    extern "C" fn fail_if_due() {
        if HAS_FAILED.load(Ordering::Relaxed) {
            fail_now();
        }
    }

    // SAFETY: this section is a list of functions that take no arguments, and this is one. The C
    // library calls them after the program's exit handlers.
    #[unsafe(link_section = ".fini_array")]
    #[used]
    static FAIL_IF_DUE: extern "C" fn() = fail_if_due;

    // The linker drops an object file that nothing refers to.
    std::hint::black_box(&raw const FAIL_IF_DUE);
    HAS_FAILED.store(true, Ordering::Relaxed);
}

/// Other systems have no hook that is sure to come after the exit handlers.
#[cfg(not(target_os = "linux"))]
fn fail_last() {
    fail_now();
}

fn fail_now() -> ! {
    wakeline_core::internal::run_exit_actions();
    // SAFETY: a null stream stands for all open ones. A handler must not call `exit` again, but it
    // may call `_exit`.
    unsafe {
        libc::fflush(ptr::null_mut());
        libc::_exit(FAILED);
    }
}

pub(super) fn unreported(fault: &Error) -> String {
    format!("wakeline: no fence or read has reported that {fault}")
}

/// Waits for the work of every instance, if the device has been opened. It emits no event.
pub fn wait_for_all() {
    opened().inspect(|device| device.drain_all());
}
