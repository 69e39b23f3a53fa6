//! Turns the values of two captures into integers with the same order, so that the search can treat a guard
//! such as `if b < a` as a query.

use std::cmp::Ordering;

use super::capture::Capture;

/// Gives a key for each value of either capture, by id. If one value is less than another, so is its key, and
/// equal values have equal keys. It gives `None` if the values have no single order.
pub type OrderKeys<'p> = Box<dyn Fn() -> Option<[Vec<u64>; 2]> + 'p>;

/// Picks the keys by autoref specialization. A method call on `&&Comparing` tries [`OfOneType`] first.
pub struct Comparing<'c, A, B>(pub &'c Capture<A>, pub &'c Capture<B>);

/// See [`Comparing`].
pub trait OfOneType<'p> {
    /// The keys, for the search.
    fn wakeline_keys(self) -> Option<OrderKeys<'p>>;
}

/// See [`Comparing`].
pub trait OfOtherTypes<'p>: Sized {
    /// None, so the search tries each pair.
    fn wakeline_keys(self) -> Option<OrderKeys<'p>> {
        None
    }
}

impl<A, B> OfOtherTypes<'_> for &Comparing<'_, A, B> {}

impl<'p, T: PartialOrd + 'p> OfOneType<'p> for &&Comparing<'_, T, T> {
    fn wakeline_keys(self) -> Option<OrderKeys<'p>> {
        let (one, other) = (self.0.share(), self.1.share());
        Some(Box::new(move || one.with_values(|one| other.with_values(|other| keys(one, other)))))
    }
}

fn keys<T: PartialOrd>(one: &[T], other: &[T]) -> Option<[Vec<u64>; 2]> {
    if let Some(keys_of) = number_keys(typeid::of::<T>()) {
        // SAFETY: the function was chosen by the id of `T`. Those types have no lifetimes, so it is for `T`.
        return Some(
            [one, other].map(|values| unsafe { keys_of(values.as_ptr().cast(), values.len()) }),
        );
    }
    let value =
        |index: u32| one.get(index as usize).unwrap_or_else(|| &other[index as usize - one.len()]);
    let mut keys = ranks(one.len() + other.len(), &|a, b| value(a).partial_cmp(value(b)))?;
    let others = keys.split_off(one.len());
    Some([keys, others])
}

/// # Safety
/// Its arguments are the start and the length of a slice of the type that it was chosen for.
type NumberKeys = unsafe fn(*const (), usize) -> Vec<u64>;

/// Numbers need no sorting, since their bits give their order.
fn number_keys(of: std::any::TypeId) -> Option<NumberKeys> {
    macro_rules! choose {
        ($($($number:ty),+ => $key:expr;)+) => {$($(
            if of == std::any::TypeId::of::<$number>() {
                // SAFETY: this is the contract of `NumberKeys`.
                let keys: NumberKeys = |start, len| unsafe { std::slice::from_raw_parts(start.cast::<$number>(), len) }
                    .iter()
                    .map(|&value| $key(value as _))
                    .collect();
                return Some(keys);
            }
        )+)+};
    }
    choose! {
        u8, u16, u32, u64, usize => |value: u64| value;
        i8, i16, i32, i64, isize => |value: i64| value as u64 ^ SIGN;
        f32, f64 => of_float;
    }
    None
}

const SIGN: u64 = 1 << 63;

/// Adding zero gives -0.0 the bits of the 0.0 that it equals. No comparison with a NaN holds, so any key will do.
fn of_float(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    if bits < SIGN { bits | SIGN } else { !bits }
}

/// For each of `count` values, how many distinct ones are less. This is a merge sort, since std's sorts may
/// panic if the order is partial.
fn ranks(count: usize, compare: &dyn Fn(u32, u32) -> Option<Ordering>) -> Option<Vec<u64>> {
    let mut sorted: Vec<u32> =
        (0..count as u32).filter(|&index| compare(index, index).is_some()).collect();
    let (mut width, mut merged) = (1, Vec::with_capacity(count));
    while width < sorted.len() {
        for pair in sorted.chunks(2 * width) {
            let (mut left, mut right) = pair.split_at(width.min(pair.len()));
            let is_in_order = right.is_empty() || compare(left[left.len() - 1], right[0])?.is_le();
            while let (false, [a, ..], [b, ..]) = (is_in_order, left, right) {
                let lesser = if compare(*a, *b)?.is_le() { &mut left } else { &mut right };
                merged.extend(lesser.split_off_first());
            }
            merged.extend(left.iter().chain(right));
        }
        std::mem::swap(&mut sorted, &mut merged);
        merged.clear();
        width *= 2;
    }
    // If each value is at most the next, they form a chain, and so any two compare as their ranks do.
    let mut ranks = vec![0; count];
    for pair in sorted.windows(2) {
        let order = compare(pair[0], pair[1]).filter(|order| order.is_le())?;
        ranks[pair[1] as usize] = ranks[pair[0] as usize] + u64::from(order.is_lt());
    }
    Some(ranks)
}
