//! Runs the recorder's own `order.rs` on loom's atomics, under every interleaving and every stale
//! read that the memory model allows.
#![cfg(test)]

#[path = "../../../../core/src/buffer/order.rs"]
mod order;

mod sync {
    pub use loom::cell::UnsafeCell;
    pub use loom::sync::atomic::{AtomicBool, AtomicU64};
    pub use loom::sync::{Arc, Mutex};
    pub use loom::thread::yield_now;
}

use std::future::poll_fn;
use std::mem;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::task::{Poll, Waker};

use loom::future::block_on;
use loom::{model, thread};
use order::{Lanes, Runs, SharedLane, draw_id, merge};
use sync::{Arc, AtomicBool, AtomicU64};

type Lane = (Runs, Vec<char>);

struct Writer {
    lanes: Arc<Lanes<Lane>>,
    lane: Arc<SharedLane<Lane>>,
}

impl Writer {
    fn new(lanes: &Arc<Lanes<Lane>>, index: usize) -> Self {
        Self { lanes: Arc::clone(lanes), lane: lanes.lane(index) }
    }

    fn emit(&self, event: char) -> bool {
        let admitted = self.lane.with(|(runs, events)| {
            let admitted = self.lanes.turns.admit(runs, events.len());
            events.extend(admitted.then_some(event));
            admitted
        });
        self.lanes.wake_waiter();
        admitted
    }
}

fn finish(lanes: &Lanes<Lane>) -> String {
    in_order(lanes.close())
}

fn cut(lanes: &Lanes<Lane>, waiter: Option<&Waker>) -> String {
    let mut taken = Vec::new();
    lanes.cut(waiter, |lane| taken.push(mem::take(lane)), || ());
    in_order(taken)
}

fn in_order(lanes: Vec<Lane>) -> String {
    let split = |(runs, events): Lane| ((runs, events.len()), events.into_iter());
    let (runs, mut events): (Vec<_>, Vec<_>) = lanes.into_iter().map(split).unzip();
    let mut trace = String::new();
    merge(runs, |lane, len| trace.extend(events[lane].by_ref().take(len)));
    trace
}

fn flags() -> (Arc<AtomicBool>, Arc<AtomicBool>) {
    let flag = Arc::new(AtomicBool::new(false));
    (Arc::clone(&flag), flag)
}

#[test]
fn the_order_agrees_with_happens_before() {
    model(|| {
        let lanes = Arc::new(Lanes::new());
        let [first, second] = [0, 1].map(|index| Writer::new(&lanes, index));
        let (sent, received) = flags();
        let other = thread::spawn(move || {
            first.emit('a');
            first.emit('b');
            sent.store(true, Release);
            first.emit('c');
        });
        second.emit('x');
        let after_b = received.load(Acquire);
        second.emit('y');
        other.join().unwrap();
        let trace = finish(&lanes);
        let in_order =
            |events: &str| trace.chars().filter(|it| events.contains(*it)).eq(events.chars());
        assert!(in_order("abc") && in_order("xy") && (!after_b || in_order("by")), "{trace}");
    });
}

#[test]
fn closing_keeps_exactly_the_admitted_events_even_of_a_new_lane() {
    model(|| {
        let lanes = Arc::new(Lanes::new());
        let shared = Arc::clone(&lanes);
        let other = thread::spawn(move || {
            let writer = Writer::new(&shared, 0);
            "ab".chars().filter(|&event| writer.emit(event)).collect::<String>()
        });
        let trace = finish(&lanes);
        assert_eq!(trace, other.join().unwrap());
        assert_ne!(trace, "b");
    });
}

#[test]
fn closing_keeps_no_event_without_those_before_it() {
    let mut builder = model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(|| {
        let lanes = Arc::new(Lanes::new());
        let [first, second] = [0, 1].map(|index| Writer::new(&lanes, index));
        second.emit('x');
        let (sent, received) = flags();
        let cause = thread::spawn(move || {
            first.emit('a');
            sent.store(true, Release);
        });
        let effect = thread::spawn(move || received.load(Acquire) && second.emit('y'));
        let trace = finish(&lanes);
        cause.join().unwrap();
        effect.join().unwrap();
        assert!(["x", "xa", "xay"].contains(&trace.as_str()), "{trace}");
    });
}

#[test]
fn a_cut_has_no_event_without_those_before_it_and_loses_none() {
    let mut builder = model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(|| {
        let lanes = Arc::new(Lanes::new());
        let [first, second] = [0, 1].map(|index| Writer::new(&lanes, index));
        let other = thread::spawn(move || first.emit('a') && second.emit('b') && first.emit('c'));
        let before = cut(&lanes, None);
        other.join().unwrap();
        assert_eq!(before + &finish(&lanes), "abc");
    });
}

/// Loom reports a waiter that is never woken as a deadlock.
#[test]
fn each_event_after_a_cut_wakes_the_waiter_even_from_a_new_lane() {
    let mut builder = model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(|| {
        let (lanes, mut seen) = (Arc::new(Lanes::new()), String::new());
        let shared = Arc::clone(&lanes);
        let other = thread::spawn(move || {
            let writer = Writer::new(&shared, 0);
            writer.emit('a') && writer.emit('b')
        });
        block_on(poll_fn(|context| {
            seen += &cut(&lanes, Some(context.waker()));
            if seen == "ab" { Poll::Ready(()) } else { Poll::Pending }
        }));
        other.join().unwrap();
    });
}

#[test]
fn threads_that_share_a_listener_draw_different_ids() {
    model(|| {
        let counters = Arc::new([0, 1, 0].map(AtomicU64::new));
        let shared = Arc::clone(&counters);
        let other = thread::spawn(move || draw_id(shared[..2].iter()).unwrap());
        let ours =
            [draw_id([&counters[0], &counters[2]].into_iter()), draw_id(counters[..1].iter())];
        let theirs = other.join().unwrap();
        assert!(theirs >= 1 && ours[0] < ours[1] && !ours.contains(&Some(theirs)));
    });
}
