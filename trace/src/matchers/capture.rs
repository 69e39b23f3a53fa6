//! Captures: the matchers that stand for a `?name`, and store the values of the fields that they
//! meet.
//!
//! A capture must be a whole field. Inside another matcher, as in `gt(?k)`, it would make a step's
//! own test depend on the state of the search, and the step's matches could not be indexed. A guard
//! can say the same.

use std::fmt::{self, Debug};
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use wakeline_core::internal::{AsMatcher, Probe, SharedLane, clipped, growth};

use super::Matcher;
use super::interner::{self, Interner};

/// A `?name` of a pattern, as a helper function receives it.
///
/// Use it as a whole field of the step that the helper returns.
///
/// ```
/// use wakeline::{matchers::Matcher, prelude::*};
///
/// fn host_wait(record: Capture<u64>) -> impl Matcher<Wait> {
///     step!(Wait { dev_id: HOST, event_id: record })
/// }
///
/// let log = [Wait { dev_id: 0, event_id: 6 }, Wait { dev_id: HOST, event_id: 7 }];
/// assert_eq!(contains_in_order!(log, [host_wait(?record)]).record, 7);
/// ```
///
/// # Panics
///
/// If the capture is used inside another matcher, such as `not` or `any_of`, or on one side of a
/// `|` in `step!`. There it would not have exactly one value.
pub struct Capture<T>(Arc<State<T>>);

type HashFn<T> = fn(&T) -> u32;

struct State<T> {
    name: &'static str,
    /// The capture's number within its pattern.
    slot: usize,
    /// The lock is never contended. It lets `force_order!` test events on the threads that emit them.
    store: SharedLane<Store<T>>,
    /// The id of the value that guards and reports read.
    current: AtomicU32,
    // These are function pointers and not bounds on `T`, so that a type that cannot be captured
    // gives one error, at `new`.
    equal: fn(&T, &T) -> bool,
    clone: fn(&T) -> T,
    assign_ids: fn(&mut Interner<T>, HashFn<T>, &mut [u32], usize) -> u64,
    debug: fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result,
}

struct Store<T> {
    interner: Interner<T>,
    hash: HashFn<T>,
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self { interner: Interner::default(), hash: |_| 0 }
    }
}

impl<T> Capture<T> {
    #[doc(hidden)]
    pub fn new(name: &'static str, slot: usize) -> Self
    where
        T: Capturable,
    {
        let (store, current) = Default::default();
        let (equal, clone, assign_ids, debug) = (T::eq, T::clone, Interner::assign_ids, T::fmt);
        let state = State { name, slot, store, current, equal, clone, assign_ids, debug };
        Self(Arc::new(state))
    }

    #[doc(hidden)]
    pub fn share(&self) -> Self {
        Self(Arc::clone(&self.0))
    }

    #[doc(hidden)]
    pub fn value(&self) -> T {
        let State { store, current, clone, .. } = &*self.0;
        store.with(|store| clone(&store.interner.values[current.load(Relaxed) as usize]))
    }

    /// Lends the distinct values so far, by id.
    pub(super) fn with_values<R>(&self, read: impl FnOnce(&[T]) -> R) -> R {
        self.0.store.with(|store| read(store.interner.distinct()))
    }

    #[doc(hidden)]
    pub fn for_threads(&self) -> Arc<dyn AnyCapture + Send + Sync>
    where
        T: Send + 'static,
    {
        self.0.clone()
    }
}

#[diagnostic::on_unimplemented(
    message = "a field of type `{Self}` cannot be captured",
    label = "this capture needs `Clone`, `PartialEq` and `Debug`",
    note = "derive them for `{Self}`, or test the field with a closure"
)]
pub trait Capturable: Clone + PartialEq + Debug {}

#[diagnostic::do_not_recommend]
impl<T: Clone + PartialEq + Debug> Capturable for T {}

impl<T> Clone for Capture<T> {
    fn clone(&self) -> Self {
        self.share()
    }
}

impl<T> Matcher<T> for Capture<T> {
    fn matches(&self, value: &T) -> bool {
        self.probe(value, &mut Probe::default())
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (?{})", self.0.show(self.0.current.load(Relaxed)), self.0.name)
    }

    fn probe(&self, value: &T, probe: &mut Probe<'_>) -> bool {
        let State { name, slot, store, current, equal, clone, .. } = &*self.0;
        let Some(bindings) = &mut probe.bindings else {
            panic!(
                "`?{name}` must be a whole field of its step, not part of another matcher or \
                 of an alternative: capture the field and compare it in an `if` guard"
            );
        };
        store.with(|Store { interner: Interner { values, .. }, .. }| {
            if let Some(id) = bindings.get(*slot) {
                current.store(id, Relaxed);
                return equal(&values[id as usize], value);
            }
            bindings.ids.push((*slot, values.len() as u32));
            growth::push(values, clone(value));
            true
        })
    }
}

/// Tests a field against a capture of exactly its type.
#[inline]
pub fn capture_field<T: Debug>(
    probe: &mut Probe<'_>,
    name: &'static str,
    capture: &Capture<T>,
    value: &T,
) -> bool {
    probe.field::<T, AsMatcher, _>(name, value, capture)
}

/// A capture with its type hidden, as the search uses it.
pub trait AnyCapture {
    /// What follows the `?`.
    fn name(&self) -> &'static str;
    /// Empties it for a new search.
    fn forget_values(&self);
    /// See `Interner::assign_ids`.
    fn assign_ids(&self, ids: &mut [u32], stride: usize) -> u64;
    /// Makes the value with this id the one that guards and the pattern's result read.
    fn select(&self, id: u32);
    /// The value with this id, as a report prints it.
    fn show(&self, id: u32) -> String;
}

impl<T> AnyCapture for State<T> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn forget_values(&self) {
        self.store.with(|store| std::mem::take(&mut store.interner));
    }

    fn assign_ids(&self, ids: &mut [u32], stride: usize) -> u64 {
        self.store.with(|store| (self.assign_ids)(&mut store.interner, store.hash, ids, stride))
    }

    fn select(&self, id: u32) {
        self.current.store(id, Relaxed);
    }

    fn show(&self, id: u32) -> String {
        self.store.with(|store| match store.interner.values.get(id as usize) {
            Some(value) => clipped(&fmt::from_fn(|f| (self.debug)(value, f))),
            None => "any value".into(),
        })
    }
}

/// Picks the hash function for a capture's values, by autoref specialization. A method call on
/// `&&&Indexing` tries [`ByHash`], then [`ByBits`] for floats, and then [`ByEquality`], which gives
/// all values one hash.
pub struct Indexing<'c, T>(pub &'c Capture<T>);

macro_rules! indexings {
    ($($name:ident { $([$($generics:tt)*] $receiver:ty => $hash:expr;)+ })+) => {$(
        /// See [`Indexing`].
        pub trait $name<'p> {
            /// The capture, for the search.
            fn wakeline_capture(self) -> Arc<dyn AnyCapture + 'p>;
        }

        $(impl<'p, $($generics)*> $name<'p> for $receiver {
            fn wakeline_capture(self) -> Arc<dyn AnyCapture + 'p> {
                self.0.0.store.with(|store| store.hash = $hash);
                self.0.0.clone()
            }
        })+
    )+};
}

// Adding zero gives -0.0 the bits of the 0.0 that it equals.
indexings! {
    ByHash { [T: Hash + 'p] &&&Indexing<'_, T> => interner::hash; }
    ByBits {
        [] &&Indexing<'_, f32> => |value| interner::hash(&(value + 0.0).to_bits());
        [] &&Indexing<'_, f64> => |value| interner::hash(&(value + 0.0).to_bits());
    }
    ByEquality { [T: 'p] &Indexing<'_, T> => |_| 0; }
}
