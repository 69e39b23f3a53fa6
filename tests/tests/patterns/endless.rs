//! Assertions on iterators that never end, or that block.

use std::iter::{from_fn, repeat};
use std::sync::mpsc::channel;

use wakeline::prelude::*;

use crate::support::Letter::{A, B, C, X};
use crate::support::{Letter, fails, log};

/// These events, and then a panic in place of a hang.
fn then_blocks(text: &str) -> impl Iterator<Item = Letter> {
    log(text).into_iter().chain(from_fn(|| panic!("the assertion has read too far")))
}

#[test]
fn a_match_ends_the_reading() {
    let found = contains_in_order!(then_blocks("A1 A2 X1 B1 B2"), [A(?n), !X(?n), B(?n)]);
    assert_eq!(found.n, 2);
    assert_eq!(contains_in_order!((0_u64..).map(Some), [Some(?n) if n * n > 1000]).n, 32);
    fails!(contains_none!(then_blocks("A B"), [A, B]));
    fails!(contains_none!(repeat(X(0)), X));
}

#[test]
fn so_does_a_pattern_that_can_no_longer_match() {
    fails!(contains_in_order!(then_blocks("A X"), [!X, B]));
    contains_none!(then_blocks("A X"), [!X, B]);
    fails!(contains_exactly!(then_blocks("A C"), [A, B, C]));
    fails!(contains_exactly!(then_blocks("A B C"), [A, B]));
    let report = fails!(for_every!(then_blocks("A0 A1 A2 B1 X1 X2"), A(?n) => [!X(?n), B(?n)]));
    assert!(
        report.contains("trigger 3 of 3, step 2 of 3 forbids event 5")
            && report.contains("only this far"),
        "{report}"
    );
}

#[test]
fn so_does_a_count_that_cannot_change_the_verdict_any_more() {
    contains_times!(then_blocks("A B A"), A, 2..);
    contains_times!(then_blocks("A B A"), A, gt(1));
    contains_times!(then_blocks("A B A"), A, not(1));
    fails!(contains_times!(then_blocks("A B A"), A, 1));
    fails!(contains_times!(then_blocks("A"), A, 0));
    fails!(contains_times!(then_blocks("A A A"), A, 1..=2));
}

#[test]
fn an_open_verdict_reads_to_the_end() {
    let unbounded = |text| {
        let mut events = log(text).into_iter();
        from_fn(move || events.next())
    };
    fails!(contains_in_order!(unbounded("A X"), [A, !X]));
    contains_in_order!(unbounded("A X A"), [A, !X]);
    fails!(contains_times!(unbounded("A A A"), A, 2));
    contains_times!(unbounded("A A A A A"), A, any_of([1, 5]));
    contains_times!(unbounded("A A A A A"), A, |n: &usize| n % 4 == 1);
    fails!(for_every!(unbounded("A B A"), A => [B]));
}

#[test]
fn a_pattern_with_too_many_partial_matches_still_ends() {
    let found = contains_in_order!((1..).map(A), [A(?a), A(?b) if a == 1 && b == 3600]);
    assert_eq!(found.b, 3600);
}

#[test]
fn an_iterator_that_is_known_to_end_is_used_up() {
    let (sender, receiver) = channel();
    log("A A").into_iter().for_each(|event| sender.send(event).unwrap());
    contains_in_order!(receiver.try_iter(), [A]);
    fails!(contains_in_order!(receiver.try_iter(), [A]));

    sender.send(A(1)).unwrap();
    contains_in_order!(receiver.try_iter().chain(then_blocks("")), [A(1)]);

    let mut events = log("A A").into_iter();
    contains_in_order!(&mut events, [A]);
    assert_eq!(events.next(), None);
}
