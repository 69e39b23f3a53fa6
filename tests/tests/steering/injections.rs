//! `fallible`, `inject` and `inject_panic`.

use std::{io, thread};

use wakeline::prelude::*;
use wakeline::tracing::TracingEvent;
use wakeline::{Filter, Injection, Scope};

use crate::Db::{Closed, Read, Write};
use crate::{panics_with, spawn};

fn write(key: u32) -> io::Result<()> {
    fallible::<io::Error>(Write(key))
}

fn disk_full() -> Injection {
    inject(step!(Write), || io::Error::other("disk full"))
}

fn failing_keys(keys: u32) -> Vec<u32> {
    (0..keys).filter(|&key| write(key).is_err()).collect()
}

#[test]
fn with_nothing_injected_it_is_an_emit() {
    assert!(write(1).is_ok());
    contains_exactly!(record(|| write(1).unwrap()), [Write(1)]);
}

#[test]
fn a_matching_point_returns_the_error_and_the_fault_is_an_event() {
    let full = inject(step!(Write(2)), || io::Error::other("disk full"));
    let trace = record(|| {
        write(1).unwrap();
        assert_eq!(write(2).unwrap_err().to_string(), "disk full");
    });
    contains_exactly!(
        trace,
        [Write(1), Write(2), InjectedFault { event: "Write", fault: contains("disk full") }]
    );
    drop(full);
    write(2).unwrap();
}

#[test]
fn after_and_times_choose_the_events() {
    let some = disk_full().after(1).times(2);
    assert_eq!((failing_keys(5), some.fired()), (vec![1, 2], 2));
    drop(some);
    let _two = (disk_full().times(1).after(3), disk_full().after(1).times(1));
    assert_eq!(failing_keys(5), [1, 3]);
}

#[test]
fn a_seed_repeats_its_choices() {
    let choices = |seed| {
        let _sometimes = disk_full().probability(0.25, seed);
        failing_keys(1000)
    };
    assert!(choices(1) == choices(1) && choices(1) != choices(2));
    assert!((200..300).contains(&choices(1).len()));
    panics_with(&["a probability is above 0"], || disk_full().probability(1.5, 0));
}

#[test]
fn an_injection_that_never_fires_fails_and_says_why() {
    let after = |words, injection: fn() -> Injection, work: fn()| {
        panics_with(&["never fired", words], || {
            let _injection = injection();
            work();
        })
    };
    after("no event matches `Write`", disk_full, || emit(Read(1)));
    after("matched 1 event that cannot fail", disk_full, || emit(Write(1)));
    after("matched 1 event, and `after(1)`", || disk_full().after(1), || write(1).unwrap());
    after("chance", || disk_full().probability(1e-9, 0), || write(1).unwrap());
    panics_with(&["could never fire"], || disk_full().times(0));
}

#[test]
fn an_error_of_the_wrong_type_is_reported_even_if_the_program_swallows_the_panic() {
    let wrong = inject(step!(Write), || "disk full");
    let words = ["gives a `&str`, but Db::Write(1) is `fallible::<std::io::error::Error>`"];
    panics_with(&words, || write(1));
    panics_with(&words, || drop(wrong));
}

#[test]
fn an_injection_keeps_to_its_scope_and_its_filter() {
    let _full = inject(in_region("flush").and(step!(Write)), || io::Error::other("disk full"));
    let flush = || (region("flush"), write(1)).1;
    assert!(write(1).is_ok() && flush().is_err());
    assert!(spawn(flush).join().unwrap().is_err());
    assert!(Scope::default().enter(flush).is_ok());
}

#[test]
fn any_event_can_panic_but_not_twice_at_once() {
    let _crash = inject_panic(Filter::new(step!(Closed)).or(step!(PopRegion)));
    let trace = record(|| {
        panics_with(&["injected panic at Db::Closed"], || (region("closing"), emit(Closed)));
    });
    contains_exactly!(trace, [PushRegion, Closed, InjectedFault, PopRegion]);
}

#[wakeline::test]
#[tokio::test]
async fn so_can_a_log_line_or_a_task() {
    let _crashes =
        (inject_panic(step!(TracingEvent { message: "flushed" })), inject_panic(step!(Closed)));
    assert!(thread::spawn(|| tracing::info!("flushed")).join().is_err());
    assert!(thread::spawn(|| tracing::info!("opened")).join().is_ok());
    assert!(tokio::spawn(emit_async(Closed)).await.is_err());
}

#[test]
fn a_fault_survives_a_trace_file() {
    let (_full, folder) = (disk_full(), tempfile::tempdir().unwrap());
    let path = folder.path().join("trace.jsonl");
    record(|| drop(write(1))).save(&path).unwrap();
    contains_in_order!(
        Trace::load(&path).unwrap(),
        [InjectedFault { event: "Write", fault: contains("disk full") }]
    );
}

#[test]
fn a_fault_is_not_injected_into_its_own_event() {
    let crash = inject_panic(discard(named("setup")));
    panics_with(&["injected panic"], || emit(Closed));
    assert_eq!(crash.fired(), 1);
}
