//! How a twin finds a method.
//!
//! The macro turns `x.sqrt()` into `stand_in.__method_sqrt(receiver)`. The *stand-in* is a real but
//! meaningless value of `x`'s type, which is there only so that rustc's method lookup has something
//! to work on. It is a reference if `x` is one, since that changes which of two methods with the
//! same name rustc prefers. The [`Receiver`] carries the traced value of `x`.

use std::marker::PhantomData;

use super::repr::Repr;
use super::val::Val;
use crate::data::{Data, zeroed};
use crate::handles::{Atomic, Cells, Grid, Scatter};

/// The traced value that a method was called on.
///
/// `T` is the stand-in's type. If rustc follows a user's `Deref` to a method of another type, `T`
/// does not match and the call fails to compile. The method would otherwise get the wrong scalars.
pub struct Receiver<T> {
    pub(super) place: Repr,
    before_arguments: Option<Repr>,
    stand_in: PhantomData<T>,
}

impl<T> Receiver<T> {
    pub(super) fn new(place: &Repr) -> Self {
        Self { place: place.clone(), before_arguments: None, stand_in: PhantomData }
    }

    /// Reads the value now, before the arguments are evaluated. A `self` that is passed by value
    /// must not see what they change.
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

/// A type that can have a stand-in.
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
        unsafe { Self::new(Cells::EMPTY) }
    }
}

impl<T: Copy, const R: usize> Placeholder for Atomic<'_, T, R> {
    fn placeholder() -> Self {
        // SAFETY: it has no elements, so nothing is ever accessed through the pointer.
        unsafe { Self::new(Cells::EMPTY, false) }
    }
}

impl<T: Copy> Placeholder for Scatter<'_, T> {
    fn placeholder() -> Self {
        // SAFETY: it has no elements, so nothing is ever accessed through the pointer.
        unsafe { Self::new(Cells::EMPTY) }
    }
}

/// Gives `Val` the method `receiver`. Each case needs a trait of its own, because coherence does
/// not know that a reference is never `Data`. A `Val` of several references derefs to one of these
/// cases.
macro_rules! receivers {
    ($($Trait:ident<T: $Bound:ident> for $Type:ty: $Placeholder:ty => $StandIn:ty = $stand_in:expr;)*) => {$(
        pub trait $Trait<T> {
            /// Returns a placeholder, a function that borrows or copies it as the stand-in, and the
            /// receiver.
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

/// What `receiver` returns for a handle that is not `Copy`, and so has none of the traits above.
pub type StandIn<T> = (T, fn(&mut T) -> &mut T, Receiver<T>);

impl<T> Val<T> {
    pub(super) fn lending(&self, placeholder: T) -> StandIn<T> {
        (placeholder, |placeholder| placeholder, Receiver::new(&self.0))
    }
}

/// Gives `receiver` to an `Option` that is not `Data`. It takes `&mut self`, so that method lookup
/// tries the traits above first.
pub trait ByOption<T> {
    #[allow(clippy::type_complexity)]
    fn receiver(&mut self) -> (Option<T>, fn(&mut Option<T>) -> Option<T>, Receiver<Option<T>>);
}

impl<T> ByOption<T> for Val<Option<T>> {
    fn receiver(&mut self) -> (Option<T>, fn(&mut Option<T>) -> Option<T>, Receiver<Option<T>>) {
        (None, Option::take, Receiver::new(&self.0))
    }
}

/// Copies the receiver of a yielding method (see `method_table`) out from behind its references.
pub trait Detach {
    type Detached<'a>
    where
        Self: 'a;

    fn __detached(&self) -> Self::Detached<'_>;
}

impl<T: Placeholder> Detach for T {
    type Detached<'a>
        = T
    where
        T: 'a;

    #[inline(always)]
    fn __detached(&self) -> T {
        *self
    }
}

impl<T> Detach for [T] {
    type Detached<'a>
        = &'a [T]
    where
        T: 'a;

    #[inline(always)]
    fn __detached(&self) -> &[T] {
        self
    }
}

/// The twin of [`Detach`].
pub trait DetachPlace {
    fn detached(&self) -> Self;
}

impl<T: Detach + ?Sized> DetachPlace for Val<T> {
    fn detached(&self) -> Self {
        Val::alias(self)
    }
}
