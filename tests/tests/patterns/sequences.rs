//! The pattern rules, each with logs that pass and logs that fail.

use wakeline::FailureKind;
use wakeline::prelude::*;

use crate::support::Letter::{self, A, B, C, X};
use crate::support::{Order, fails, log, panic_of, placed, verdicts};

#[test]
fn steps_match_in_order_with_gaps() {
    verdicts!(contains_in_order!([A, B]), pass ["A B", "X A X B X", "B A B"], fail ["B A", "A", ""]);
    verdicts!(contains_in_order!([A, A]), pass["A B A"], fail["A B"]);
    verdicts!(contains_in_order!([A, _, B]), pass ["A X B", "A B B"], fail ["A B"]);
}

#[test]
fn any_assignment_of_a_capture_will_do() {
    verdicts!(contains_in_order!([A(?k), B(?k)]), pass ["A1 A2 B2", "A1 B2 B1"], fail ["A1 B2", "B1 A1"]);
    let found = contains_in_order!(log("A1 A2 B2 B1 C2"), [A(?k), B(?k), C(?k)]);
    assert_eq!(found.k, 2);
}

#[test]
fn captures_are_independent() {
    verdicts!(
        contains_in_order!([A(?a), B(?b), C(?a), C(?b)]),
        pass["A1 A2 B3 B4 C2 C4"],
        fail["A1 A2 B3 B4 C4 C2"]
    );
}

#[test]
fn a_capture_can_repeat_within_a_step() {
    assert_eq!(contains_in_order!([(1, 2), (3, 3)], [(?n, ?n)]).n, 3);
    fails!(contains_in_order!([(1, 2), (2, 1)], [(?n, ?n)]));
}

#[test]
fn a_capture_can_be_constrained() {
    verdicts!(contains_in_order!([A(?k @ gt(1)), B(?k)]), pass["A1 A2 B1 B2"], fail["A1 A2 B1"]);
}

#[test]
fn guards_read_captures_and_variables() {
    let gap = String::from("22").len() as u32;
    verdicts!(
        contains_in_order!([A(?a), B(?b) if b == a + gap]),
        pass["A1 A5 B2 B7"],
        fail["A1 A5 B2 B6"]
    );
    verdicts!(contains_in_order!([A(?a), !X if a > 1, B]), pass ["A1 X B", "A2 B"], fail ["A2 X B"]);
}

#[test]
fn a_negation_guards_the_gap_between_its_neighbours() {
    verdicts!(contains_in_order!([A, !X, B]), pass ["A B", "X A B X", "A X A B"], fail ["A X B", "A X B B"]);
    verdicts!(contains_in_order!([A(?k), !X(?k), B]), pass["A1 X2 B"], fail["A1 X1 B"]);
    verdicts!(contains_in_order!([A, !X, !C, B]), pass ["A B"], fail ["A C B", "A X B"]);
    verdicts!(contains_in_order!([A, !X | C, B]), pass ["A B"], fail ["A C B", "A X B"]);
    verdicts!(contains_in_order!([A, !_, B]), pass["A C A B"], fail["A C B"]);
}

#[test]
fn a_negation_does_not_cover_the_neighbour_itself() {
    verdicts!(contains_in_order!([A, !B, B(2)]), pass["A B2"], fail["A B1 B2"]);
    verdicts!(contains_in_order!([A, !B, B(?k), C(?k)]), pass["A B1 B2 C1"], fail["A B1 B2 C2"]);
}

#[test]
fn failures_before_a_forbidden_event_do_not_hide_a_match_after_it() {
    let misses = "C0 ".repeat(40);
    let blocked = format!("A1 A2 A3 B2 {misses} B1 {misses} X");
    verdicts!(
        contains_in_order!([A(?k), B(?k), !X, C(?c) if c == 1]),
        pass[&*format!("{blocked} B3 C1")],
        fail[&*format!("{blocked} C1 B3")]
    );
}

#[test]
fn a_negation_at_an_edge_reaches_the_edge() {
    verdicts!(contains_in_order!([!X, A]), pass ["A X", "B A"], fail ["X A", "B X B A"]);
    verdicts!(contains_in_order!([A, !X]), pass ["X A", "A X A"], fail ["A X", "A B B X"]);
    verdicts!(contains_in_order!([!X]), pass ["A", ""], fail ["A X"]);
}

#[test]
fn alternatives_bind_alike() {
    verdicts!(contains_in_order!([A(?k) | B(?k), C(?k)]), pass ["A1 C1", "A1 B2 C2"], fail ["A1 B2 C3"]);
    assert_eq!(contains_in_order!([(1, 2), (2, 9)], [(?n, _) | (_, ?n), (?n, 9)]).n, 2);
}

#[test]
fn each_round_of_a_repeat_has_fresh_captures() {
    verdicts!(
        contains_in_order!([repeat(2, [A(?k), B(?k)])]),
        pass ["A1 B1 A2 B2"],
        fail ["A1 B1 A2 B1", "A1 A2 B1 B2"]
    );
    verdicts!(contains_in_order!([C(?k), repeat(2, [A(?k)])]), pass["C1 A1 A1"], fail["C1 A1 A2"]);
    verdicts!(
        contains_exactly!([repeat(2, [A, repeat(2, [B])])]),
        pass["A B B A B B"],
        fail["A B B A B"]
    );
}

#[test]
fn a_count_may_be_zero_or_huge() {
    verdicts!(contains_exactly!([A, repeat(0, [B])]), pass["A"], fail["A B"]);
    verdicts!(
        contains_in_order!([A, !X, any_order([repeat(0, [C])]), B]),
        pass["A B"],
        fail["A X B"]
    );
    fails!(contains_in_order!(log("A A"), [repeat(usize::MAX, [repeat(usize::MAX, [A])])]));
    verdicts!(contains_in_order!([A, repeat(usize::MAX, [!X])]), pass["A"], fail["A X"]);
}

#[test]
fn any_order_takes_distinct_events() {
    verdicts!(contains_in_order!([any_order([A, B]), C]), pass ["B A C", "A X B C"], fail ["A C B"]);
    verdicts!(contains_in_order!([any_order([A, A(1)])]), pass ["A1 A2", "A2 A1"], fail ["A1"]);
    verdicts!(contains_in_order!([any_order([A(?k), B(?k)])]), pass["B1 B2 A2"], fail["B1 A2"]);
    verdicts!(contains_exactly!([any_order([A, B, C])]), pass ["C A B"], fail ["C A", "C A X B"]);
}

#[test]
fn sequences_in_any_order_may_interleave() {
    verdicts!(
        contains_exactly!([any_order([[A(?k), B(?k)], repeat(2, [C])])]),
        pass ["C A1 C B1", "A1 B1 C C"],
        fail ["C B1 C A1", "C A1 C B2"]
    );
}

#[test]
fn a_negation_beside_any_order_ends_at_the_group() {
    verdicts!(
        contains_in_order!([C, !X, any_order([A, B]), !X]),
        pass ["C A X B", "C B A X B"],
        fail ["C X A B", "C A B X"]
    );
}

#[test]
fn an_exact_match_leaves_nothing_over() {
    verdicts!(contains_exactly!([A(?k), B(?k)]), pass ["A1 B1"], fail ["A1 B2", "A B B", "X A B", "A X B", "A"]);
    verdicts!(contains_exactly!([]), pass[""], fail["A"]);
}

#[test]
fn none_takes_a_step_or_a_sequence() {
    verdicts!(contains_none!(A(?k) if k > 1), pass ["A1 B2", ""], fail ["A1 A2"]);
    verdicts!(contains_none!([A(?k), !B(?k), A(?k)]), pass["A1 A2 B1 A1"], fail["A1 A2 B1 A2"]);
}

#[test]
fn times_counts_each_event_once() {
    verdicts!(contains_times!(A | A(1), 2), pass ["A1 B A2"], fail ["A1", "A A A"]);
    verdicts!(contains_times!(A(?k) if k > 1, le(1)), pass ["", "A1 A2"], fail ["A2 A3"]);
    verdicts!(contains_times!(_, 1..3), pass ["A", "A B"], fail ["", "A B C"]);
}

#[test]
fn every_trigger_is_answered() {
    verdicts!(for_every!(A(?k) => [B(?k)]), pass ["A1 A2 B2 B1"], fail ["A1 A2 B2", "B1 A1", "B1", ""]);
    verdicts!(for_every!(A => [!X, B]), pass["A B X A B"], fail["A X A B B"]);
    verdicts!(for_every!(A(?k) if k > 0 => [B]), pass["A1 B A0"], fail["A0 B"]);
}

#[test]
fn triggers_do_not_share_events() {
    verdicts!(for_every!(A => [B]), pass ["A A B B"], fail ["A A B", "B A A B"]);
    verdicts!(for_every!(A => [B, C]), pass["A A B B C C"], fail["A A B C C B"]);
}

#[test]
fn a_trigger_gives_way_if_another_needs_its_event() {
    verdicts!(for_every!(A(?a) => [B(?b) if b >= a]), pass["A1 A5 B5 B1"], fail["A2 A5 B5 B1"]);
}

#[test]
fn a_pattern_is_a_value_that_can_be_checked_again() {
    let limit = 100.0;
    let paid = pattern![Order::Placed { id: ?order, total: gt(limit) }, Order::Paid(?order)];
    assert_eq!(paid.check(&[placed(1, 150.0), Order::Paid(1)]).unwrap().order, 1);
    assert_eq!(
        paid.check(&vec![Order::Closed, placed(2, 150.0), Order::Paid(2)]).unwrap().order,
        2
    );
    let failure = paid.check(&[placed(1, 50.0), Order::Paid(1)]).unwrap_err();
    assert_eq!(failure.kind(), FailureKind::Mismatch);
    assert!(paid.check_exactly(&[placed(1, 150.0), Order::Paid(1)]).is_ok());
    assert!(paid.check_exactly(&[placed(1, 150.0), Order::Paid(1), Order::Closed]).is_err());
}

#[test]
fn a_function_can_return_a_pattern() {
    fn answered(least: u32) -> wakeline::Pattern<'static, [Letter]> {
        pattern![A(?k) if k >= least => [B(?k)]]
    }
    assert!(answered(2).check(&log("A1 A2 B2")).is_ok());
    assert!(answered(1).check(&log("A1 A2 B2")).is_err());
}

#[test]
fn a_step_lists_its_positions() {
    assert_eq!(pattern![A(gt(1)) | C].positions(&log("A1 C A2 B A3")).unwrap(), [1, 2, 4]);
    assert!(panic_of(|| pattern![A, B].positions(&log("A B"))).contains("one step"));
}

#[test]
fn an_exact_check_refuses_a_pattern_with_gaps() {
    assert!(panic_of(|| pattern![A, !X].check_exactly(&log("A"))).contains("no gaps"));
}

#[test]
fn a_message_is_formatted_only_on_failure() {
    contains_in_order!(log("A"), [A], "{}", panic_of(|| ()));
    assert!(fails!(contains_none!(log("A"), A, "round {}", 3)).contains("failed: round 3\n"));
}

#[test]
fn reversed_events_let_a_negated_step_use_a_later_steps_capture() {
    let answers_unasked = |text| contains_none!(log(text).iter().rev(), [B(?id), !A(?id)]);
    answers_unasked("A1 A2 B2 B1");
    crate::support::fails!(answers_unasked("A1 B2"));
}

#[test]
fn each_macro_has_a_method_that_an_undecided_report_names() {
    let (rising, events) = (|| pattern![A(?a), A(?b) if b > a], log("A3 A2 A1"));
    rising().check_none(&events).unwrap();
    assert_eq!(
        rising().check_none(&log("A1 A2")).unwrap_err().kind(),
        wakeline::FailureKind::Mismatch
    );
    let hopeless = pattern![A(?a), A(?b) if a * b == 1].with_budget(1);
    let undecided = hopeless.check_none(&Vec::from_iter((2..99).map(A))).unwrap_err();
    assert_eq!(undecided.kind(), wakeline::FailureKind::Undecided);
    assert!(undecided.to_string().contains(".check_none(..).unwrap()"), "{undecided}");

    pattern![A(gt(1))].check_times(&events, 2).unwrap();
    assert!(pattern![A(gt(1))].check_times(&events, 3..).is_err());
    assert!(crate::support::panic_of(|| rising().check_times(&events, 1)).contains("one step"));
}
