//! `preceded_by!`, `at_most_open!`, `in_same_order!`, `shared` and `find_all!`.

use wakeline::prelude::*;

use crate::support::Letter::{A, B, C, X};
use crate::support::{fails, log, verdicts};

#[test]
fn each_trigger_looks_back() {
    verdicts!(
        preceded_by!(B(?k), [A(?k), !X(?k)]),
        pass ["A1 B1 B1", "A1 X2 B1", "A1 X1 A1 B1 X1"],
        fail ["B1 A1", "A2 B1", "A1 B1 X1 B1", "A1", ""]
    );
    verdicts!(preceded_by!(C, [A, B]), pass ["A B C C"], fail ["B A C", "A C B C"]);
    verdicts!(preceded_by!(B(?b), [A(?a) if a < b]), pass["A1 A5 B2"], fail["A2 B2 A1"]);
    verdicts!(preceded_by!(A, [A]), pass [], fail ["A", "A A"]);
}

#[test]
fn only_a_fitting_event_closes() {
    verdicts!(
        at_most_open!(2, A(?k) => B(?k)),
        pass ["A1 A2 B1 A3", "A1 A1 B1 A1", "B1 A1"],
        fail ["A1 A2 A3", "A1 A2 B3 A3", "B1 A1 A2 A3", "A1 A1 B1 A2 A3", "B1"]
    );
}

#[test]
fn the_nth_events_of_two_steps_belong_together() {
    verdicts!(
        in_same_order!(A(?k), B(?k)),
        pass ["A1 A2 B1 B2", "A1 B1 A2", "A1 A1 B1 B1"],
        fail ["A1 A2 B2 B1", "A1 A2 B2", "B1 A1", "A1 B1 B1", "A1", "B1"]
    );
}

#[test]
fn triggers_share_events_only_on_request() {
    verdicts!(for_every!(A(?a) => shared [B(?b) if b >= a]), pass ["A1 A2 B2"], fail ["A1 A3 B2", "B2"]);
    verdicts!(for_every!(A(?a) => [B(?b) if b >= a]), pass["A1 A2 B2 B1"], fail["A1 A2 B2"]);
}

#[test]
fn matches_that_are_listed_share_no_event() {
    let found = find_all!(log("A1 A2 A1 B2 B1 X"), [A(?id), B(?id)]);
    let found = Vec::from_iter(found.iter().map(|it| (it.id, &it.positions[..])));
    assert_eq!(found, [(1, &[0, 4][..]), (2, &[1, 3])]);
    fails!(find_all!(log("A1 B2"), [A(?id), B(?id)]));
}

#[test]
fn alternatives_under_a_not_may_use_different_captures() {
    verdicts!(
        contains_in_order!([B(?a), C(?b), !A(?a) | A(?b), X]),
        pass ["B1 C2 A3 X"],
        fail ["B1 C2 A1 X", "B1 C2 A2 X"]
    );
}

#[test]
fn an_event_triggers_once_for_each_way_to_match() {
    let known = |log: &[(u32, u32)]| preceded_by!(log, (?x, 1..) | (1.., ?x @ 1..), [(?x, 0)]);
    known(&[(1, 0), (2, 0), (1, 2)]);
    fails!(known(&[(1, 0), (1, 2)]));
    let answered = |log: &[(u32, u32)]| for_every!(log, (?x, 1..) | (1.., ?x @ 1..) => [(?x, 0)]);
    answered(&[(1, 2), (2, 0), (1, 0), (3, 3), (3, 0)]);
    fails!(answered(&[(1, 2), (1, 0)]));
}
