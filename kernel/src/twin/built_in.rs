//! The names by which a kernel's CPU code calls the methods that are part of the kernel language:
//! the iterator adaptors in the head of a `for` loop, and a range's `contains`.
//!
//! The macro translates these for the twin without any method lookup. If the CPU's code called them
//! by their usual names, a trait in scope could replace them there, and the CPU and the GPU would
//! disagree.

use std::iter::{Copied, Enumerate, Rev, Skip, StepBy, Take, Zip};
use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::slice::{Iter, IterMut};

pub trait SliceIterators<T> {
    fn __built_in_iter(&self) -> Iter<'_, T>;

    fn __built_in_iter_mut(&mut self) -> IterMut<'_, T>;
}

impl<T> SliceIterators<T> for [T] {
    #[inline(always)]
    fn __built_in_iter(&self) -> Iter<'_, T> {
        self.iter()
    }

    #[inline(always)]
    fn __built_in_iter_mut(&mut self) -> IterMut<'_, T> {
        self.iter_mut()
    }
}

pub trait Iterable: IntoIterator + Sized {
    #[inline(always)]
    fn __built_in_into_iter(self) -> Self::IntoIter {
        self.into_iter()
    }
}

impl<I: IntoIterator> Iterable for I {}

macro_rules! adaptors {
    ($($name:ident$([$($generics:tt)*])?($($argument:ident: $Argument:ty)?) -> $Output:ty $(where $Bound:path)?;)*) => {
        pastey::paste! {$(
            #[inline(always)]
            #[track_caller]
            fn [<__built_in_ $name>]$(<$($generics)*>)?(self $(, $argument: $Argument)?) -> $Output
            $(where Self: $Bound)?
            {
                self.$name($($argument)?)
            }
        )*}
    };
}

pub trait Adaptors: Iterator + Sized {
    adaptors! {
        rev() -> Rev<Self> where DoubleEndedIterator;
        copied['a, T: Copy + 'a]() -> Copied<Self> where Iterator<Item = &'a T>;
        enumerate() -> Enumerate<Self>;
        step_by(step: usize) -> StepBy<Self>;
        skip(count: usize) -> Skip<Self>;
        take(count: usize) -> Take<Self>;
        zip[Other: IntoIterator](other: Other) -> Zip<Self, Other::IntoIter>;
    }
}

impl<I: Iterator> Adaptors for I {}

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
