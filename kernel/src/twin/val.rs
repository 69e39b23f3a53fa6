//! [`Val<T>`], which a twin has wherever its function has a `T`.

use std::any::type_name;
use std::marker::PhantomData;
use std::ops::Deref;

use super::repr::Repr;
use super::slot::Slot;
use crate::data::{Data, Scalar, constants, zeroed};
use crate::ir::{self, Value};

/// A symbolic value of type `T`, or a place that holds one.
///
/// It is invariant in `T`. Only then does rustc take an argument's `T` for the very type that the
/// callee's bounds are about, which it must to infer the signature of a closure from them.
#[repr(transparent)]
pub struct Val<T: ?Sized>(pub(super) Repr, PhantomData<*mut T>);

impl Repr {
    pub fn typed<T: ?Sized>(self) -> Val<T> {
        Val(self, PhantomData)
    }

    pub fn typed_ref<T: ?Sized>(&self) -> &Val<T> {
        // SAFETY: `Val<T>` is a `repr(transparent)` wrapper of `Repr`, for every `T`.
        unsafe { &*std::ptr::from_ref(self).cast::<Val<T>>() }
    }
}

pub fn constant<T: Data>(value: T) -> Val<T> {
    Val::of(&constants(&value))
}

/// A value that is never looked at: `()`, or the value of an expression that does not finish, such
/// as `return`.
pub fn dummy<T: Data>() -> Val<T> {
    constant(zeroed())
}

// These take no `self`, because a method call would auto-deref a `Val<&T>` to its target.
impl<T: ?Sized> Val<T> {
    /// Another `Val` for the same place.
    pub fn alias(place: &Self) -> Self {
        place.0.clone().typed()
    }

    /// The value that the place holds now.
    pub fn get(place: &Self) -> Self {
        place.0.snapshot().typed()
    }

    pub fn borrow<'a>(place: &Self) -> Val<&'a T> {
        place.0.clone().referenced().typed()
    }

    pub fn borrow_mut<'a>(place: &Self) -> Val<&'a mut T> {
        place.0.writable().referenced().typed()
    }
}

impl<T> Val<T> {
    /// A mutable variable with this initial value. Only `Data` can be assigned to.
    pub fn variable(initial: Self) -> Self {
        initial.0.variable().typed()
    }

    /// One of two values, with no branch.
    pub fn select(condition: &Val<bool>, then: Self, otherwise: Self) -> Self {
        Repr::select(condition.value(), &then.0, &otherwise.0).typed()
    }

    /// Applies one of Rust's implicit coercions. The closure is `|x| x` and is never called: it
    /// makes rustc check that `T` coerces to `U`.
    pub fn coerce<U>(value: Self, _: fn(T) -> U) -> Val<U> {
        let ((more, from), (fewer, to)) = (strip_references::<T>(), strip_references::<U>());
        let is_closure = matches!(value.0.behind_references(), Repr::Object(_));
        let is_slice =
            from.starts_with('[') || matches!(value.0.behind_references(), Repr::View(_));
        if from != to && !is_slice && !is_closure {
            ir::reject(format_args!("it takes a `{from}` for a `{to}`, and cannot follow `Deref`"));
        }
        (fewer..more).fold(value.0, |reference, _| reference.target().clone()).typed()
    }

    /// A `Val` with no contents. It lets the twin refer to an argument's type before the argument
    /// is evaluated.
    pub fn inference_slot() -> Self {
        Repr::of(&[]).typed()
    }

    /// Returns `value`, and makes rustc infer that the first argument has the same type.
    pub fn infer_as(_: &Self, value: Self) -> Self {
        value
    }

    /// A `T` for code that exists only for type inference, and never runs.
    pub fn unreachable_value(_: &Self) -> T {
        unreachable!("a handle holds no value")
    }
}

/// How many references `T` starts with, and the name of the type behind them. It reads the type's
/// name, because no trait bound can tell a reference from a generic type.
fn strip_references<T>() -> (usize, &'static str) {
    let (mut depth, mut name) = (0, type_name::<T>());
    while let Some(inner) = name.strip_prefix("&mut ").or(name.strip_prefix('&')) {
        (depth, name) = (depth + 1, inner);
    }
    (depth, name)
}

impl<T: Data> Val<T> {
    pub(crate) fn of(values: &[Value]) -> Self {
        assert_eq!(values.len(), T::SCALARS);
        Repr::of(values).typed()
    }

    pub(crate) fn values(&self) -> Vec<Value> {
        self.0.values()
    }

    /// A variable that has not been assigned yet.
    pub fn unset() -> Self {
        Repr::Slots(Slot::allocate(&T::types())).typed()
    }

    pub fn set(place: &Self, value: Self) {
        place.0.assign(&value.0);
    }

    /// The value behind any number of references.
    pub fn read(&self) -> Self {
        Self::get(self)
    }

    pub fn array<const N: usize>(items: [Self; N]) -> Val<[T; N]> {
        Val::of(&items.iter().flat_map(Self::values).collect::<Vec<_>>())
    }

    /// `[item; N]`. The closure is `|x| [x; N]`, and only gives the length.
    pub fn repeat<const N: usize>(item: Self, _: fn(T) -> [T; N]) -> Val<[T; N]> {
        Val::of(&item.values().repeat(N))
    }
}

impl<T: Scalar> Val<T> {
    pub(super) fn scalar(value: Value) -> Self {
        assert_eq!(value.ty(), T::TYPE);
        Self::of(&[value])
    }

    pub(super) fn value(&self) -> Value {
        self.0.slots()[0].get()
    }
}

macro_rules! references {
    ($($Reference:ty),*) => {$(
        /// Lets a method call on a `Val` look through references, as the same call in the function
        /// does.
        impl<T: ?Sized> Deref for Val<$Reference> {
            type Target = Val<T>;

            fn deref(&self) -> &Val<T> {
                self.0.target().typed_ref()
            }
        }
    )*};
}
references!(&T, &mut T);
