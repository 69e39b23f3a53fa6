//! What a twin calls a method on.
//!
//! `x.sqrt()` becomes `stand_in.__method_sqrt(receiver)`. The stand-in is a real value of `x`'s type,
//! there only for rustc to find the method by. It is a reference where `x` is one, since that changes
//! which of two methods with one name rustc prefers.

use std::marker::PhantomData;
use std::ptr;

use super::repr::Repr;
use super::val::Val;
use crate::data::{Data, zeroed};
use crate::handles::{Atomic, Grid, Scatter};

/// What a method was called on. The stand-in's type keeps rustc from following a user's `Deref`
/// to a method, which would get the wrong place.
pub struct Receiver<T> {
    pub(super) place: Repr,
    before_arguments: Option<Repr>,
    stand_in: PhantomData<T>,
}

impl<T> Receiver<T> {
    fn new(place: &Repr) -> Self {
        Self { place: place.clone(), before_arguments: None, stand_in: PhantomData }
    }

    /// A `self` that is taken by value is read before the arguments, which might change it.
    pub fn read_now(self) -> Self {
        Self { before_arguments: Some(self.place.snapshot()), ..self }
    }

    pub fn by_value(self) -> Val<T> {
        self.before_arguments.unwrap_or_else(|| self.place.snapshot()).typed()
    }

    pub fn by_reference<'a>(self) -> Val<&'a T> {
        Val::borrow(&self.place.typed())
    }

    pub fn by_mutable_reference<'a>(self) -> Val<&'a mut T> {
        Val::borrow_mut(&self.place.typed())
    }
}

/// A type of which a value can be made from nothing.
#[diagnostic::on_unimplemented(message = "a kernel cannot call a method of `{Self}`")]
pub trait Placeholder: Copy {
    fn placeholder() -> Self;
}

impl<T: Data> Placeholder for T {
    fn placeholder() -> Self {
        zeroed()
    }
}

impl<T: Copy, const R: usize> Placeholder for Grid<'_, T, R> {
    fn placeholder() -> Self {
        // SAFETY: it has no elements, so nothing is ever read through the pointer.
        unsafe { Self::new(ptr::null(), [0; R], [0; R]) }
    }
}

impl<T: Copy> Placeholder for Atomic<'_, T> {
    fn placeholder() -> Self {
        // SAFETY: it has no elements, so nothing is ever accessed through the pointer.
        unsafe { Self::new(ptr::null_mut(), 0, false) }
    }
}

impl<T: Copy> Placeholder for Scatter<'_, T> {
    fn placeholder() -> Self {
        // SAFETY: it has no elements, so nothing is ever accessed through the pointer.
        unsafe { Self::new(ptr::null_mut(), 0, false) }
    }
}

/// Each has a trait of its own, because coherence does not know that no reference is `Data`. A handle
/// of a longer chain of references derefs to one of these.
macro_rules! receivers {
    ($($Trait:ident<T: $Bound:ident> for $Type:ty: $Placeholder:ty => $StandIn:ty = $stand_in:expr;)*) => {$(
        pub trait $Trait<T> {
            /// A blank value, the way from it to the stand-in, and the receiver.
            #[allow(clippy::type_complexity)]
            fn receiver(&self) -> ($Placeholder, fn(&mut $Placeholder) -> $StandIn, Receiver<$Placeholder>);
        }

        impl<T: $Bound> $Trait<T> for Val<$Type> {
            fn receiver(&self) -> ($Placeholder, fn(&mut $Placeholder) -> $StandIn, Receiver<$Placeholder>) {
                let place = if let Repr::Reference(target) = &self.0 { target } else { &self.0 };
                (Placeholder::placeholder(), $stand_in, Receiver::new(place))
            }
        }
    )*};
}
receivers! {
    ByValue<T: Placeholder> for T: T => T = |placeholder| *placeholder;
    ByRef<T: Placeholder> for &T: T => &T = |placeholder| placeholder;
    ByMut<T: Placeholder> for &mut T: T => &mut T = |placeholder| placeholder;
    BySlice<T: Data> for [T]: [T; 0] => &mut [T] = |placeholder| placeholder;
}
