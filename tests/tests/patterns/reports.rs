//! A snapshot of each kind of failure.

use insta::assert_snapshot;
use wakeline::Trace;
use wakeline::prelude::*;

use crate::support::Letter::{A, B, C, X};
use crate::support::{Checkpoint, Order, at_times, checkpoint, fails, fence, kernel, log, placed};

fn solve() -> Trace {
    record(|| {
        let _solve = region("solve");
        kernel("init", 0);
        for step in 0..3 {
            kernel("stencil", 0);
            kernel("axpy", 1);
            fence("residual", 1);
            emit(checkpoint(step));
        }
    })
}

#[test]
fn wrong_field() {
    assert_snapshot!(fails!(contains_in_order!(solve(), [
        PushRegion { name: "solve" },
        BeginParallelFor { name: regex("^axpy"), event_id: ?k },
        EndParallelFor { event_id: ?k },
        Checkpoint { step: gt(2), path: ends_with(".h5") },
        PopRegion,
    ])));
}

#[test]
fn misspelt_name() {
    assert_snapshot!(fails!(contains_in_order!(solve(), [BeginParallelFor { name: "axpby" }])));
}

#[test]
fn wrong_order() {
    let orders = [Order::Paid(7), placed(7, 120.0), Order::Paid(8), Order::Closed];
    assert_snapshot!(fails!(
        contains_in_order!(orders, [Order::Placed { id: ?o }, Order::Paid(?o)])
    ));
}

#[test]
fn forbidden_event() {
    let orders = [placed(7, 120.0), Order::Refunded(7), Order::Paid(7)];
    assert_snapshot!(fails!(contains_in_order!(
        orders,
        [Order::Placed { id: ?o, total: gt(100.0) }, !Order::Refunded(?o), Order::Paid(?o)],
        "order {} was refunded", 7
    )));
}

#[test]
fn false_guard() {
    assert_snapshot!(fails!(contains_in_order!(log("A5 B2 B4"), [A(?a), B(?b) if b > a])));
}

#[test]
fn nested_fields() {
    let block = |label: &str, size| Allocation { label: label.into(), size, ..Default::default() };
    let copy = BeginDeepCopy { dst: block("y", 8), src: block("x", 8), ..Default::default() };
    assert_snapshot!(fails!(contains_in_order!(
        [copy],
        [BeginDeepCopy {
            dst: block("y", 16).partial(),
            src: Allocation { label: "a" | "b", size: |size| *size > 8 },
        }]
    )));
}

#[test]
fn short_repeat() {
    assert_snapshot!(fails!(
        contains_in_order!(log(&"A1 B1 ".repeat(9)), [repeat(20, [A(?k), B(?k)])])
    ));
}

#[test]
fn any_order_lacks_a_member() {
    assert_snapshot!(fails!(contains_exactly!(log("B A1 C1"), [any_order([A(2), B, C(2)])])));
}

#[test]
fn exact_match_differs() {
    assert_snapshot!(fails!(contains_exactly!(log("A X B"), [A, B])));
}

#[test]
fn exact_match_has_leftovers() {
    assert_snapshot!(fails!(contains_exactly!(log("A B X"), [A, B])));
}

#[test]
fn exact_match_runs_out() {
    assert_snapshot!(fails!(contains_exactly!(log(""), [A])));
}

#[test]
fn unwanted_event() {
    assert_snapshot!(fails!(contains_none!(solve(), BeginFence { dev_id: 1 })));
}

#[test]
fn too_many() {
    assert_snapshot!(fails!(contains_times!(solve(), BeginFence, le(1))));
}

#[test]
fn too_few() {
    assert_snapshot!(fails!(contains_times!(log("A1 A2 B"), A(1), 2)));
}

#[test]
fn unanswered_trigger() {
    assert_snapshot!(fails!(for_every!(log("A1 A2 B1 B3"), A(?k) => [B(?k)])));
}

#[test]
fn answer_taken_by_another_trigger() {
    assert_snapshot!(fails!(for_every!(log("A A B"), A => [B])));
}

#[test]
fn no_trigger() {
    assert_snapshot!(fails!(for_every!(log("A1 B1"), A(2) => [B])));
}

#[test]
fn nothing_before_the_trigger() {
    assert_snapshot!(fails!(preceded_by!(log("A1 B1 A3 B2 A2"), B(?k), [A(?k)])));
}

#[test]
fn forbidden_before_the_trigger() {
    assert_snapshot!(fails!(preceded_by!(log("A1 B1 X1 B1"), B(?k), [A(?k), !X(?k)])));
}

#[test]
fn too_many_open() {
    assert_snapshot!(fails!(at_most_open!(log("A1 A2 B1 A3 A4 B2"), 2, A(?k) => B(?k))));
}

#[test]
fn overtaken() {
    assert_snapshot!(fails!(in_same_order!(log("A1 A2 A3 B1 B3 B2"), A(?k), B(?k))));
}

#[test]
fn second_step_comes_first() {
    assert_snapshot!(fails!(in_same_order!(log("A1 B1 B2 A2"), A(?k), B(?k))));
}

#[test]
fn missed_deadline() {
    let trace = at_times([(0, Order::Paid(1)), (10, Order::Refunded(2)), (70, Order::Refunded(1))]);
    let limit = std::time::Duration::from_millis(50);
    assert_snapshot!(fails!(
        for_every!(trace, Order::Paid(?id) => [within(limit, [Order::Refunded(?id)])])
    ));
}

#[test]
fn nothing_to_list() {
    assert_snapshot!(fails!(find_all!(log("A1 B2"), [A(?k), B(?k)])));
}

#[test]
fn undecided() {
    let hopeless = pattern![A(?a), A(?b) if a * b == 1].with_budget(500);
    assert_snapshot!(hopeless.check(&Vec::from_iter((2..99).map(A))).unwrap_err());
}

#[test]
fn incomplete_trace() {
    let trace = Recorder::all().keep_last(1).record(|| kernel("axpy", 0));
    assert_snapshot!(fails!(contains_none!(trace, BeginParallelFor)));
}

#[test]
fn huge_values_are_clipped_to_one_line() {
    let event = Checkpoint { step: 0, path: "line\n".repeat(100_000) };
    let report =
        fails!(contains_in_order!([&event], [Checkpoint { path: ?p }, Checkpoint { path: ?p }]));
    assert!(report.len() < 1500 && report.lines().count() < 20, "{report}");
}

#[test]
fn colours_come_only_on_request() {
    let failure = pattern![A, X].check(&log("A")).unwrap_err();
    assert!(!format!("{failure} {failure:?}").contains('\x1b'));
    assert!(format!("{failure:#}").contains("\x1b[31m  STUCK 2. X\x1b[0m"), "{failure:#}");
}
