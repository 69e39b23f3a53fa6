//! The two names under which kernels call each phase: `__device_name` on the CPU, and `__method_name`
//! in a twin.

use std::ops::Range;

use crate::index::HasRank;
use crate::ir::Value;
use crate::ir::team::Operator;
use crate::program::ErasedReducer;
use crate::twin::phases::{self, Action, Reduction, Target};
use crate::twin::{Iter, Receiver, Val, dummy};
use crate::{Data, Lanes, PhaseTarget, Reducer, Scratch};

/// Calls `trace` with the reducer in the form that a phase takes.
fn reducing<T: Data>(
    reducer: ErasedReducer,
    trace: impl FnOnce(&Reduction<'_>) -> Vec<Value>,
) -> Val<T> {
    let (identity, is_commutative) = (reducer.identity(), reducer.commutative);
    Val::of(&trace(&Reduction {
        operator: Operator { identity, join: &|a, b| reducer.join(a, b), is_commutative },
        operand: &|value| reducer.operand(value),
        result: &|joined| reducer.result(joined),
    }))
}

macro_rules! scans {
    ($($name:ident $is_inclusive:literal)*) => {pastey::paste! {$(
        #[inline(always)]
        pub fn [<__device_ $name>]<A: PhaseTarget<Index = usize> + ?Sized, R: Reducer<A::Element>>(
            &mut self,
            target: &mut A,
            reducer: R,
            value: impl Fn(usize, A::Element) -> A::Element,
        ) -> A::Element {
            self.$name(target, reducer, value)
        }

        pub fn [<__method_ $name>]<A: PhaseTarget<Index = usize> + ?Sized, R: Reducer<A::Element>>(
            &mut self,
            _: Receiver<Self>,
            target: Val<&mut A>,
            _: Val<R>,
            value: Val<impl Fn(usize, A::Element) -> A::Element>,
        ) -> Val<A::Element> {
            let (target, value) = (Target::of::<A, A::Element>(target), Action::of(value));
            reducing(ErasedReducer::of::<R, A::Element>(), |it| target.scan(it, $is_inclusive, &value))
        }
    )*}};
}

#[doc(hidden)]
impl Lanes {
    scans!(scan false inclusive_scan true);

    #[inline(always)]
    pub fn __device_each<A: PhaseTarget + ?Sized>(
        &mut self,
        target: &mut A,
        action: impl Fn(A::Index, &mut A::Element),
    ) {
        self.each(target, action);
    }

    pub fn __method_each<A: PhaseTarget + ?Sized>(
        &mut self,
        _: Receiver<Self>,
        target: Val<&mut A>,
        action: Val<impl Fn(A::Index, &mut A::Element)>,
    ) -> Val<()> {
        Target::of::<A, A::Element>(target).each(&Action::of(action));
        dummy()
    }

    #[inline(always)]
    pub fn __device_for_each(&mut self, range: Range<usize>, action: impl Fn(usize)) {
        self.for_each(range, action);
    }

    pub fn __method_for_each(
        &mut self,
        _: Receiver<Self>,
        range: Val<Iter<usize>>,
        action: Val<impl Fn(usize)>,
    ) -> Val<()> {
        phases::Range::of(range).for_each(&Action::of(action));
        dummy()
    }

    #[inline(always)]
    pub fn __device_reduce<T: Data, R: Reducer<T>>(
        &mut self,
        range: Range<usize>,
        reducer: R,
        value: impl Fn(usize) -> T,
    ) -> T {
        self.reduce(range, reducer, value)
    }

    pub fn __method_reduce<T: Data, R: Reducer<T>>(
        &mut self,
        _: Receiver<Self>,
        range: Val<Iter<usize>>,
        _: Val<R>,
        value: Val<impl Fn(usize) -> T>,
    ) -> Val<T> {
        reducing(ErasedReducer::of::<R, T>(), |it| {
            phases::Range::of(range).reduce(it, &Action::of(value))
        })
    }

    #[inline(always)]
    #[track_caller]
    pub fn __device_scratch<I: HasRank<R>, T: Data, const R: usize>(
        &mut self,
        extents: I,
        element: impl Fn(I) -> T,
    ) -> Scratch<T, R> {
        self.scratch(extents, element)
    }

    pub fn __method_scratch<I: HasRank<R>, T: Data, const R: usize>(
        &mut self,
        _: Receiver<Self>,
        extents: Val<I>,
        element: Val<impl Fn(I) -> T>,
    ) -> Val<Scratch<T, R>> {
        Target::scratch(&extents.values(), T::types(), &Action::of(element))
    }
}
