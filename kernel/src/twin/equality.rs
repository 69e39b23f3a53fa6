//! `==` and `!=`, on scalars and on compound values.

use std::cmp::Ordering;

use super::operators::not;
use super::repr::Repr;
use super::val::Val;
use crate::data::{Data, Scalar, for_each_tuple};
use crate::ir::{self, Value};

/// The twin of the standard `PartialEq`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot compare values of type `{Self}`",
    note = "a type of your own needs `#[derive(PartialEq)]` below its `#[device]`, or a `#[device] impl PartialEq`"
)]
pub trait PartialEq: Sized {
    fn trace_eq(left: Val<&Self>, right: Val<&Self>) -> Val<bool>;

    fn trace_ne(left: Val<&Self>, right: Val<&Self>) -> Val<bool> {
        not(Self::trace_eq(left, right))
    }
}

pub fn eq<T: PartialEq>(left: Val<T>, right: Val<T>) -> Val<bool> {
    T::trace_eq(Val::borrow(&left), Val::borrow(&right))
}

pub fn ne<T: PartialEq>(left: Val<T>, right: Val<T>) -> Val<bool> {
    T::trace_ne(Val::borrow(&left), Val::borrow(&right))
}

/// How to compare one field of a compound value.
#[derive(Clone, Copy)]
pub struct ComparedField {
    scalars: usize,
    eq: fn(Repr, Repr) -> Value,
}

impl ComparedField {
    pub fn of<T: Data + PartialEq>() -> Self {
        Self { scalars: T::SCALARS, eq: |a, b| eq::<T>(a.typed(), b.typed()).value() }
    }
}

/// What `#[derive(PartialEq)]` computes for a type with these variants: the fields are compared in
/// order, up to the first that differs.
pub fn equal_fields<T: Data>(
    left: Val<&T>,
    right: Val<&T>,
    variants: &[&[ComparedField]],
) -> Val<bool> {
    let sides = [left.0.target(), right.0.target()];
    let tag = |side: &Repr| if T::VARIANTS > 1 { side.tag() } else { Value::u32(0) };
    let [tag, other_tag] = sides.map(tag);
    let (mut is_equal, mut first) = (tag.equals(other_tag), usize::from(T::VARIANTS > 1));
    for (variant, fields) in variants.iter().enumerate() {
        for field in *fields {
            let [a, b] =
                sides.map(|side| Repr::Slots(side.slots()[first..first + field.scalars].into()));
            is_equal =
                ir::if_else(is_equal & tag.equals(variant), || (field.eq)(a, b), || is_equal);
            first += field.scalars;
        }
    }
    Val::scalar(is_equal)
}

#[diagnostic::do_not_recommend]
impl<T: Scalar> PartialEq for T {
    fn trace_eq(left: Val<&T>, right: Val<&T>) -> Val<bool> {
        Val::scalar(left.value().equals(right.value()))
    }
}

macro_rules! derived {
    ($([$($T:ident)* $(; $N:ident)?] $Type:ty: $variants:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($T: Data + PartialEq,)* $(const $N: usize)?> PartialEq for $Type {
            fn trace_eq(left: Val<&Self>, right: Val<&Self>) -> Val<bool> {
                equal_fields(left, right, &$variants)
            }
        }
    )*};
}
derived! {
    [] (): [];
    [] Ordering: [];
    [T] Option<T>: [&[], &[ComparedField::of::<T>()]];
    [T E] Result<T, E>: [&[ComparedField::of::<T>()], &[ComparedField::of::<E>()]];
    [T; N] [T; N]: [&[ComparedField::of::<T>(); N]];
}

macro_rules! tuples {
    ($(($($T:ident $position:tt)*))*) => {
        derived!($([$($T)*] ($($T,)*): [&[$(ComparedField::of::<$T>()),*]];)*);
    };
}
for_each_tuple!(tuples);
