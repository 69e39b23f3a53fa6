//! What the tests of the spaces share.

use std::fmt::Debug;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wakeline::kernel::Element;
use wakeline::{ErrorKind, ExecutionSpace, Indices, View};

/// Around a workgroup, a tile, a block and a level of each space.
pub const LENGTHS: [usize; 17] =
    [0, 1, 2, 63, 255, 256, 257, 513, 1023, 1024, 1025, 2047, 2049, 4097, 65_537, 262_145, 300_007];

#[track_caller]
pub fn assert_fails(outcome: wakeline::Result<impl Debug>, kind: ErrorKind, message: &str) {
    let error = outcome.expect_err("it should fail");
    assert_eq!((error.kind(), error.to_string().as_str()), (kind, message));
}

#[track_caller]
pub fn assert_fails_with(outcome: wakeline::Result<impl Debug>, kind: ErrorKind, parts: &[&str]) {
    let error = outcome.expect_err("it should fail");
    assert_eq!(error.kind(), kind, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
    }
}

/// Runs an assertion on events with the value that it must pass with, then with one that it must
/// fail with.
#[track_caller]
pub fn holds_only_for<T, R>(right: T, wrong: T, assertion: impl Fn(T) -> R) {
    assertion(right);
    let twin = catch_unwind(AssertUnwindSafe(|| drop(assertion(wrong))));
    let report = twin.expect_err("the twin passed").downcast::<String>().unwrap();
    assert!(report.contains("! failed"), "{report}");
}

/// Floats of many sizes, so that any change in the order of a sum changes its bits.
pub fn rough(len: usize) -> Vec<f64> {
    (0..len).map(|i| (i as f64 * 0.7).sin() * 10_f64.powi(i as i32 % 9 - 4)).collect()
}

/// Every index within these ranges, in row-major order.
pub fn indices_in<const R: usize>(ranges: &[Range<usize>; R]) -> Vec<[usize; R]> {
    (0..R).fold(vec![[0; R]], |all, axis| {
        let with = |mut index: [usize; R], at| {
            index[axis] = at;
            index
        };
        all.iter().flat_map(|&index| ranges[axis].clone().map(move |at| with(index, at))).collect()
    })
}

/// The row-major position of an index.
pub fn position_of<const R: usize>(index: [usize; R], extents: [usize; R]) -> usize {
    (0..R).fold(0, |position, axis| position * extents[axis] + index[axis])
}

/// A view of zeros with these extents. It is row-major or column-major, and whole or cut from a
/// larger one, as chance has it.
pub fn any_layout<T: Element, E: ExecutionSpace, const R: usize>(
    exec: &E,
    random: &mut fastrand::Rng,
    extents: [usize; R],
) -> wakeline::Result<View<T, E, R>>
where
    [Range<usize>; R]: Indices,
{
    let most = usize::from(random.bool());
    let ranges = extents.map(|extent| {
        let start = random.usize(..=most);
        start..start + extent
    });
    let outer = ranges.clone().map(|range| range.end + random.usize(..=most));
    match random.bool() {
        true => exec.view_column_major("columns", outer)?.subview(ranges),
        false => exec.view_nd("rows", outer)?.subview(ranges),
    }
}
