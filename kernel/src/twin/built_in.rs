//! The CPU's names for the methods that are part of the language: those in the head of a `for` loop,
//! and a range's `contains`.
//!
//! The twin never looks these up. Under their own names, a trait in scope could replace them on the
//! CPU alone.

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

pub trait Adaptors: Iterator + Sized {
    #[inline(always)]
    fn __built_in_rev(self) -> Rev<Self>
    where
        Self: DoubleEndedIterator,
    {
        self.rev()
    }

    #[inline(always)]
    fn __built_in_copied<'a, T: Copy + 'a>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        self.copied()
    }

    #[inline(always)]
    fn __built_in_enumerate(self) -> Enumerate<Self> {
        self.enumerate()
    }

    #[inline(always)]
    #[track_caller]
    fn __built_in_step_by(self, step: usize) -> StepBy<Self> {
        self.step_by(step)
    }

    #[inline(always)]
    fn __built_in_skip(self, count: usize) -> Skip<Self> {
        self.skip(count)
    }

    #[inline(always)]
    fn __built_in_take(self, count: usize) -> Take<Self> {
        self.take(count)
    }

    #[inline(always)]
    fn __built_in_zip<Other: IntoIterator>(self, other: Other) -> Zip<Self, Other::IntoIter> {
        self.zip(other)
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
