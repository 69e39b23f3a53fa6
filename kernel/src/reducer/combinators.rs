//! Reducers that are made from other reducers.

use std::num::Wrapping;

use super::traits::Reducer;
use crate::data::Data;
use crate::twin::{Tuple, Val};

/// The same reducer, with integers that wrap in every build.
impl<T, R: Reducer<T>> Reducer<T> for Wrapping<R> {
    const COMMUTATIVE: bool = R::COMMUTATIVE;

    #[inline(always)]
    fn identity() -> T {
        R::identity()
    }

    #[inline(always)]
    fn join(a: T, b: T) -> T {
        R::join(a, b)
    }

    fn trace_join(a: Val<T>, b: Val<T>) -> Val<T> {
        R::trace_join(a, b)
    }
}

/// A value and its [excess](crate::checked).
type WithExcess<T> = (T, T);

macro_rules! tuples {
    ($(($($R:ident $T:ident $k:tt),*))*) => {$(
        impl<$($T: Data, $R: Reducer<$T>),*> Reducer<($($T,)*)> for ($($R,)*) {
            const COMMUTATIVE: bool = $($R::COMMUTATIVE)&*;

            #[inline(always)]
            fn identity() -> ($($T,)*) {
                ($($R::identity(),)*)
            }

            #[inline(always)]
            fn join(a: ($($T,)*), b: ($($T,)*)) -> ($($T,)*) {
                ($($R::join(a.$k, b.$k),)*)
            }

            fn trace_join(a: Val<($($T,)*)>, b: Val<($($T,)*)>) -> Val<($($T,)*)> {
                Val::of(&[$($R::trace_join(a.field(|a| a.$k), b.field(|b| b.$k)).values()),*].concat())
            }

            const CAN_OVERFLOW: bool = $($R::CAN_OVERFLOW)|*;

            #[inline(always)]
            fn excess(a: WithExcess<($($T,)*)>, b: WithExcess<($($T,)*)>) -> ($($T,)*) {
                ($($R::excess((a.0.$k, a.1.$k), (b.0.$k, b.1.$k)),)*)
            }

            fn trace_excess(a: Val<WithExcess<($($T,)*)>>, b: Val<WithExcess<($($T,)*)>>) -> Val<($($T,)*)> {
                Val::of(&[$({
                    let [a, b] = [&a, &b].map(|it| (it.field(|it| it.0.$k), it.field(|it| it.1.$k)).tuple());
                    $R::trace_excess(a, b).values()
                }),*].concat())
            }
        }
    )*};
}
tuples! {
    (R0 T0 0, R1 T1 1)
    (R0 T0 0, R1 T1 1, R2 T2 2)
    (R0 T0 0, R1 T1 1, R2 T2 2, R3 T3 3)
    (R0 T0 0, R1 T1 1, R2 T2 2, R3 T3 3, R4 T4 4)
    (R0 T0 0, R1 T1 1, R2 T2 2, R3 T3 3, R4 T4 4, R5 T5 5)
}
