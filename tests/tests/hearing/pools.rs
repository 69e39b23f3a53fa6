//! Once every thread is heard, one thread is no longer one task.

use tracing::{Instrument, info_span};
use wakeline::prelude::*;

use crate::Job::{Done, Take};
use crate::{assert_panics, assert_refused, on_a_bare_thread};

#[wakeline::test]
#[tokio::test]
async fn two_tasks_on_one_thread_have_no_order(events: Recording) {
    let both = |number| async move { [Take(number), Done(number)].into_iter().for_each(emit) };
    let tasks = [
        tokio::spawn(async { emit(Take(1)) }),
        tokio::spawn(async { emit(Done(1)) }),
        tokio::spawn(current_scope().wrap(both(2))),
        tokio::spawn(both(3).instrument(info_span!("task"))),
        tokio::spawn(both(4).instrument(info_span!("task"))),
    ];
    for task in tasks {
        task.await.unwrap();
    }
    both(5).await;
    let trace = events.finish();
    assert_refused(pattern![Take(1), Done(1)].check_happens_before(&trace), "may be a pool's");
    assert_refused(pattern![Take(3), Done(4)].check_happens_before(&trace), "may be a pool's");
    happens_before!(trace.assume_complete(), Take(1), Done(1));
    for number in [2, 3, 5] {
        happens_before!(trace, Take(number), Done(number));
    }
}

#[wakeline::test]
fn regions_that_overlap_and_move_between_threads_are_not_told_apart() {
    let with = |overlaps: bool| {
        record(|| {
            let moving = region("request");
            on_a_bare_thread(|| {
                let _other = overlaps.then(|| region("request"));
                emit(Done(1));
                drop(moving);
            });
        })
    };
    contains_exactly!(with(false).regions("request")[0], [Done(1)]);
    assert_panics("has moved to another thread", || with(true).regions("request"));
}
