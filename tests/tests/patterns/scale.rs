//! Long logs. The default budget is linear in the events, so a search that is not ends undecided.

use wakeline::prelude::*;
use wakeline::{Failure, FailureKind};

use crate::support::Letter::{self, A, B, C, X};

const PAIRS: u32 = 20_000;
const LINEAR: u64 = 60 * PAIRS as u64;

fn rounds<const N: usize>(round: impl Fn(u32) -> [Letter; N]) -> Vec<Letter> {
    (0..PAIRS).flat_map(round).collect()
}

#[track_caller]
fn assert_mismatch<T>(verdict: Result<T, Failure>) {
    let failure = verdict.err().expect("this should have failed");
    assert_eq!(failure.kind(), FailureKind::Mismatch, "{failure}");
    assert!(failure.to_string().lines().count() < 50, "{failure}");
}

#[test]
fn near_misses_fail_in_linear_work() {
    let log = rounds(|k| [A(k), C(k % 3), B(k + PAIRS)]);
    assert_mismatch(pattern![A(?k), B(?k)].with_budget(LINEAR).check(&log));
    assert_mismatch(pattern![A(?k), C, C, B(?k)].with_budget(LINEAR).check(&log));
    assert_mismatch(pattern![C(?k), A, C(?k), B, X(?k)].with_budget(LINEAR).check(&log));
    assert_mismatch(pattern![A(?a), B(?b) if b == 0, X(?a)].with_budget(LINEAR).check(&log[..300]));
    assert_mismatch(pattern![A, !C, B].with_budget(LINEAR).check(&log));
    assert_mismatch(pattern![A, !X, C, !X, B(?b) if b == 0].with_budget(LINEAR).check(&log));
    assert_mismatch(pattern![any_order([A(?k), B(?k), C])].with_budget(LINEAR).check(&log));
}

#[test]
fn a_long_repeat_neither_recurses_nor_backtracks_much() {
    let log = rounds(|k| [A(k), B(k)]);
    let pairs = PAIRS as usize;
    contains_exactly!(log, [repeat(pairs, [A(?k), B(?k)])]);
    assert_mismatch(pattern![repeat(pairs + 1, [A(?k), B(?k)])].with_budget(LINEAR).check(&log));
    assert_mismatch(pattern![repeat(pairs / 2, [A(?k), B(?k)]), X].with_budget(LINEAR).check(&log));
}

#[test]
fn triggers_far_from_their_answers_take_linear_work() {
    let mut log = [rounds(|k| [A(k)]), rounds(|k| [B(PAIRS - 1 - k)])].concat();
    let patterns =
        [pattern![A(?k) => [B(?k)]], pattern![A => [B]], pattern![A(?k) => [!X, B(?k) | C(?k)]]];
    let patterns = patterns.map(|pattern| pattern.with_budget(LINEAR));
    patterns.iter().for_each(|pattern| pattern.check(&log).unwrap());
    log.pop();
    patterns.iter().for_each(|pattern| assert_mismatch(pattern.check(&log)));
}

#[test]
fn triggers_that_compete_for_two_steps_fail_at_the_swap() {
    let mut log = rounds(|k| [A(k), C(k), B(k)]);
    let served = pattern![A => [C, B]];
    served.check(&log).unwrap();
    log.swap(301, 302);
    let failure = served.check(&log).unwrap_err();
    assert_eq!(failure.kind(), FailureKind::Mismatch, "{failure}");
    assert!(failure.to_string().starts_with("for trigger 101 of"), "{failure}");
}

#[test]
fn a_comparison_of_two_captures_is_looked_up() {
    let mut log = rounds(|k| [A(k), B(k)]);
    let (falls, covered) = (pattern![A(?a), A(?b) if b < a], pattern![A(?s) => [B(?t) if t >= s]]);
    falls.check_none(&log).unwrap();
    covered.check(&log).unwrap();
    log.extend([A(PAIRS + 1), A(PAIRS), B(PAIRS)]);
    assert_mismatch(falls.check_none(&log));
    assert_mismatch(covered.check(&log));
}

#[test]
fn two_captures_at_once_are_looked_up() {
    let mut log = rounds(|k| [A(k), B(k)]);
    let overtakes = pattern![A(?a), A(?b), B(?b), B(?a)];
    overtakes.check_none(&log).unwrap();
    log.extend([A(PAIRS), A(PAIRS + 1), B(PAIRS + 1), B(PAIRS)]);
    assert_mismatch(overtakes.check_none(&log));

    let mut pairs = Vec::from_iter((0..200_000).map(|k| Some((k / 450, k % 450))));
    let twice = pattern![Some((?a, ?b)), Some((?a, ?b))];
    twice.check_none(&pairs).unwrap();
    pairs.push(Some((222, 222)));
    assert_mismatch(twice.check_none(&pairs));
}

#[test]
fn several_comparisons_are_looked_up() {
    let mut log = rounds(|k| [A(k), B(k)]);
    let peak = pattern![A(?a), A(?b) if b > a, A(?c) if c < b];
    let overtakes = pattern![A(?a), !B(?a), A(?b), !B(?a), B(?b)];
    peak.check_none(&log).unwrap();
    overtakes.check_none(&log).unwrap();
    log.extend([A(PAIRS), A(7), B(7)]);
    assert_mismatch(peak.check_none(&log));
    assert_mismatch(overtakes.check_none(&log));
}

#[test]
fn intervals_in_no_order_are_looked_up() {
    let starts = || (0..PAIRS).map(|k| k * 7919 % PAIRS * 10);
    let leases = starts().map(|start| Ok((start, start + 8)));
    let mut log = Vec::from_iter(leases.chain(starts().map(|start| Err(start + 3))));
    let overlap = pattern![Ok::<(u32, u32), u32>((?a, ?b)), Ok((?c, ?d)) if c <= b && a <= d];
    let leased = pattern![Err::<(u32, u32), u32>(?x) => [Ok((?lo, ?hi)) if lo <= x && x <= hi]];
    overlap.check_none(&log).unwrap();
    leased.check_preceded_by(&log).unwrap();
    log.extend([Err(5559), Ok((777, 777))]);
    assert_mismatch(overlap.check_none(&log));
    assert_mismatch(leased.check_preceded_by(&log));
}

#[test]
fn a_long_trace_gives_the_positions_that_a_loop_gives() {
    let wanted = |n: &u64| n.is_multiple_of(701) || n % 1009 < 2;
    let emit_all = |numbers: std::ops::Range<u64>| {
        for event_id in numbers {
            emit(EndFence { event_id });
            (0..event_id % 5 * u64::from(event_id % 400 < 30) * 9).for_each(|_| marker(""));
        }
    };
    let one_thread = record(|| emit_all(0..5000));
    let two_threads = record(|| {
        let scope = current_scope();
        std::thread::spawn(move || scope.enter(|| emit_all(0..2000))).join().unwrap();
        emit_all(2000..5000);
    });
    // Bursts of every length, with a thread that works for the region and one that does not.
    let in_turns = record(|| {
        let (outside, _part, inside) = (current_scope(), region("part"), current_scope());
        for burst in 0..70 {
            let work = || emit_all(burst * burst..(burst + 1) * (burst + 1));
            match [None, Some(&inside), Some(&outside)][burst as usize % 3] {
                Some(scope) => {
                    std::thread::scope(|threads| _ = threads.spawn(|| scope.enter(work)))
                }
                None => work(),
            }
        }
    });
    let part = in_turns.regions("part").remove(0);
    let one_type = record(|| (0..5000).for_each(|event_id| emit(EndFence { event_id })));
    for trace in [
        one_thread.slice(900..7000),
        one_thread,
        two_threads,
        in_turns,
        part.slice(9..),
        one_type.slice(9..),
    ] {
        let is_wanted =
            |&i: &usize| trace[i].downcast_ref().is_some_and(|e: &EndFence| wanted(&e.event_id));
        let expected: Vec<_> = (0..trace.len()).filter(is_wanted).collect();
        assert!(expected.len() > 5);
        assert_eq!(pattern![EndFence { event_id: wanted }].positions(&trace).unwrap(), expected);
    }
}

#[test]
fn many_scattered_ids_are_told_apart() {
    let id = |k: u32| k.wrapping_mul(0x9E37_79B9);
    let mut log: Vec<_> = (0..50_000).flat_map(|k| [A(id(k)), B(id(k))]).collect();
    let every = pattern![A(?k) => [B(?k)]];
    every.check(&log).unwrap();
    log[90_001] = B(id(50_000));
    assert!(every.check(&log).unwrap_err().to_string().starts_with("for trigger 45001 of 50000"));
}

#[test]
fn a_search_that_outgrows_its_budget_never_passes() {
    let log = rounds(|k| [A(k), B(k)]);
    let hopeless = pattern![A(?a), B(?b) if a + b == u32::MAX].with_budget(LINEAR);
    assert_eq!(hopeless.check(&log).unwrap_err().kind(), FailureKind::Undecided);
    let report =
        crate::support::fails!(contains_none!(log[..8000], [A(?a), B(?b) if a + b == u32::MAX]));
    assert!(report.contains("undecided"), "{report}");
}
