//! Tests that pass, each in another form.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::thread;

use proptest::prelude::{ProptestConfig, proptest};
use proptest::test_runner::RngSeed;
use rstest::{fixture, rstest};
use wakeline::prelude::*;

static TESTS_IN_THIS_PROCESS: AtomicU32 = AtomicU32::new(0);

fn mark_elsewhere(name: &str) {
    assert_eq!(TESTS_IN_THIS_PROCESS.fetch_add(1, Relaxed), 0);
    thread::scope(|threads| threads.spawn(|| marker(name)).join().unwrap());
}

#[track_caller]
fn assert_heard(trace: &Trace, name: &str) {
    contains_exactly!(trace, [ProfileEvent { name }]);
    assert!(pattern![ProfileEvent].check_none(trace).is_err());
}

#[wakeline::test]
fn the_recording_is_timed(events: Recording) {
    mark_elsewhere("plain");
    let trace = events.finish();
    assert_heard(&trace, "plain");
    assert!(trace.time(0).is_some());
}

#[wakeline::test]
fn every_recording_and_listener_hears_all_threads() {
    let (sender, heard) = mpsc::channel();
    let _listening = listen(move |event: &ProfileEvent| sender.send(event.name.clone()).unwrap());
    assert_heard(&record(|| mark_elsewhere("all")), "all");
    assert_eq!(heard.try_recv().unwrap(), "all");
}

#[wakeline::test]
#[test]
pub fn r#type(events: wakeline::Recording<ProfileEvent>) -> Result<(), std::num::ParseIntError> {
    mark_elsewhere("7");
    drop(region("of another type"));
    assert_eq!(events.finish().to_vec()[0].name.parse::<u8>()?, 7);
    Ok(())
}

#[wakeline::test]
async fn an_async_test_needs_no_runtime(
    events: Recording,
) -> Result<(), Box<dyn std::error::Error>> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    thread::spawn(|| {
        mark_elsewhere("async");
        sender.send(())
    });
    receiver.await?;
    assert_heard(&events.finish(), "async");
    Ok(())
}

#[wakeline::test]
#[tokio::test(flavor = "multi_thread")]
async fn beside_tokio(events: Recording) {
    tokio::task::spawn_blocking(|| mark_elsewhere("tokio")).await.unwrap();
    assert_heard(&events.finish(), "tokio");
}

#[fixture]
fn in_the_tests_process() -> bool {
    std::env::args().any(|argument| argument == "--include-ignored")
        && std::env::var_os("WAKELINE_TEST_OUTCOME").is_some()
}

#[wakeline::test]
#[rstest]
#[case("one")]
#[case::named("two")]
#[should_panic = "three"]
#[case("three")]
fn beside_rstest(#[case] name: &str, events: Recording, in_the_tests_process: bool) {
    mark_elsewhere(name);
    assert_heard(&events.finish(), name);
    assert!(in_the_tests_process);
    assert_ne!(name, "three");
}

#[wakeline::test]
#[rstest]
#[tokio::test]
async fn beside_rstest_and_tokio(#[values("one", "two")] name: &'static str, events: Recording) {
    tokio::spawn(async { mark_elsewhere(name) }).await.unwrap();
    assert_heard(&events.finish(), name);
}

#[rstest]
#[case("one")]
#[wakeline::test]
fn beneath_rstest(#[case] name: &str) {
    assert_heard(&record(|| mark_elsewhere(name)), name);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[wakeline::test]
    fn beside_proptest(count in 0..5_usize) {
        let trace = record(|| (0..count).for_each(|_| thread::spawn(|| marker("m")).join().unwrap()));
        contains_times!(trace, ProfileEvent, count);
    }
}

#[wakeline::test]
#[should_panic(expected = "contains_none! failed")]
fn a_test_may_expect_a_panic(events: Recording) {
    mark_elsewhere("forbidden");
    contains_none!(events.finish(), ProfileEvent);
}

#[wakeline::test]
fn one_test_may_call_another() {
    the_recording_is_timed();
    assert_eq!(TESTS_IN_THIS_PROCESS.load(Relaxed), 1);
}

#[wakeline::test]
#[googletest::gtest]
fn beside_googletest(events: Recording) {
    mark_elsewhere("gtest");
    googletest::expect_eq!(events.finish().len(), 1);
}

#[wakeline::test]
#[test_case::test_case("one")]
#[test_case::test_case("two")]
fn beside_test_case(name: &str, events: Recording) {
    mark_elsewhere(name);
    assert_heard(&events.finish(), name);
}
