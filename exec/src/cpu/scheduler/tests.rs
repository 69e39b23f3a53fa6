//! Tests of `split.rs`. They are not in that file because the loom model compiles it too.

use super::split::{Split, WorkQueue};

#[test]
fn threads_that_take_turns_get_every_unit_once() {
    for (len, threads) in (0..40).flat_map(|len| (1..6).map(move |threads| (len, threads))) {
        for (grain, reserved) in [(0, 0), (1, 2), (3, 0), (3, 4), (usize::MAX, 1), (2, usize::MAX)]
        {
            let queue = WorkQueue::new(Split::new(len, threads, grain, reserved));
            let mut all: Vec<_> = (0..queue.shares()).map(|it| queue.pieces(it, None)).collect();
            let mut taken = Vec::new();
            while !all.is_empty() {
                all.retain_mut(|pieces| pieces.next().map(|it| taken.extend(it)).is_some());
            }
            taken.sort();
            assert!(taken.into_iter().eq(0..len), "{len} {threads} {grain} {reserved}");
        }
    }
}

#[test]
fn the_end_of_a_share_is_left_for_its_thread() {
    let queue = WorkQueue::new(Split::new(20, 2, 4, 3));
    assert_eq!(queue.pieces(0, None).collect::<Vec<_>>(), [0..4, 4..7, 7..10, 10..14, 14..17]);
    assert!(queue.pieces(1, None).flatten().eq(17..20));
}
