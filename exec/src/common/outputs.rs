//! Where a reduction or a scan puts its results.

use std::sync::Arc;

use smallvec::SmallVec;
use wakeline_kernel::Element;

use super::{Backend, ExecutionSpace, View, Window};

pub(crate) type Outputs<E> = SmallVec<[Arc<Window<E>>; 2]>;

/// The view that a scan fills, and whether element `i` takes in the value of index `i`.
#[derive(Debug)]
pub enum Scan<'a, T, E: ExecutionSpace> {
    /// Element `i` joins the values of the indices up to and including `i`.
    Inclusive(&'a View<T, E>),
    /// Element `i` joins the values of the indices before `i`. The first is the identity.
    Exclusive(&'a View<T, E>),
}

/// Where a reduction can leave a `T` with no fence: a view of one element or, for a tuple of
/// values, a tuple of targets.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold the result of a reduction to `{T}` on `{E}`",
    note = "pass `&view` for a number or an array, and a tuple of those for a tuple"
)]
#[expect(private_bounds)]
pub trait Target<T, E: ExecutionSpace>: Windows<E> {}

pub(crate) trait Windows<E: Backend> {
    /// In the order of the value's scalars.
    fn append_to(self, outputs: &mut Outputs<E>);
}

impl<T: Element, E: ExecutionSpace> Target<T, E> for &View<T, E> {}

impl<T, E: ExecutionSpace> Windows<E> for &View<T, E> {
    fn append_to(self, outputs: &mut Outputs<E>) {
        outputs.push(Arc::clone(&self.window));
    }
}

macro_rules! tuples {
    ($(($($V:ident $T:ident $at:tt),*))*) => {$(
        impl<E: ExecutionSpace, $($T, $V: Target<$T, E>),*> Target<($($T,)*), E> for ($($V,)*) {}

        impl<E: Backend, $($V: Windows<E>),*> Windows<E> for ($($V,)*) {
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
