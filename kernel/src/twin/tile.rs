//! The GPU's side of [`Tile`](crate::Tile).

use super::receiver::{Receiver, StandIn};
use super::repr::Repr;
use super::val::Val;
use super::view_methods::{extents_method, forward};
use crate::handles::{Cells, TileCells};
use crate::index::{IndexOf, Rank};
use crate::{Data, Scalar};

#[doc(hidden)]
impl<T: Data, const R: usize> TileCells<T, R>
where
    (): Rank<R>,
{
    extents_method!();
    forward!(
        pub fn origin() -> IndexOf<R>;
    );

    pub fn __method_origin(&self, this: Receiver<Self>) -> Val<IndexOf<R>> {
        let view = this.place.view::<T>();
        let origin = &view.argument().tile.as_ref().expect("the argument is a tile").origin;
        Val::of(&origin.iter().map(|it| it.convert(usize::TYPE)).collect::<Vec<_>>())
    }
}

impl<T: Data, const R: usize> Val<TileCells<T, R>>
where
    (): Rank<R>,
{
    pub fn receiver(&self) -> StandIn<TileCells<T, R>> {
        // SAFETY: it has no elements, so nothing is ever accessed through the pointer.
        self.lending(unsafe { TileCells::new(Cells::EMPTY, [0; R], [0; R]) })
    }

    pub fn index(&self, index: Val<IndexOf<R>>) -> Val<T> {
        Repr::Slots(self.0.view::<T>().element(&index.values())).typed()
    }
}
