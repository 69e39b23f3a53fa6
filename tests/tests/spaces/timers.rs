//! Timers. The bounds come from sleeps and from enclosing clocks, so none is a claim of speed.

use std::thread::sleep;
use std::time::{Duration, Instant};

use wakeline::ErrorKind::NotMeasured;
use wakeline::Result;
use wakeline::prelude::*;

use crate::kernels::*;
use crate::support::{assert_fails, holds_only_for};

const NAP: Duration = Duration::from_millis(14);

wakeline_tests::both_spaces!(
    a_timer_is_valid_only_after_a_start_and_a_stop,
    a_sleep_between_start_and_stop_counts_and_a_later_one_does_not,
    queued_work_is_timed_and_only_the_first_reading_waits,
    a_timer_can_be_dropped_while_it_is_pending,
);

fn check_validity(mut timer: Timer) {
    assert!(!timer.is_valid());
    timer.stop();
    assert!(!timer.is_valid());
    assert_fails(timer.elapsed(), NotMeasured, "the timer has not been started");
    timer.start();
    assert!(!timer.is_valid());
    timer.stop();
    assert!(timer.is_valid() && timer.elapsed().is_ok());
    timer.start();
    assert_fails(timer.elapsed(), NotMeasured, "the timer has not been stopped since its start");
}

fn check_sleeps(mut timer: Timer) -> Result<()> {
    for round in 1..=10 {
        let (nap, outer) = (NAP * round / 5, Instant::now());
        timer.start();
        sleep(nap);
        timer.stop();
        let (elapsed, outer) = (timer.elapsed()?, outer.elapsed());
        assert!(nap <= elapsed && elapsed <= outer, "{nap:?} <= {elapsed:?} <= {outer:?}");
        sleep(Duration::from_millis(1));
        assert_eq!(timer.elapsed()?, elapsed);
    }
    Ok(())
}

#[test]
fn the_host_timer_keeps_the_same_rules() -> Result<()> {
    check_validity(Timer::host());
    check_sleeps(Timer::host())
}

fn a_timer_is_valid_only_after_a_start_and_a_stop<E: ExecutionSpace>(exec: &E) {
    check_validity(exec.timer());
}

fn a_sleep_between_start_and_stop_counts_and_a_later_one_does_not<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let [busy] = exec.partition()?;
    let y = busy.view::<u64>("y", 1 << 18)?;
    (0..20).try_for_each(|_| busy.parallel_for("load", 0..y.len(), add(&y, 1)))?;
    check_sleeps(exec.timer())?;

    let (mut timer, outer) = (exec.timer(), Instant::now());
    timer.start();
    timer.stop();
    while !exec.is_idle()? {}
    let until_idle = outer.elapsed();
    sleep(NAP);
    assert!(timer.elapsed()? <= until_idle);
    Ok(())
}

fn queued_work_is_timed_and_only_the_first_reading_waits<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let (y, mut timer, outer) = (exec.view::<u64>("y", 1 << 16)?, exec.timer(), Instant::now());
    let (elapsed, fences) = Recorder::<BeginFence>::new().record_with(|| {
        exec.parallel_for("before", 0..y.len(), add(&y, 1))?;
        timer.start();
        exec.parallel_for("timed", 0..y.len(), add(&y, 1))?;
        timer.stop();
        timer.elapsed().and_then(|_| timer.elapsed())
    });
    assert!((Duration::from_nanos(1)..=outer.elapsed()).contains(&elapsed?));
    holds_only_for(FenceCause::Timer, FenceCause::Explicit, |cause| {
        contains_exactly!(fences, [BeginFence { cause, dev_id: exec.id() }])
    });

    timer.stop();
    exec.fence("covers the stop")?;
    assert_eq!(Recorder::<BeginFence>::new().record(|| assert!(timer.elapsed().is_ok())).len(), 0);
    Ok(())
}

fn a_timer_can_be_dropped_while_it_is_pending<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("y", 1000)?;
    for _ in 0..30 {
        let mut timer = exec.timer();
        timer.start();
        exec.parallel_for("add", 0..1000, add(&y, 1))?;
        timer.stop();
    }
    assert_eq!(y.to_vec()?, [30; 1000]);
    Ok(())
}
