//! Joins the values of a slice on the CPU, in an order that vectorises.

use super::traits::Reducer;
use crate::data::Data;

/// The join of the values, through `LANES` partial results. With more than one, which must be a power
/// of two up to 64, the reducer must be commutative.
#[inline(always)]
pub fn fold_in_lanes<R: Reducer<T>, T: Data, const LANES: usize>(values: &[T]) -> T {
    let (rows, rest) = values.as_chunks::<LANES>();
    let mut total = R::identity();
    if let Some((first, rows)) = rows.split_first() {
        let mut lanes = *first;
        for row in rows {
            // A `for` loop's calls would cost more than the joins in a debug build.
            let mut lane = 0;
            while lane < LANES {
                lanes[lane] = R::join(lanes[lane], row[lane]);
                lane += 1;
            }
        }
        // Unrolled by a macro, so that each step has a constant width and stays in registers.
        macro_rules! halve {
            ($($half:literal)*) => {$(
                if $half < LANES {
                    for lane in 0..$half {
                        lanes[lane] = R::join(lanes[lane], lanes[(lane + $half) % LANES]);
                    }
                }
            )*};
        }
        halve!(32 16 8 4 2 1);
        // Joining with the identity makes `IgnoreNan(Min)` of only NaNs give the identity at every
        // length.
        total = R::join(total, lanes[0]);
    }
    // `rest` is empty unless the reducer is commutative, so its values may be reordered.
    let (fours, ones) = rest.as_chunks::<4>();
    let sums = fours.iter().map(|&[a, b, c, d]| R::join(R::join(a, c), R::join(b, d)));
    sums.chain(ones.iter().copied()).fold(total, R::join)
}
