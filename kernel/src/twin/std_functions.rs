//! The twins of the free functions of `std::cmp` and `std::mem` that kernels can call.

use std::{cmp, mem};

use super::call::Callee;
use super::val::{Val, dummy};
use crate::arithmetic::number;
use crate::{Data, Integer};

pub fn min<T: Integer>(callee: Callee<T>, a: Val<T>, b: Val<T>) -> Val<T> {
    callee.require_same(Callee::of(cmp::min::<T>, |_| unreachable!()));
    Val::scalar(number::min(a.value(), b.value()))
}

pub fn max<T: Integer>(callee: Callee<T>, a: Val<T>, b: Val<T>) -> Val<T> {
    callee.require_same(Callee::of(cmp::max::<T>, |_| unreachable!()));
    Val::scalar(number::max(a.value(), b.value()))
}

pub fn swap<T: Data>(callee: Callee<()>, a: Val<&mut T>, b: Val<&mut T>) -> Val<()> {
    callee.require_same(Callee::of(mem::swap::<T>, |_| unreachable!()));
    let (first, second) = (Val::get(&*a), Val::get(&*b));
    Val::set(&*a, second);
    Val::set(&*b, first);
    dummy()
}

pub fn replace<T: Data>(callee: Callee<T>, place: Val<&mut T>, value: Val<T>) -> Val<T> {
    callee.require_same(Callee::of(mem::replace::<T>, |_| unreachable!()));
    let old = Val::get(&*place);
    Val::set(&*place, value);
    old
}
