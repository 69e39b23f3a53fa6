//! Where a reduction or a scan puts its results.

use std::sync::Arc;

use wakeline_kernel::Element;

use super::interface::{ExecutionSpace, Scan, Target, View};
use crate::instance::Backend;
use crate::launch::{OutputWindows, Outputs};

impl<T: Element, E: ExecutionSpace> Target<T, E> for &View<T, E> {}

impl<T, E: ExecutionSpace> OutputWindows<E> for &View<T, E> {
    fn append_to(self, outputs: &mut Outputs<E>) {
        outputs.push(Arc::clone(&self.window));
    }
}

macro_rules! tuples {
    ($(($($V:ident $T:ident $at:tt),*))*) => {$(
        impl<E: ExecutionSpace, $($T, $V: Target<$T, E>),*> Target<($($T,)*), E> for ($($V,)*) {}

        impl<E: Backend, $($V: OutputWindows<E>),*> OutputWindows<E> for ($($V,)*) {
            fn append_to(self, outputs: &mut Outputs<E>) {
                $(self.$at.append_to(outputs);)*
            }
        }
    )*};
}
tuples! {
    (V0 T0 0, V1 T1 1)
    (V0 T0 0, V1 T1 1, V2 T2 2)
    (V0 T0 0, V1 T1 1, V2 T2 2, V3 T3 3)
    (V0 T0 0, V1 T1 1, V2 T2 2, V3 T3 3, V4 T4 4)
    (V0 T0 0, V1 T1 1, V2 T2 2, V3 T3 3, V4 T4 4, V5 T5 5)
}

impl<'a, T, E: ExecutionSpace> Scan<'a, T, E> {
    /// The output, and whether the scan is inclusive.
    #[inline]
    pub(crate) fn into_parts(self) -> (&'a View<T, E>, bool) {
        let (Self::Inclusive(view) | Self::Exclusive(view)) = self;
        (view, matches!(self, Self::Inclusive(_)))
    }
}
