use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use wakeline::prelude::*;

#[derive(Event, Debug, Clone, PartialEq)]
pub enum Order {
    Placed { id: u32, total: f64 },
    Paid(u32),
    Refunded(u32),
    Closed,
}

pub fn placed(id: u32, total: f64) -> Order {
    Order::Placed { id, total }
}

/// A trace of these events, each at its millisecond.
pub fn at_times(events: impl IntoIterator<Item = (u64, Order)>) -> Trace<Order> {
    let now = Arc::new(AtomicU64::new(0));
    let clock = Arc::clone(&now);
    Recorder::new().clock(move || Duration::from_millis(clock.load(Relaxed))).record(|| {
        for (time, event) in events {
            now.store(time, Relaxed);
            emit(event);
        }
    })
}

#[derive(Event, Debug, Clone, PartialEq)]
pub struct Checkpoint {
    pub step: u64,
    pub path: String,
}

pub fn checkpoint(step: u64) -> Checkpoint {
    Checkpoint { step, path: format!("out/{step}.h5") }
}

/// Letters with a number: `log("A1 B")` is `[A(1), B(0)]`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Letter {
    A(u32),
    B(u32),
    C(u32),
    X(u32),
}

pub fn log(text: &str) -> Vec<Letter> {
    let letter = |word: &str| {
        let number = if word.len() == 1 { 0 } else { word[1..].parse().unwrap() };
        [Letter::A, Letter::B, Letter::C, Letter::X]["ABCX".find(&word[..1]).unwrap()](number)
    };
    text.split_whitespace().map(letter).collect()
}

pub fn kernel(name: &str, dev_id: u32) {
    let event_id = next_event_id();
    emit(BeginParallelFor { name: name.into(), dev_id, event_id });
    emit(EndParallelFor { event_id });
}

pub fn fence(name: &str, dev_id: u32) {
    let event_id = next_event_id();
    emit(BeginFence { name: name.into(), dev_id, event_id, cause: FenceCause::Explicit });
    emit(EndFence { event_id });
}

/// The message of the panic that `run` must raise, without colours.
#[track_caller]
pub fn panic_of<T>(run: impl FnOnce() -> T) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(run)) else {
        panic!("this should have failed")
    };
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let mut parts = text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap().split('\x1b');
    let first = parts.next().unwrap().to_owned();
    parts.fold(first, |text, part| text + part.split_once('m').unwrap().1)
}

/// The report of an assertion that must fail.
macro_rules! fails {
    ($assertion:expr) => {{
        let report = $crate::support::panic_of(|| $assertion);
        assert!(report.contains("! failed: "), "not an assertion's panic: {report}");
        report
    }};
}

/// Runs one assertion on logs that must pass it and on logs that must fail it.
macro_rules! verdicts {
    ($assertion:ident!($($pattern:tt)*), pass $good:expr, fail $bad:expr) => {
        let judge = |text: &str| {
            $assertion!($crate::support::log(text), $($pattern)*, "on {text:?}");
        };
        $good.into_iter().for_each(judge);
        for text in $bad {
            let report = $crate::support::fails!(judge(text));
            assert!(!report.contains("undecided"), "{report}");
        }
    };
}

pub(crate) use {fails, verdicts};
