//! The handle that stands for a value or a place.

use std::any::type_name;
use std::marker::PhantomData;
use std::ops::Deref;
use std::rc::Rc;

use super::slot::Slot;
use super::view::{Storage, View};
use crate::arithmetic::number;
use crate::data::{Data, Scalar, constants};
use crate::ir::{self, Value};

/// Stands for a value or a place of type `T`.
#[repr(transparent)]
pub struct Val<T: ?Sized>(pub(super) Shape, PhantomData<*const T>);

#[derive(Clone)]
pub(super) enum Shape {
    /// `Data`, flattened.
    Slots(Rc<[Slot]>),
    /// A slice or a handle.
    View(View),
    Reference(Rc<Shape>),
}

impl Shape {
    pub(crate) fn of(values: &[Value]) -> Self {
        Self::Slots(values.iter().copied().map(Slot::Value).collect())
    }

    pub fn slots(&self) -> &Rc<[Slot]> {
        match self {
            Self::Slots(slots) => slots,
            _ => unreachable!("data is made of slots"),
        }
    }

    pub(crate) fn values(&self) -> Vec<Value> {
        self.slots().iter().map(Slot::get).collect()
    }

    pub fn assign(&self, from: &Self) {
        self.slots().iter().zip(from.values()).for_each(|(slot, value)| slot.set(value));
    }

    /// The present contents, which later writes leave alone.
    pub fn snapshot(&self) -> Self {
        match self {
            // A long array stays one, or indexing it would take a selection for each element.
            Self::Slots(slots) if slots.len() > 32 && matches!(slots[0], Slot::Element { .. }) => {
                Self::Slots(Slot::copies(slots))
            }
            Self::Slots(_) => Self::of(&self.values()),
            other => other.clone(),
        }
    }

    /// This place, or for a temporary a place that holds it.
    pub fn writable(&self) -> Self {
        let mut shape = self.clone();
        if let Self::Slots(slots) | Self::View(View { storage: Storage::Slots(slots, _), .. }) =
            &mut shape
            && !slots.iter().all(Slot::is_writable)
        {
            *slots = Slot::copies(slots);
        }
        shape
    }

    pub fn referenced(self) -> Self {
        Self::Reference(Rc::new(self))
    }

    fn target(&self) -> &Self {
        match self {
            Self::Reference(target) => target,
            _ => unreachable!("not a reference"),
        }
    }

    pub fn typed<T: ?Sized>(self) -> Val<T> {
        Val(self, PhantomData)
    }
}

pub fn constant<T: Data>(value: T) -> Val<T> {
    Val::of(&constants(&value))
}

/// The value of a block that ends in a statement: `()`, or one that is never reached.
pub fn nothing<T: Data>() -> Val<T> {
    constant(zeroed())
}

pub(super) fn zeroed<T: Data>() -> T {
    T::from_bits(&mut |_| 0)
}

// These take no `self`, so that they never look through a reference.
impl<T: ?Sized> Val<T> {
    pub fn alias(place: &Self) -> Self {
        place.0.clone().typed()
    }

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
    /// The closure changes nothing, like `|x| x`: rustc checks in it that `T` coerces to `U`.
    pub fn coerce<U>(value: Self, _: fn(T) -> U) -> Val<U> {
        let ((more, from), (fewer, to)) = (referent::<T>(), referent::<U>());
        if from != to && !from.starts_with('[') {
            ir::refuse(format_args!("it takes a `{from}` for a `{to}`, and cannot follow `Deref`"));
        }
        (fewer..more).fold(value.0, |reference, _| reference.target().clone()).typed()
    }

    /// Only gives a name to a type that is yet to be inferred.
    pub fn unknown() -> Self {
        Shape::of(&[]).typed()
    }

    pub fn like(_: &Self, value: Self) -> Self {
        value
    }

    /// For code that rustc infers from, and that is never reached.
    pub fn witness(_: &Self) -> T {
        unreachable!("a handle holds no value")
    }
}

/// How many references a type starts with, and what they lead to. No bound can tell a reference
/// from a generic type.
fn referent<T>() -> (usize, &'static str) {
    let (mut depth, mut name) = (0, type_name::<T>());
    while let Some(inner) = name.strip_prefix("&mut ").or(name.strip_prefix('&')) {
        (depth, name) = (depth + 1, inner);
    }
    (depth, name)
}

impl<T: Data> Val<T> {
    pub fn of(values: &[Value]) -> Self {
        assert_eq!(values.len(), T::SCALARS);
        Shape::of(values).typed()
    }

    pub fn values(&self) -> Vec<Value> {
        self.0.values()
    }

    pub fn unset() -> Self {
        Shape::Slots(Slot::allocate(&T::types())).typed()
    }

    pub fn variable(initial: Self) -> Self {
        Shape::Slots(Slot::copies(initial.0.slots())).typed()
    }

    pub fn set(place: &Self, value: Self) {
        place.0.assign(&value.0);
    }

    /// The value behind any number of references.
    pub fn read(&self) -> Self {
        Self::get(self)
    }

    /// The part of this place that `part` takes from a real `T`.
    pub fn field<F: Data>(&self, part: fn(T) -> F) -> Val<F> {
        let first = offset_of(part);
        Shape::Slots(self.0.slots()[first..first + F::SCALARS].into()).typed()
    }

    /// A struct literal starts as this. The closure names the type, and is not called.
    pub fn blank(_: impl FnOnce() -> T) -> Self {
        nothing()
    }

    pub fn with_field<F: Data>(self, part: fn(T) -> F, value: &Val<F>) -> Self {
        let (mut values, first) = (self.values(), offset_of(part));
        values[first..first + F::SCALARS].copy_from_slice(&value.values());
        Self::of(&values)
    }

    pub fn array<const N: usize>(items: [Self; N]) -> Val<[T; N]> {
        Val::of(&items.iter().flat_map(Self::values).collect::<Vec<_>>())
    }

    /// The closure is `|x| [x; N]`.
    pub fn repeat<const N: usize>(item: Self, _: fn(T) -> [T; N]) -> Val<[T; N]> {
        Val::of(&item.values().repeat(N))
    }
}

/// Which of `T`'s scalars is the first of a part, found one binary digit at a time by passing a
/// `T` whose scalars each hold that digit of their position.
fn offset_of<T: Data, F: Data>(part: fn(T) -> F) -> usize {
    let digit = |digit: u32| {
        let mut positions = 0_u64..;
        let marked = T::from_bits(&mut |_| positions.next().map_or(0, |at| at >> digit & 1));
        let first = constants(&part(marked)).first().and_then(|first| first.known_bits());
        (first.unwrap_or(0) as usize) << digit
    };
    (0..T::SCALARS.next_power_of_two().ilog2()).map(digit).sum()
}

impl<T: Scalar> Val<T> {
    pub(super) fn scalar(value: Value) -> Self {
        assert_eq!(value.ty(), T::TYPE);
        Self::of(&[value])
    }

    pub(super) fn value(&self) -> Value {
        self.0.slots()[0].get()
    }

    pub fn cast<U: Scalar>(value: Self) -> Val<U> {
        Val::scalar(number::cast(value.value(), U::TYPE))
    }
}

macro_rules! references {
    ($($Reference:ty),*) => {$(
        /// Method calls on handles look through references as the kernel's own do.
        impl<T: ?Sized> Deref for Val<$Reference> {
            type Target = Val<T>;

            fn deref(&self) -> &Val<T> {
                // SAFETY: `Val` is a transparent wrapper of `Shape`.
                unsafe { &*std::ptr::from_ref(self.0.target()).cast::<Val<T>>() }
            }
        }
    )*};
}
references!(&T, &mut T);
