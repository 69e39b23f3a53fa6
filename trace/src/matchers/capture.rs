//! Captures: the matchers that stand for a `?name`, and store the values of the fields that they
//! meet.
//!
//! A capture must be a whole field. Inside another matcher, as in `gt(?k)`, it would make a step's
//! own test depend on the state of the search, and the step's matches could not be indexed. A guard
//! can say the same.

use std::cell::{Cell, RefCell};
use std::fmt::{self, Debug};
use std::hash::Hash;
use std::rc::Rc;

use wakeline_core::internal::{AsMatcher, Probe, clipped, growth};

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
pub struct Capture<T>(Rc<State<T>>);

type HashFn<T> = fn(&T) -> u32;

struct State<T> {
    name: &'static str,
    /// The capture's number within its pattern.
    slot: usize,
    interner: RefCell<Interner<T>>,
    /// The id of the value that guards and reports read.
    current: Cell<u32>,
    // These are function pointers and not bounds on `T`, so that a type that cannot be captured
    // gives one error, at `new`.
    equal: fn(&T, &T) -> bool,
    clone: fn(&T) -> T,
    hash: Cell<HashFn<T>>,
    assign_ids: fn(&mut Interner<T>, HashFn<T>, &mut [u32], usize) -> u64,
    debug: fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result,
}

impl<T> Capture<T> {
    #[doc(hidden)]
    pub fn new(name: &'static str, slot: usize) -> Self
    where
        T: Capturable,
    {
        let (hash, assign_ids) = (Cell::<HashFn<T>>::new(|_| 0), Interner::assign_ids);
        let (interner, current) = Default::default();
        let (equal, clone, debug) = (T::eq, T::clone, T::fmt);
        let state = State { name, slot, interner, current, equal, clone, hash, assign_ids, debug };
        Self(Rc::new(state))
    }

    #[doc(hidden)]
    pub fn share(&self) -> Self {
        Self(Rc::clone(&self.0))
    }

    #[doc(hidden)]
    pub fn value(&self) -> T {
        (self.0.clone)(&self.0.interner.borrow().values[self.0.current.get() as usize])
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
        write!(f, "{} (?{})", self.0.show(self.0.current.get()), self.0.name)
    }

    fn probe(&self, value: &T, probe: &mut Probe<'_>) -> bool {
        let State { name, slot, interner, current, equal, clone, .. } = &*self.0;
        let Some(bindings) = &mut probe.bindings else {
            panic!(
                "`?{name}` must be a whole field of its step, not part of another matcher or \
                 of an alternative: capture the field and compare it in an `if` guard"
            );
        };
        let values = &mut interner.borrow_mut().values;
        if let Some(id) = bindings.get(*slot) {
            current.set(id);
            return equal(&values[id as usize], value);
        }
        bindings.ids.push((*slot, values.len() as u32));
        growth::push(values, clone(value));
        true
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
    fn name(&self) -> &'static str;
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
        self.interner.take();
    }

    fn assign_ids(&self, ids: &mut [u32], stride: usize) -> u64 {
        (self.assign_ids)(&mut self.interner.borrow_mut(), self.hash.get(), ids, stride)
    }

    fn select(&self, id: u32) {
        self.current.set(id);
    }

    fn show(&self, id: u32) -> String {
        match self.interner.borrow().values.get(id as usize) {
            Some(value) => clipped(&fmt::from_fn(|f| (self.debug)(value, f))),
            None => "any value".into(),
        }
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
            fn wakeline_capture(self) -> Rc<dyn AnyCapture + 'p>;
        }

        $(impl<'p, $($generics)*> $name<'p> for $receiver {
            fn wakeline_capture(self) -> Rc<dyn AnyCapture + 'p> {
                self.0.0.hash.set($hash);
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
