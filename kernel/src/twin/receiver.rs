//! What a twin calls a method on.
//!
//! `x.sqrt()` becomes `stand_in.__method_sqrt(receiver)`. The stand-in is a real value of `x`'s type,
//! there only for rustc to find the method by. It is a reference where `x` is one, since that changes
//! which of two methods with one name rustc prefers.

use std::marker::PhantomData;

use super::val::{Shape, Val, zeroed};
use super::view::View;
use crate::data::Data;
use crate::handles::{Atomic, Grid, Scatter};

/// What a method was called on. The stand-in's type keeps rustc from following a user's `Deref`
/// to a method, which would get the wrong place.
pub struct Receiver<T> {
    pub(super) place: Shape,
    before_arguments: Option<Shape>,
    stand_in: PhantomData<T>,
}

impl<T> Receiver<T> {
    fn new(place: &Shape) -> Self {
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

    pub(super) fn view<Item: Data>(&self) -> View {
        View::of::<Item>(&self.place)
    }
}

/// A type of which a value can be made from nothing.
#[diagnostic::on_unimplemented(message = "a kernel cannot call a method of `{Self}`")]
pub trait Blank: Copy {
    fn blank() -> Self;
}

impl<T: Data> Blank for T {
    fn blank() -> Self {
        zeroed()
    }
}

impl<T: Copy, const R: usize> Blank for Grid<'_, T, R> {
    fn blank() -> Self {
        Self::empty()
    }
}

impl<T: Copy> Blank for Atomic<'_, T> {
    fn blank() -> Self {
        Self::empty()
    }
}

impl<T: Copy> Blank for Scatter<'_, T> {
    fn blank() -> Self {
        Self::empty()
    }
}

/// Each has a trait of its own, because coherence does not know that no reference is `Data`. A handle
/// of a longer chain of references derefs to one of these.
macro_rules! receivers {
    ($($Trait:ident<T: $Bound:ident> for $Type:ty: $Blank:ty => $StandIn:ty = $stand_in:expr;)*) => {$(
        pub trait $Trait<T> {
            /// A blank value, the way from it to the stand-in, and the receiver.
            #[allow(clippy::type_complexity)]
            fn receiver(&self) -> ($Blank, fn(&mut $Blank) -> $StandIn, Receiver<$Blank>);
        }

        impl<T: $Bound> $Trait<T> for Val<$Type> {
            fn receiver(&self) -> ($Blank, fn(&mut $Blank) -> $StandIn, Receiver<$Blank>) {
                let place = if let Shape::Reference(target) = &self.0 { target } else { &self.0 };
                (Blank::blank(), $stand_in, Receiver::new(place))
            }
        }
    )*};
}
receivers! {
    ByValue<T: Blank> for T: T => T = |blank| *blank;
    ByReference<T: Blank> for &T: T => &T = |blank| blank;
    ByMutableReference<T: Blank> for &mut T: T => &mut T = |blank| blank;
    Slice<T: Data> for [T]: [T; 0] => &mut [T] = |blank| blank;
}
