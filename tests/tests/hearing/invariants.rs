//! The assertions about triggers and pairs, on traces that lack events.

use std::time::Duration;

use wakeline::prelude::*;
use wakeline_tests::ran_alone;

use crate::Job::{self, Done, Failed, Take};
use crate::{assert_refused, stray};

/// A trace of these events, in which the one at `missing` comes from a thread with no scope.
fn lacking(missing: usize, jobs: &[Job]) -> Trace<Job> {
    Recorder::new().timed().record(|| {
        for (index, job) in jobs.iter().cloned().enumerate() {
            if index == missing { stray(job) } else { emit(job) }
        }
    })
}

#[test]
fn a_missing_event_that_could_break_an_invariant_is_refused() {
    if ran_alone() {
        return;
    }
    let taken = pattern![Done(?k) => [Take(?k), !Failed(?k)]];
    taken.check_preceded_by(&lacking(1, &[Take(1), Failed(2), Done(1)])).unwrap();
    assert_refused(
        taken.check_preceded_by(&lacking(1, &[Take(1), Failed(1), Done(1)])),
        "Failed(1)",
    );
    assert_refused(taken.check_preceded_by(&lacking(2, &[Take(1), Done(1), Done(2)])), "Done(2)");

    let pair = pattern![Take(?k) => [Done(?k)]];
    let jobs = [Take(1), Take(2), Done(1), Done(2)];
    pair.check_at_most_open(&lacking(1, &jobs), 2).unwrap();
    assert_refused(pair.check_at_most_open(&lacking(1, &jobs), 1), "Take(2)");

    let queue = pattern![Take(?k), Done(?k)];
    queue.check_in_same_order(&lacking(1, &[Take(1), Failed(2), Done(1)])).unwrap();
    assert_refused(queue.check_in_same_order(&lacking(0, &[Take(2), Take(1), Done(1)])), "Take(2)");
    assert_eq!(queue.find_all(&lacking(1, &[Take(1), Failed(2), Done(1)])).unwrap().len(), 1);
    assert_refused(queue.find_all(&lacking(3, &jobs)), "Done(2)");

    let in_time = pattern![Take(?k) => shared [within(Duration::from_secs(3600), [Done(?k)])]];
    in_time.check(&lacking(1, &[Take(1), Failed(2), Done(1)])).unwrap();
    assert_refused(in_time.check(&lacking(1, &[Take(1), Take(2), Done(1)])), "Take(2)");
}

#[test]
fn a_trace_that_lost_its_start_proves_no_invariant() {
    let jobs = [Take(0), Take(1), Done(1)];
    let trace = Recorder::<Job>::new().keep_last(2).record(|| jobs.into_iter().for_each(emit));
    let (taken, pair) = (pattern![Done(?k) => [Take(?k)]], pattern![Take(?k) => [Done(?k)]]);
    let queue = pattern![Take(?k), Done(?k)];
    assert_refused(taken.check_preceded_by(&trace), "lacks its first event");
    assert_refused(pair.check_at_most_open(&trace, 1), "lacks its first event");
    assert_refused(queue.check_in_same_order(&trace), "lacks its first event");
    assert_refused(queue.find_all(&trace), "lacks its first event");
    let trace = trace.assume_complete();
    taken.check_preceded_by(&trace).unwrap();
    pair.check_at_most_open(&trace, 1).unwrap();
    queue.check_in_same_order(&trace).unwrap();
}
