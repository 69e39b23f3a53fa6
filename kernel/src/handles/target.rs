//! [`PhaseTarget`], the things whose elements a phase can write.

use super::{Scratch, TileCells};
use crate::data::Data;
use crate::index::{Index, IndexOf, Rank};

/// What a team's phase can write: a slice, a [`Tile`](super::Tile) or a [`Scratch`] array.
#[diagnostic::on_unimplemented(
    message = "a team's phase cannot write a `{Self}`",
    note = "it writes a `&mut [T]`, a `Tile`, or an array from `team.scratch(..)`; an element that is an array is `&mut element[..]`"
)]
#[expect(private_bounds)]
pub trait PhaseTarget: SealedTarget {
    /// The type of its indices.
    type Index: Index;
    /// The type of its elements.
    type Element: Data;

    /// Calls `action` with each index and its element, in row-major order.
    #[doc(hidden)]
    fn visit(&mut self, action: impl FnMut(Self::Index, &mut Self::Element));
}

/// Keeps other crates from adding targets, of which a twin would know nothing.
trait SealedTarget {}

impl<T> SealedTarget for [T] {}

impl<T: Data> PhaseTarget for [T] {
    type Index = usize;
    type Element = T;

    #[inline(always)]
    fn visit(&mut self, mut action: impl FnMut(usize, &mut T)) {
        // An iterator's calls would take most of the time in a debug build.
        let (mut k, len) = (0, self.len());
        while k < len {
            action(k, &mut self[k]);
            k += 1;
        }
    }
}

macro_rules! handles {
    ($($Handle:ident)*) => {$(
        impl<T, const R: usize> SealedTarget for $Handle<T, R> {}

        impl<T: Data, const R: usize> PhaseTarget for $Handle<T, R>
        where
            (): Rank<R>,
        {
            type Index = IndexOf<R>;
            type Element = T;

            #[inline(always)]
            fn visit(&mut self, mut action: impl FnMut(IndexOf<R>, &mut T)) {
                self.cells.for_each(
                    // SAFETY: only this handle reaches its elements, and it is borrowed mutably.
                    #[inline(always)]
                    |index, element| action(index, unsafe { &mut *element }),
                );
            }
        }
    )*};
}
handles!(Scratch TileCells);
