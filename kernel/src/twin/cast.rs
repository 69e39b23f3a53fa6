//! `as`, on scalars and on enums with no fields.

use std::cmp::Ordering;

use super::parts::variant;
use super::val::{Val, constant};
use crate::arithmetic::number;
use crate::data::{Data, Scalar};
use crate::ir::Value;

/// What can stand before `as`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot cast a value of type `{Self}`",
    note = "`as` takes `bool`, a number, or a `#[device]` enum whose variants have no fields"
)]
pub trait Cast: Sized {
    fn cast<U: Scalar>(value: Val<Self>) -> Val<U>;
}

impl<T: Cast> Val<T> {
    pub fn cast<U: Scalar>(value: Self) -> Val<U> {
        T::cast(value)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Scalar> Cast for T {
    fn cast<U: Scalar>(value: Val<T>) -> Val<U> {
        Val::scalar(number::cast(value.value(), U::TYPE))
    }
}

#[diagnostic::do_not_recommend]
impl Cast for Ordering {
    fn cast<U: Scalar>(value: Val<Self>) -> Val<U> {
        discriminant(value, |variant| variant as i64)
    }
}

/// Casts an enum to an integer. `of` is `|variant| variant as i64`.
pub fn discriminant<T: Data, U: Scalar>(value: Val<T>, of: fn(T) -> i64) -> Val<U> {
    let tag = if T::VARIANTS > 1 { value.0.tag() } else { Value::u32(0) };
    let number = |tag| constant(of(variant(tag))).value().convert(U::TYPE);
    // Most enums leave their discriminants to count from zero.
    let renumbered = (0..T::VARIANTS).filter(|&tag| of(variant(tag)) != i64::from(tag));
    Val::scalar(
        renumbered.fold(tag.convert(U::TYPE), |rest, k| tag.equals(k).select(number(k), rest)),
    )
}
