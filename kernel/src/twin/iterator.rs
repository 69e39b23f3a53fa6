//! The twin of every iterator, where iterators come from, and their adaptors. `built_in` has the
//! CPU's side of these methods.

use std::marker::PhantomData;
use std::rc::Rc;

use super::receiver::{Placeholder, Receiver};
use super::repr::Repr;
use super::sequence::Sequence;
use super::val::Val;
use crate::ir::{Type, Value};
use crate::{Data, Number};

/// Stands in a twin for any iterator with items of type `I`. A `Val` of it holds a [`Sequence`].
pub struct Iter<I>(PhantomData<fn() -> I>);

impl<I> Clone for Iter<I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I> Copy for Iter<I> {}

impl<I> Placeholder for Iter<I> {
    fn placeholder() -> Self {
        Self(PhantomData)
    }
}

impl Sequence {
    pub(super) fn typed<I>(self) -> Val<Iter<I>> {
        Repr::Object(Rc::new(self)).typed()
    }
}

pub fn range<T: Number>(start: Val<T>, end: Val<T>) -> Val<Iter<T>> {
    Sequence::range(start.value(), end.value()).typed()
}

pub fn range_inclusive<T: Number>(start: Val<T>, end: Val<T>) -> Val<Iter<T>> {
    Sequence::range_inclusive(start.value(), end.value()).typed()
}

pub fn range_from<T: Number>(start: Val<T>) -> Val<Iter<T>> {
    Sequence::range_from::<T>(start.value()).typed()
}

impl<T: Data> Val<[T]> {
    pub(super) fn iter<'a>(&self) -> Val<Iter<&'a T>> {
        Sequence::elements(self.0.view::<T>(), Repr::referenced).typed()
    }

    pub(super) fn iter_mut<'a>(&self) -> Val<Iter<&'a mut T>> {
        Sequence::elements(self.0.writable().view::<T>(), Repr::referenced).typed()
    }
}

/// The twin of `IntoIterator`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate over `{Self}`",
    note = "it iterates over ranges, arrays, slices and their adaptors"
)]
pub trait Iterable: Sized {
    type Item;

    fn iterator(items: Val<Self>) -> Val<Iter<Self::Item>>;
}

macro_rules! iterables {
    ($([$($generics:tt)*] $Items:ty => $Item:ty: |$items:ident| $iterator:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Iterable for $Items {
            type Item = $Item;

            fn iterator($items: Val<Self>) -> Val<Iter<$Item>> {
                $iterator
            }
        }
    )*};
}
iterables! {
    [I] Iter<I> => I: |items| items;
    [T: Data, const N: usize] [T; N] => T:
        |items| Sequence::elements(items.0.view::<T>(), |item| item.snapshot()).typed();
    ['a, T: Data] &'a [T] => &'a T: |items| items.iter();
    ['a, T: Data] &'a mut [T] => &'a mut T: |items| items.iter_mut();
    ['a, T: Data, const N: usize] &'a [T; N] => &'a T:
        |items| items.0.target().clone().typed::<[T]>().iter();
    ['a, T: Data, const N: usize] &'a mut [T; N] => &'a mut T:
        |items| items.0.target().clone().typed::<[T]>().iter_mut();
}

/// The sequence of a receiver that is taken by value.
pub(super) fn taken<I>(this: Receiver<Iter<I>>) -> Sequence {
    this.by_value().0.sequence().clone()
}

/// A closure that takes a reference to an item and returns a `bool`.
pub(super) fn test_of<F>(closure: Val<F>) -> impl Fn(&Repr) -> Value + 'static {
    let closure = closure.0;
    move |item| closure.call(&[item.clone().referenced()]).values()[0]
}

fn wide(count: Val<usize>) -> Value {
    count.value().convert(Type::U64)
}

impl<I> Iter<I> {
    pub fn __method_rev(self, this: Receiver<Self>) -> Val<Self> {
        taken(this).rev().typed()
    }

    pub fn __method_step_by(self, this: Receiver<Self>, step: Val<usize>) -> Val<Self> {
        taken(this).step_by(wide(step)).typed()
    }

    pub fn __method_skip(self, this: Receiver<Self>, count: Val<usize>) -> Val<Self> {
        taken(this).skip(wide(count)).typed()
    }

    pub fn __method_take(self, this: Receiver<Self>, count: Val<usize>) -> Val<Self> {
        taken(this).take(wide(count)).typed()
    }

    pub fn __method_enumerate(self, this: Receiver<Self>) -> Val<Iter<(usize, I)>> {
        taken(this).enumerate().typed()
    }

    pub fn __method_zip<Other: Iterable>(
        self,
        this: Receiver<Self>,
        other: Val<Other>,
    ) -> Val<Iter<(I, Other::Item)>> {
        taken(this).zip(Other::iterator(other).0.sequence().clone()).typed()
    }

    pub fn __method_map<B, F: FnMut(I) -> B>(
        self,
        this: Receiver<Self>,
        change: Val<F>,
    ) -> Val<Iter<B>> {
        let change = change.0;
        taken(this).map(move |item| change.call(&[item])).typed()
    }

    pub fn __method_filter<F: FnMut(&I) -> bool>(
        self,
        this: Receiver<Self>,
        test: Val<F>,
    ) -> Val<Self> {
        let test = test_of(test);
        let filtered = taken(this).filter_map(move |item, turn| {
            turn.skip_if(!test(&item));
            item
        });
        filtered.typed()
    }

    pub fn __method_filter_map<B, F: FnMut(I) -> Option<B>>(
        self,
        this: Receiver<Self>,
        change: Val<F>,
    ) -> Val<Iter<B>> {
        let change = change.0;
        let filtered = taken(this).filter_map(move |item, turn| {
            let option = change.call(&[item]);
            turn.skip_if(option.tag().equals(0));
            option.payload()
        });
        filtered.typed()
    }

    pub fn __method_take_while<F: FnMut(&I) -> bool>(
        self,
        this: Receiver<Self>,
        test: Val<F>,
    ) -> Val<Self> {
        taken(this).take_while(test_of(test)).typed()
    }

    pub fn __method_skip_while<F: FnMut(&I) -> bool>(
        self,
        this: Receiver<Self>,
        test: Val<F>,
    ) -> Val<Self> {
        taken(this).skip_while(test_of(test)).typed()
    }
}

impl<T: Copy> Iter<&T> {
    pub fn __method_copied(self, this: Receiver<Self>) -> Val<Iter<T>> {
        taken(this).converted(|item| item.target().snapshot()).typed()
    }

    pub fn __method_cloned(self, this: Receiver<Self>) -> Val<Iter<T>>
    where
        T: crate::Scalar,
    {
        self.__method_copied(this)
    }
}
