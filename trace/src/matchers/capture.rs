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
/// When it is matched inside another matcher, such as `not` or `any_of`, or on one side of a `|`
/// in `step!`. There it would have no one value.
pub struct Capture<T>(Rc<State<T>>);

type Hashing<T> = fn(&T) -> u32;

struct State<T> {
    name: &'static str,
    slot: usize,
    seen: RefCell<Interner<T>>,
    /// The id of the value that guards and reports read.
    current: Cell<u32>,
    // Pointers rather than bounds, so that a type that cannot be captured is one error, at `new`.
    equal: fn(&T, &T) -> bool,
    clone: fn(&T) -> T,
    hash: Cell<Hashing<T>>,
    settle: fn(&mut Interner<T>, Hashing<T>, &mut [u32], usize) -> u64,
    debug: fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result,
}

impl<T> Capture<T> {
    #[doc(hidden)]
    pub fn new(name: &'static str, slot: usize) -> Self
    where
        T: Capturable,
    {
        let (hash, settle) = (Cell::<Hashing<T>>::new(|_| 0), Interner::settle);
        let (seen, current) = Default::default();
        let (equal, clone, debug) = (T::eq, T::clone, T::fmt);
        Self(Rc::new(State { name, slot, seen, current, equal, clone, hash, settle, debug }))
    }

    #[doc(hidden)]
    pub fn share(&self) -> Self {
        Self(Rc::clone(&self.0))
    }

    #[doc(hidden)]
    pub fn value(&self) -> T {
        (self.0.clone)(&self.0.seen.borrow().values[self.0.current.get() as usize])
    }

    fn variable<'p>(&self, hash: Hashing<T>) -> Rc<dyn Variable + 'p>
    where
        T: 'p,
    {
        self.0.hash.set(hash);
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
        write!(f, "{} (?{})", self.0.show(self.0.current.get()), self.0.name)
    }

    fn probe(&self, value: &T, probe: &mut Probe<'_>) -> bool {
        let State { name, slot, seen, current, equal, clone, .. } = &*self.0;
        let Some(bindings) = &mut probe.bindings else {
            panic!(
                "`?{name}` must be a whole field of its step, not part of another matcher or \
                 of an alternative: capture the field and compare it in an `if` guard"
            );
        };
        let values = &mut seen.borrow_mut().values;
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

/// A capture of any type, as the search sees it.
pub trait Variable {
    fn name(&self) -> &'static str;
    fn forget_values(&self);
    /// See `Interner::settle`.
    fn settle(&self, ids: &mut [u32], stride: usize) -> u64;
    fn select(&self, id: u32);
    fn show(&self, id: u32) -> String;
}

impl<T> Variable for State<T> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn forget_values(&self) {
        self.seen.take();
    }

    fn settle(&self, ids: &mut [u32], stride: usize) -> u64 {
        (self.settle)(&mut self.seen.borrow_mut(), self.hash.get(), ids, stride)
    }

    fn select(&self, id: u32) {
        self.current.set(id);
    }

    fn show(&self, id: u32) -> String {
        match self.seen.borrow().values.get(id as usize) {
            Some(value) => clipped(&fmt::from_fn(|f| (self.debug)(value, f))),
            None => "any value".into(),
        }
    }
}

/// Picks how a capture's values are looked up: method lookup on `&&&Indexing` tries [`ByHash`],
/// then [`ByBits`], then [`ByEquality`].
pub struct Indexing<'c, T>(pub &'c Capture<T>);

macro_rules! indexings {
    ($($name:ident { $([$($generics:tt)*] $receiver:ty => $hash:expr;)+ })+) => {$(
        /// See [`Indexing`].
        pub trait $name<'p> {
            /// The capture, for the search.
            fn wakeline_variable(self) -> Rc<dyn Variable + 'p>;
        }

        $(impl<'p, $($generics)*> $name<'p> for $receiver {
            fn wakeline_variable(self) -> Rc<dyn Variable + 'p> {
                self.0.variable($hash)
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
