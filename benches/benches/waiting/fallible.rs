//! What a point of failure costs while nothing is injected.

use std::hint::black_box;
use std::io;
use std::time::Instant;

use wakeline::prelude::*;
use wakeline_benches::{Table, interleaved, time};

use crate::Net::Sent;

const CALLS: u64 = 2_000_000;

fn per_call(work: impl Fn(u64) -> io::Result<()>) -> f64 {
    let start = Instant::now();
    for index in 0..CALLS {
        work(black_box(index)).unwrap();
    }
    start.elapsed().as_secs_f64() / CALLS as f64
}

fn plain(index: u64) -> io::Result<()> {
    emit(Sent(index));
    Ok(())
}

fn ours(index: u64) -> io::Result<()> {
    fallible::<io::Error>(Sent(index))
}

fn theirs(_: u64) -> io::Result<()> {
    fail::fail_point!("sent", |_| Err(io::Error::other("injected")));
    Ok(())
}

pub fn run() {
    let table = Table::new(
        "A point at which nothing is injected",
        &["per call", "fallible", "emit", "fail_point!", "ratio"],
    );
    for (name, is_recorded) in [("nobody listens", false), ("recorded", true)] {
        let sample = |work: &dyn Fn() -> f64| {
            let _recording = is_recorded.then(|| Recorder::all().start());
            work()
        };
        let [ours, plain, theirs] = interleaved(
            15,
            [&mut || sample(&|| per_call(ours)), &mut || sample(&|| per_call(plain)), &mut || {
                per_call(theirs)
            }],
        );
        table.row(&[
            name.into(),
            time(ours),
            time(plain),
            time(theirs),
            format!("{:.1}", theirs / ours),
        ]);
    }
}
