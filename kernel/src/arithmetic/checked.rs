//! The `checked_` methods of integers. Each returns the two scalars of an `Option`.

use super::integer::{self, Overflow};
use super::{bits, number};
use crate::ir::{Binary, Type, Value, Variable};

fn unless(fails: Value, result: Value) -> (Value, Value) {
    ((!fails).convert(Type::U32), result)
}

/// A sum, a difference or a product.
pub fn binary(op: Binary, a: Value, b: Value) -> (Value, Value) {
    let (wrapped, overflows) = integer::overflowing(op, a, b);
    unless(overflows, wrapped)
}

pub fn add_signed(a: Value, b: Value) -> (Value, Value) {
    let (wrapped, carries) = integer::overflowing(Binary::Add, a, bits::unsigned(b));
    unless(carries ^ b.lt(0), wrapped)
}

/// `divide` gets a divisor of one where it would fail.
pub fn division(a: Value, b: Value, divide: fn(Value, Value) -> Value) -> (Value, Value) {
    let fails = b.equals(0) | integer::quotient_overflows(a, b);
    unless(fails, divide(a, fails.select(b.like(1), b)))
}

pub fn shift(op: Binary, x: Value, count: Value) -> (Value, Value) {
    unless(count.ge(x.ty().bits()), integer::binary(op, x, count, Overflow::Wraps))
}

pub fn abs(x: Value) -> (Value, Value) {
    unless(x.equals(x.ty().bounds().0), number::abs(x, Overflow::Wraps))
}

pub fn pow(base: Value, exponent: Value) -> (Value, Value) {
    let has_overflowed = Variable::new(Value::bool(false));
    let power = integer::by_squaring(base, exponent, |a, b| {
        let (wrapped, overflows) = integer::overflowing(Binary::Mul, a, b);
        has_overflowed.set(has_overflowed.get() | overflows);
        wrapped
    });
    unless(has_overflowed.get(), power)
}

pub fn ilog2(x: Value) -> (Value, Value) {
    unless(x.le(0), Value::u32(x.ty().bits() - 1) - bits::leading_zeros(x))
}
