//! `x[i]` and `x[a..b]` on slices, arrays and grids.

use super::repr::Repr;
use super::val::Val;
use crate::{Data, Grid};

/// One end of a range, if it is written.
type Bound = Option<Val<usize>>;

macro_rules! indexable {
    ($([$($generics:tt)*] $Sequence:ty;)*) => {$(
        impl<T: Data, $($generics)*> Val<$Sequence> {
            pub fn index(&self, index: Val<usize>) -> Val<T> {
                Repr::Slots(self.0.view::<T>().element(&index.values())).typed()
            }

            pub fn slice(&self, from: Bound, to: Bound, inclusive: bool) -> Val<[T]> {
                let [from, to] = [from, to].map(|bound| bound.map(|it| it.value()));
                Repr::View(self.0.view::<T>().slice(from, to, inclusive)).typed()
            }
        }
    )*};
}
indexable! {
    [] [T];
    [const N: usize] [T; N];
}

impl<T: Data, const R: usize> Val<Grid<'_, T, R>> {
    pub fn index(&self, index: Val<[usize; R]>) -> Val<T> {
        Repr::Slots(self.0.view::<T>().element(&index.values())).typed()
    }
}
