//! The names by which a kernel's CPU code calls the methods of iterators and ranges.
//!
//! The macro translates `into_iter` and a range's `contains` for the twin without any method lookup.
//! If the CPU's code called them by their usual names, a trait in scope could replace them there,
//! and the CPU and the GPU would disagree.

use std::cmp::Ordering;
use std::iter::{Cloned, Copied, Enumerate, Filter, FilterMap, Product, Rev, Skip, SkipWhile};
use std::iter::{StepBy, Sum, Take, TakeWhile, Zip};
use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::{array, iter, slice};

use super::inlined::Map;
use super::missing::MissingMethods;
use crate::Number;

pub trait IntoIter: IntoIterator + Sized {
    #[inline(always)]
    fn __built_in_into_iter(self) -> Self::IntoIter {
        self.into_iter()
    }
}

impl<I: IntoIterator> IntoIter for I {}

macro_rules! forward {
    (@method $name:ident [$($generics:tt)*] [$($receiver:tt)*] $this:ident
        ($($argument:ident: $Argument:ty),*) $Output:ty, [$($bounds:tt)*]
    ) => {pastey::paste! {
        #[inline(always)]
        #[track_caller]
        fn [<__device_ $name>]<$($generics)*>($($receiver)* $this $(, $argument: $Argument)*) -> $Output
        where $($bounds)*
        {
            $this.$name($($argument),*)
        }
    }};
    ($receiver:tt $(
        $name:ident$([$($generics:tt)*])?($($arguments:tt)*) -> $Output:ty $(where [$($bounds:tt)*])?;
    )*) => {$(
        forward!(@method $name [$($($generics)*)?] $receiver self ($($arguments)*) $Output, [$($($bounds)*)?]);
    )*};
}

/// The methods of the standard iterators that a kernel can make. Other iterators lack them, so that
/// they never hide a method that the twin would call.
pub trait IteratorMethods: Iterator + Sized {
    forward! { []
        rev() -> Rev<Self> where [Self: DoubleEndedIterator];
        copied['a, T: Copy + 'a]() -> Copied<Self> where [Self: Iterator<Item = &'a T>];
        cloned['a, T: Clone + 'a]() -> Cloned<Self> where [Self: Iterator<Item = &'a T>];
        enumerate() -> Enumerate<Self>;
        step_by(step: usize) -> StepBy<Self>;
        skip(count: usize) -> Skip<Self>;
        take(count: usize) -> Take<Self>;
        zip[Other: IntoIterator](other: Other) -> Zip<Self, Other::IntoIter>;
        filter[F: FnMut(&Self::Item) -> bool](test: F) -> Filter<Self, F>;
        filter_map[B, F: FnMut(Self::Item) -> Option<B>](change: F) -> FilterMap<Self, F>;
        take_while[F: FnMut(&Self::Item) -> bool](test: F) -> TakeWhile<Self, F>;
        skip_while[F: FnMut(&Self::Item) -> bool](test: F) -> SkipWhile<Self, F>;

        count() -> usize;
        last() -> Option<Self::Item>;
        min() -> Option<Self::Item> where [Self::Item: Ord];
        max() -> Option<Self::Item> where [Self::Item: Ord];
        min_by_key[K: Ord, F: FnMut(&Self::Item) -> K](key: F) -> Option<Self::Item>;
        max_by_key[K: Ord, F: FnMut(&Self::Item) -> K](key: F) -> Option<Self::Item>;
    }

    // The standard versions of these methods would not be inlined, for the reason that `inlined` gives.

    #[inline(always)]
    fn __device_map<B, F: FnMut(Self::Item) -> B>(self, change: F) -> Map<Self, F> {
        Map { items: self, change }
    }

    #[inline(always)]
    fn __device_fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut total: B, mut step: F) -> B {
        #[expect(clippy::while_let_on_iterator, reason = "`for` calls `next` through a reference")]
        while let Some(item) = self.next() {
            total = step(total, item);
        }
        total
    }

    #[inline(always)]
    fn __device_for_each<F: FnMut(Self::Item)>(self, mut action: F) {
        self.__device_fold(
            (),
            #[inline(always)]
            |(), item| action(item),
        );
    }

    #[inline(always)]
    fn __device_reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(
        mut self,
        join: F,
    ) -> Option<Self::Item> {
        let first = self.next()?;
        Some(self.__device_fold(first, join))
    }

    #[inline(always)]
    #[track_caller]
    fn __device_sum<S: Number + Sum<Self::Item>>(self) -> S {
        // Without optimisation, the standard method makes fewer calls.
        if const { cfg!(debug_assertions) } {
            return self.sum();
        }
        self.__device_fold(
            iter::empty::<Self::Item>().sum(),
            #[inline(always)]
            |total: S, item| total + iter::once(item).sum::<S>(),
        )
    }

    #[inline(always)]
    #[track_caller]
    fn __device_product<P: Number + Product<Self::Item>>(self) -> P {
        if const { cfg!(debug_assertions) } {
            return self.product();
        }
        self.__device_fold(
            P::ONE,
            #[inline(always)]
            |total: P, item| total * iter::once(item).product::<P>(),
        )
    }

    #[inline(always)]
    fn __device_min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut order: F,
    ) -> Option<Self::Item> {
        self.__device_reduce(
            #[inline(always)]
            |old, new| if order(&old, &new).is_gt() { new } else { old },
        )
    }

    #[inline(always)]
    fn __device_max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut order: F,
    ) -> Option<Self::Item> {
        self.__device_reduce(
            #[inline(always)]
            |old, new| if order(&old, &new).is_gt() { old } else { new },
        )
    }

    forward! { [&mut]
        next() -> Option<Self::Item>;
        any[F: FnMut(Self::Item) -> bool](test: F) -> bool;
        all[F: FnMut(Self::Item) -> bool](test: F) -> bool;
        position[F: FnMut(Self::Item) -> bool](test: F) -> Option<usize>;
        find[F: FnMut(&Self::Item) -> bool](test: F) -> Option<Self::Item>;
        find_map[B, F: FnMut(Self::Item) -> Option<B>](change: F) -> Option<B>;
    }
}

macro_rules! iterators {
    ($([$($generics:tt)*] $($Type:ty),*;)*) => {$(
        iterators!(@each [$($generics)*] $($Type),*);
    )*};
    (@each $generics:tt $($Type:ty),*) => {$(iterators!(@one $generics $Type);)*};
    (@one [$($generics:tt)*] $Type:ty) => {
        impl<$($generics)*> IteratorMethods for $Type where Self: Iterator {}

        impl<$($generics)*> MissingMethods for $Type {}
    };
}
iterators! {
    [T] Range<T>, RangeInclusive<T>, RangeFrom<T>, slice::Iter<'_, T>, slice::IterMut<'_, T>;
    [T, const N: usize] array::IntoIter<T, N>;
    [I] Rev<I>, Copied<I>, Cloned<I>, Enumerate<I>, StepBy<I>, Skip<I>, Take<I>;
    [I, F] Zip<I, F>, Map<I, F>, Filter<I, F>, FilterMap<I, F>, TakeWhile<I, F>, SkipWhile<I, F>;
}

pub trait Contains<T> {
    fn __built_in_contains(&self, item: &T) -> bool;
}

macro_rules! ranges {
    ($($Range:ident)*) => {$(
        impl<T: PartialOrd> Contains<T> for $Range<T> {
            #[inline(always)]
            fn __built_in_contains(&self, item: &T) -> bool {
                self.contains(item)
            }
        }
    )*};
}
ranges!(Range RangeFrom RangeInclusive RangeTo RangeToInclusive);
