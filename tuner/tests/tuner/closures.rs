//! Tuning Rust in the same process.

use std::cell::Cell;

use wakeline::Timer;
use wakeline_tuner::{ClosureTarget, Space, Status, Tuner};

use crate::statuses;

#[test]
fn errors_panics_and_wrong_answers_fail_one_configuration() {
    let space = Space::builder().parameter("step", [-1, 0, 2, 1]).build().unwrap();
    let (total, calls) = (Cell::new(0), Cell::new(0));
    let target = ClosureTarget::new(Timer::host(), |config| {
        total.set(total.get() + (0..10).step_by(config.int("step")?).sum::<i32>());
        calls.set(calls.get() + 1);
        Ok(())
    });
    let reset = |_: &_| {
        total.set(0);
        Ok(())
    };
    let mut target = target.reset(reset).check(|_| Ok(total.get() == 45)).repeats(3);
    let report = Tuner::new(&space).run(&mut target).unwrap();
    assert_eq!(
        statuses(&report),
        [Status::Crashed, Status::Crashed, Status::WrongAnswer, Status::Ok]
    );
    assert!(report.trials()[1].outcome.message.contains("panicked"));
    assert_eq!((report.best().unwrap().outcome.samples_ms.len(), calls.get()), (3, 5));
}
