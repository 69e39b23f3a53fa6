//! The GPU's side of [`Scratch`].

use std::ops::Deref;

use super::receiver::{Receiver, StandIn};
use super::repr::Repr;
use super::val::Val;
use super::view_methods::{extents_method, forward};
use crate::data::zeroed;
use crate::index::HasRank;
use crate::{Data, Scratch};

#[doc(hidden)]
impl<T: Data, const R: usize> Scratch<T, R>
where
    [usize; R]: HasRank<R>,
{
    extents_method!();
}

impl<T: Data, const R: usize> Val<Scratch<T, R>>
where
    [usize; R]: HasRank<R>,
{
    pub fn receiver(&self) -> StandIn<Scratch<T, R>> {
        self.lending(Scratch::from_fn([0; R], |_| zeroed()))
    }

    pub fn index(&self, index: Val<[usize; R]>) -> Val<T> {
        Repr::Slots(self.0.view::<T>().element(&index.values())).typed()
    }
}

impl<T> Deref for Val<Scratch<T>> {
    type Target = Val<[T]>;

    fn deref(&self) -> &Val<[T]> {
        self.0.typed_ref()
    }
}
