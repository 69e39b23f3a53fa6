//! Waits beside a channel and a search, and `fallible` beside the crate `fail`.

mod fallible;
mod latency;
mod throughput;

use wakeline::Event;

#[derive(Event, Debug, Clone, Copy)]
enum Net {
    Sent(u64),
    Acked(u64),
    Closed,
}

/// The processor time of this thread so far, in seconds.
fn thread_time() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local of the type that the call writes.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

fn main() {
    fallible::run();
    latency::run();
    throughput::run();
}
