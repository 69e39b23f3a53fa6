//! The methods of slices and arrays that give an iterator or an `Option`, and the functions that
//! build an array with a closure.

use std::slice;

use super::call::Callee;
use super::for_loop::ForLoop;
use super::inlined::array_of;
use super::iterator::{Iter, range};
use super::receiver::Receiver;
use super::repr::Repr;
use super::val::{Val, constant};
use crate::Data;
use crate::ir::{Type, Value};
use crate::tuning::MAX_UNROLLED_ARRAY;

/// Like [`SliceMethods`](super::view_methods::SliceMethods).
pub trait SliceItems<T: Data> {
    fn __device_iter(&self) -> slice::Iter<'_, T>;
    fn __device_iter_mut(&mut self) -> slice::IterMut<'_, T>;
    fn __device_get(&self, index: usize) -> Option<&T>;
    fn __device_first(&self) -> Option<&T>;
    fn __device_last(&self) -> Option<&T>;

    fn __method_iter<'a, const N: usize>(&self, this: Receiver<[T; N]>) -> Val<Iter<&'a T>> {
        this.place.typed::<[T]>().iter()
    }

    fn __method_iter_mut<'a, const N: usize>(
        &mut self,
        this: Receiver<[T; N]>,
    ) -> Val<Iter<&'a mut T>> {
        this.place.typed::<[T]>().iter_mut()
    }

    fn __method_get<'a, const N: usize>(
        &self,
        this: Receiver<[T; N]>,
        index: Val<usize>,
    ) -> Val<Option<&'a T>> {
        get(&this.place, |_| index.value().convert(Type::U64))
    }

    fn __method_first<'a, const N: usize>(&self, this: Receiver<[T; N]>) -> Val<Option<&'a T>> {
        get(&this.place, |_| Value::u64(0))
    }

    fn __method_last<'a, const N: usize>(&self, this: Receiver<[T; N]>) -> Val<Option<&'a T>> {
        get(&this.place, |len| len - 1)
    }
}

/// The element whose index `index` computes from the length.
fn get<'a, T: Data>(items: &Repr, index: impl FnOnce(Value) -> Value) -> Val<Option<&'a T>> {
    let view = items.view::<T>();
    let index = index(view.len());
    let is_inside = index.lt(view.len());
    let element = Repr::Slots(view.at(is_inside.select(view.start + index, 0)));
    Val::option(is_inside, element.referenced().typed())
}

impl<T: Data> SliceItems<T> for [T] {
    #[inline(always)]
    fn __device_iter(&self) -> slice::Iter<'_, T> {
        self.iter()
    }

    #[inline(always)]
    fn __device_iter_mut(&mut self) -> slice::IterMut<'_, T> {
        self.iter_mut()
    }

    #[inline(always)]
    fn __device_get(&self, index: usize) -> Option<&T> {
        self.get(index)
    }

    #[inline(always)]
    fn __device_first(&self) -> Option<&T> {
        self.first()
    }

    #[inline(always)]
    fn __device_last(&self) -> Option<&T> {
        self.last()
    }
}

pub trait ArrayMethods<T: Data, const N: usize>: Sized {
    fn __device_map<F: FnMut(T) -> U, U>(self, change: F) -> [U; N];

    fn __method_map<F: FnMut(T) -> U, U: Data>(
        self,
        this: Receiver<[T; N]>,
        change: Val<F>,
    ) -> Val<[U; N]> {
        let items = this.by_value();
        build(|index| change.0.call(&[items.index(index).read().0]).typed())
    }
}

impl<T: Data, const N: usize> ArrayMethods<T, N> for [T; N] {
    #[inline(always)]
    fn __device_map<F: FnMut(T) -> U, U>(self, mut change: F) -> [U; N] {
        array_of(
            #[inline(always)]
            |at| change(self[at]),
        )
    }
}

/// The twin of `std::array::from_fn`.
pub fn array_from_fn<T: Data, const N: usize, F: FnMut(usize) -> T>(
    callee: Callee<[T; N]>,
    item: Val<F>,
) -> Val<[T; N]> {
    callee.require_same(Callee::of(std::array::from_fn::<T, N, F>, |_| unreachable!()));
    build(|index| item.0.call(&[index.0]).typed())
}

fn build<T: Data, const N: usize>(item: impl Fn(Val<usize>) -> Val<T>) -> Val<[T; N]> {
    if N <= MAX_UNROLLED_ARRAY {
        return Val::array(std::array::from_fn(|index| item(constant(index))));
    }
    let array = Val::<[T; N]>::unset();
    let (iterations, index) = ForLoop::open(range(constant(0), constant(N)));
    let value = item(index.read());
    Val::set(&array.index(index), value);
    iterations.close();
    array
}
