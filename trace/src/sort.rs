//! The sort that this crate uses for anything but plain integers.

/// The items in the order of their keys. Items with equal keys keep their order.
///
/// The standard library's sorts compile to much code for each item type and each key function. This
/// one sorts only keys and indices, so all its callers share one copy.
pub(crate) fn sorted_by_key<T: Copy>(items: &[T], key: impl Fn(&T) -> [u64; 2]) -> Vec<T> {
    let mut keys: Vec<_> = items.iter().map(key).zip(0_usize..).collect();
    keys.sort_unstable();
    keys.iter().map(|&(_, index)| items[index]).collect()
}
