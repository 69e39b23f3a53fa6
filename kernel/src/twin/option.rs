//! `Option` and `Result`: their methods and `?`. Also the methods of `Ordering` and `bool` that go
//! with them.

use std::cmp::Ordering;

use super::call::default_value;
use super::control::{JumpTarget, choose};
use super::method_trait::method_trait;
use super::receiver::Receiver;
use super::repr::Repr;
use super::val::{Val, constant, dummy};
use crate::data::Data;
use crate::ir::{self, Type, Value};

/// The twin of a message for `expect`, which must be a literal.
pub fn message(text: &'static str) -> Val<&'static str> {
    Repr::Text(text).typed()
}

fn text(message: &Val<&str>) -> &'static str {
    let Repr::Text(text) = message.0 else { unreachable!("only `message` makes text") };
    text
}

/// Calls a closure that takes no argument or one.
fn call<F, R>(closure: &Val<F>, argument: Option<Repr>) -> Val<R> {
    closure.0.call(argument.as_slice()).typed()
}

impl<T> Val<Option<T>> {
    /// `Some(value)` if `is_some`, and otherwise `None`. Patterns read `value` either way, so a
    /// reference in it must point to memory that can be read.
    pub(super) fn option(is_some: Value, value: Val<T>) -> Self {
        Repr::joined(&[Repr::of(&[is_some.convert(Type::U32)]), value.0]).typed()
    }

    pub(super) fn split(option: &Self) -> (Value, Val<T>) {
        (option.0.tag().equals(1), option.0.payload().typed())
    }

    /// `self?`.
    pub fn or_return<U: Data>(&self, exit: &JumpTarget<Option<U>>) -> Val<T> {
        let (is_some, value) = Self::split(self);
        ir::if_then(!is_some, || exit.leave(constant(None)));
        value
    }
}

impl<T: Data, E: Data> Val<Result<T, E>> {
    /// `Ok(value)` if `is_ok`, and otherwise `Err(error)`.
    pub(super) fn result(is_ok: Value, value: Val<T>, error: Val<E>) -> Self {
        Repr::joined(&[Repr::of(&[(!is_ok).convert(Type::U32)]), value.0, error.0]).typed()
    }

    fn sides(result: &Self) -> (Value, Val<T>, Val<E>) {
        let (value, error) = (result.variant_field(Result::ok), result.variant_field(Result::err));
        (result.0.tag().equals(0), value, error)
    }

    /// `self?`.
    pub fn or_return<U: Data>(&self, exit: &JumpTarget<Result<U, E>>) -> Val<T> {
        let (is_ok, value, error) = Self::sides(self);
        ir::if_then(!is_ok, || exit.leave(Val::result(Value::bool(false), dummy(), error)));
        value
    }
}

/// The value, after a check that it is there.
fn unwrapped<T>((is_there, value): (Value, Val<T>), message: &str) -> Val<T> {
    ir::require(is_there, message);
    value
}

/// What `closure` gives for the value if that is there, and otherwise `default()`.
fn mapped<T, F, U: Data>(
    (is_there, value): (Value, Val<T>),
    closure: &Val<F>,
    default: impl FnOnce() -> Val<U>,
) -> Val<U> {
    choose(is_there, || call(closure, Some(value.0)), default)
}

method_trait! {
    /// The methods of `Option`. Those that need no variable also work if it holds a reference.
    OptionMethods<T> for Option<T> {
        fn unwrap(this) -> T {
            unwrapped(Val::split(&this), "called `Option::unwrap()` on a `None` value")
        }
        fn expect(this, message: &str) -> T {
            unwrapped(Val::split(&this), text(&message))
        }
        fn unwrap_or(this, default: T) -> T {
            let (is_some, value) = Val::split(&this);
            Val::select(&Val::scalar(is_some), value, default)
        }
        fn unwrap_or_else[F: FnOnce() -> T](this, default: F) -> T where [T: Data] {
            let (is_some, value) = Val::split(&this);
            choose(is_some, || value, || call(&default, None))
        }
        fn unwrap_or_default(this) -> T where [T: Data + Default] {
            let (is_some, value) = Val::split(&this);
            Val::select(&Val::scalar(is_some), value, default_value(T::default))
        }
        fn is_some_and[F: FnOnce(T) -> bool](this, test: F) -> bool {
            mapped(Val::split(&this), &test, || constant(false))
        }
        fn is_none_or[F: FnOnce(T) -> bool](this, test: F) -> bool {
            mapped(Val::split(&this), &test, || constant(true))
        }
        fn map[U: Data, F: FnOnce(T) -> U](this, change: F) -> Option<U> {
            let (is_some, value) = Val::split(&this);
            Val::option(is_some, mapped((is_some, value), &change, dummy))
        }
        fn map_or[U: Data, F: FnOnce(T) -> U](this, default: U, change: F) -> U {
            mapped(Val::split(&this), &change, || default)
        }
        fn map_or_else[U: Data, D: FnOnce() -> U, F: FnOnce(T) -> U](this, default: D, change: F) -> U {
            mapped(Val::split(&this), &change, || call(&default, None))
        }
        fn and[U](this, other: Option<U>) -> Option<U> {
            let (is_other_some, value) = Val::split(&other);
            Val::option(Val::split(&this).0 & is_other_some, value)
        }
        fn and_then[U: Data, F: FnOnce(T) -> Option<U>](this, next: F) -> Option<U> {
            mapped(Val::split(&this), &next, || constant(None))
        }
        fn filter[F: FnOnce(&T) -> bool](this, test: F) -> Option<T> {
            let (is_some, value) = Val::split(&this);
            let passes = mapped((is_some, Val::borrow(&value)), &test, || constant(false));
            Val::option(passes.value(), value)
        }
        fn or(this, other: Option<T>) -> Option<T> {
            Val::select(&Val::scalar(Val::split(&this).0), this, other)
        }
        fn or_else[F: FnOnce() -> Option<T>](this, other: F) -> Option<T> where [T: Data] {
            choose(Val::split(&this).0, || this, || call(&other, None))
        }
        fn zip[U](this, other: Option<U>) -> Option<(T, U)> {
            let ((has_first, first), (has_second, second)) = (Val::split(&this), Val::split(&other));
            Val::option(has_first & has_second, Repr::joined(&[first.0, second.0]).typed())
        }
        fn ok_or[E: Data](this, error: E) -> Result<T, E> where [T: Data] {
            let (is_some, value) = Val::split(&this);
            Val::result(is_some, value, error)
        }
        fn ok_or_else[E: Data, F: FnOnce() -> E](this, error: F) -> Result<T, E> where [T: Data] {
            let (is_some, value) = Val::split(&this);
            Val::result(is_some, value, choose(is_some, dummy, || call(&error, None)))
        }
    }
}

/// The methods of `Option` that borrow it.
pub trait BorrowedOptionMethods<T>: Sized {
    fn __device_is_some(&self) -> bool;
    fn __device_is_none(&self) -> bool;
    fn __device_take(&mut self) -> Self;
    fn __device_replace(&mut self, value: T) -> Self;

    fn __method_is_some(&self, this: Receiver<Self>) -> Val<bool> {
        Val::scalar(this.place.tag().equals(1))
    }

    fn __method_is_none(&self, this: Receiver<Self>) -> Val<bool> {
        Val::scalar(this.place.tag().equals(0))
    }

    fn __method_take(&mut self, this: Receiver<Self>) -> Val<Option<T>>
    where
        T: Data,
    {
        replace(&this.place, constant(None))
    }

    fn __method_replace(&mut self, this: Receiver<Self>, value: Val<T>) -> Val<Option<T>>
    where
        T: Data,
    {
        replace(&this.place, Val::option(Value::bool(true), value))
    }
}

fn replace<T: Data>(place: &Repr, value: Val<T>) -> Val<T> {
    let old = place.snapshot();
    place.assign(&value.0);
    old.typed()
}

impl<T> BorrowedOptionMethods<T> for Option<T> {
    #[inline(always)]
    fn __device_is_some(&self) -> bool {
        self.is_some()
    }

    #[inline(always)]
    fn __device_is_none(&self) -> bool {
        self.is_none()
    }

    #[inline(always)]
    fn __device_take(&mut self) -> Self {
        self.take()
    }

    #[inline(always)]
    fn __device_replace(&mut self, value: T) -> Self {
        self.replace(value)
    }
}

method_trait! {
    OptionalReferenceMethods<T> for Option<&T> {
        fn copied(this) -> Option<T> where [T: Data] {
            let (is_some, value) = Val::split(&this);
            Val::option(is_some, value.read())
        }
    }
}

fn ok<T: Data, E: Data>(result: &Val<Result<T, E>>) -> (Value, Val<T>) {
    let (is_ok, value, _) = Val::sides(result);
    (is_ok, value)
}

fn err<T: Data, E: Data>(result: &Val<Result<T, E>>) -> (Value, Val<E>) {
    let (is_ok, _, error) = Val::sides(result);
    (!is_ok, error)
}

method_trait! {
    /// The methods of `Result`. It is `Copy`, so they can all take it by value.
    ResultMethods<T: Data, E: Data> for Result<T, E> {
        fn is_ok(this) -> bool {
            Val::scalar(ok(&this).0)
        }
        fn is_err(this) -> bool {
            Val::scalar(err(&this).0)
        }
        fn is_ok_and[F: FnOnce(T) -> bool](this, test: F) -> bool {
            mapped(ok(&this), &test, || constant(false))
        }
        fn is_err_and[F: FnOnce(E) -> bool](this, test: F) -> bool {
            mapped(err(&this), &test, || constant(false))
        }
        fn ok(this) -> Option<T> {
            let (is_ok, value) = ok(&this);
            Val::option(is_ok, value)
        }
        fn err(this) -> Option<E> {
            let (is_err, error) = err(&this);
            Val::option(is_err, error)
        }
        fn unwrap(this) -> T where [E: std::fmt::Debug] {
            unwrapped(ok(&this), "called `Result::unwrap()` on an `Err` value")
        }
        fn expect(this, message: &str) -> T where [E: std::fmt::Debug] {
            unwrapped(ok(&this), text(&message))
        }
        fn unwrap_err(this) -> E where [T: std::fmt::Debug] {
            unwrapped(err(&this), "called `Result::unwrap_err()` on an `Ok` value")
        }
        fn unwrap_or(this, default: T) -> T {
            let (is_ok, value) = ok(&this);
            Val::select(&Val::scalar(is_ok), value, default)
        }
        fn unwrap_or_else[F: FnOnce(E) -> T](this, default: F) -> T {
            mapped(err(&this), &default, || ok(&this).1)
        }
        fn unwrap_or_default(this) -> T where [T: Default] {
            let (is_ok, value) = ok(&this);
            Val::select(&Val::scalar(is_ok), value, default_value(T::default))
        }
        fn map[U: Data, F: FnOnce(T) -> U](this, change: F) -> Result<U, E> {
            let (is_ok, value, error) = Val::sides(&this);
            Val::result(is_ok, mapped((is_ok, value), &change, dummy), error)
        }
        fn map_err[U: Data, F: FnOnce(E) -> U](this, change: F) -> Result<T, U> {
            let (is_ok, value, error) = Val::sides(&this);
            Val::result(is_ok, value, mapped((!is_ok, error), &change, dummy))
        }
        fn map_or[U: Data, F: FnOnce(T) -> U](this, default: U, change: F) -> U {
            mapped(ok(&this), &change, || default)
        }
        fn and_then[U: Data, F: FnOnce(T) -> Result<U, E>](this, next: F) -> Result<U, E> {
            mapped(ok(&this), &next, || Val::result(Value::bool(false), dummy(), err(&this).1))
        }
        fn or_else[U: Data, F: FnOnce(E) -> Result<T, U>](this, other: F) -> Result<T, U> {
            mapped(err(&this), &other, || Val::result(Value::bool(true), ok(&this).1, dummy()))
        }
    }
}

method_trait! {
    BoolMethods<> for bool {
        fn then_some[T](this, value: T) -> Option<T> {
            Val::option(this.value(), value)
        }
        fn then[T: Data, F: FnOnce() -> T](this, value: F) -> Option<T> {
            Val::option(this.value(), choose(this.value(), || call(&value, None), dummy))
        }
    }
}

/// The tag of the `Ordering` of `a` and `b`, neither of which may be NaN.
pub(super) fn compare(a: Value, b: Value) -> Value {
    a.ge(b).convert(Type::U32) + a.gt(b).convert(Type::U32)
}

/// The tag of `Ordering::Equal`. That of `Less` is smaller, and that of `Greater` is greater.
pub(super) const EQUAL: u32 = 1;

method_trait! {
    OrderingMethods<> for Ordering {
        fn is_eq(this) -> bool { Val::scalar(this.0.tag().equals(EQUAL)) }
        fn is_ne(this) -> bool { Val::scalar(this.0.tag().differs(EQUAL)) }
        fn is_lt(this) -> bool { Val::scalar(this.0.tag().lt(EQUAL)) }
        fn is_le(this) -> bool { Val::scalar(this.0.tag().le(EQUAL)) }
        fn is_gt(this) -> bool { Val::scalar(this.0.tag().gt(EQUAL)) }
        fn is_ge(this) -> bool { Val::scalar(this.0.tag().ge(EQUAL)) }
        fn reverse(this) -> Ordering {
            Val::of(&[Value::u32(2 * EQUAL) - this.0.tag()])
        }
        fn then(this, other: Ordering) -> Ordering {
            Val::select(&Val::scalar(this.0.tag().equals(EQUAL)), other, this)
        }
    }
}
