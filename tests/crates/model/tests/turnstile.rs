//! Runs the `turnstile.rs` of holds and forced orders under loom, which reports a waiter that is never woken
//! as a deadlock.

#[path = "../../../../trace/src/steering/turnstile.rs"]
mod turnstile;

mod sync {
    pub use loom::sync::Mutex;
}

use std::future::poll_fn;
use std::task::Poll;

use loom::future::block_on;
use loom::sync::{Arc, Mutex};
use loom::{model, thread};
use turnstile::{Ticket, Turnstile, Verdict};

/// The steps that are left of an order. An event that is none of them passes freely.
type Order = Turnstile<Vec<char>, char>;

fn pass(order: &Order, event: char) -> Ticket {
    let ticket = order.with(|queue| queue.join(event));
    block_on(poll_fn(|context| {
        order.with(|queue| {
            let verdict = match queue
                .state
                .iter()
                .position(|step| *step == queue.waiters[queue.index_of(ticket)].who)
            {
                Some(0) => Verdict::TakeTurn,
                Some(_) => Verdict::Wait,
                None => Verdict::Pass,
            };
            queue
                .attempt(ticket, verdict, context.waker())
                .map_or(Poll::Pending, |_| Poll::Ready(ticket))
        })
    }))
}

fn emit(order: &Order, trace: &Mutex<String>, event: char) {
    let ticket = pass(order, event);
    trace.lock().unwrap().push(event);
    order.with(|queue| queue.leave(ticket, |steps| assert_eq!(steps.remove(0), event)));
}

fn check(
    steps: &'static str,
    threads: &'static [&'static str],
    meanwhile: fn(&Order),
    expected: &'static [&str],
) {
    let mut builder = model::Builder::new();
    builder.preemption_bound = Some(3);
    builder.check(move || {
        let shared = Arc::new((Order::new(steps.chars().collect()), Mutex::new(String::new())));
        let spawn = |events: &'static &str| {
            let shared = Arc::clone(&shared);
            thread::spawn(move || {
                events.chars().for_each(|event| emit(&shared.0, &shared.1, event))
            })
        };
        let threads: Vec<_> = threads.iter().map(spawn).collect();
        meanwhile(&shared.0);
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        let trace = shared.1.lock().unwrap();
        assert!(expected.contains(&trace.as_str()), "{trace:?}");
    });
}

#[test]
fn events_are_delivered_in_the_forced_order() {
    check("abc", &["ac", "b"], |_| (), &["abc"]);
}

#[test]
fn two_events_never_take_one_step() {
    check("ab", &["a", "ab"], |_| (), &["aab", "aba"]);
}

#[test]
fn opening_releases_all_whether_they_have_come_or_not() {
    check("xab", &["a", "b"], |order| order.with(|queue| queue.open()), &["ab", "ba"]);
}

#[test]
fn a_watcher_learns_of_the_thread_that_is_held() {
    let reach_and_release = |order: &Order| {
        block_on(poll_fn(|context| {
            order.with(|queue| {
                queue.watch(context.waker());
                if queue.waiters.is_empty() { Poll::Pending } else { Poll::Ready(()) }
            })
        }));
        order.with(|queue| {
            assert!(!queue.is_open() && queue.waiters[0].who == 'a');
            queue.open();
        });
    };
    check("xa", &["a"], reach_and_release, &["a"]);
}
