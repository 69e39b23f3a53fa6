//! The hash map and the hash set that this crate uses.

/// A hash map that is quicker than std's and, unlike a `BTreeMap`, quick to compile. Its order is
/// the same on every run, and so are the reports that depend on it.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

/// The hash set that goes with [`Map`].
pub(crate) type Set<T> = std::collections::HashSet<T, foldhash::fast::FixedState>;
