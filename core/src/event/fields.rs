//! What the output of `#[derive(Event)]` calls to turn a field of any type into a [`Value`].

use std::fmt;

use super::label::Label;
use super::traits::{AnyEvent, Event, Value};

/// The value of a field marked `#[event(nested)]`.
pub fn nested_value<E: Event>(field: &E) -> Value<'_> {
    Value::Nested(field)
}

/// The body of a derived `Display`.
pub fn display_event(event: &dyn AnyEvent, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    fmt::Display::fmt(event, f)
}

/// Picks the most exact [`Value`] for a field: method lookup on `&&&FieldProbe` tries
/// [`ScalarField`], then [`DebugField`], then [`OpaqueField`].
pub struct FieldProbe<'a, T>(pub &'a T);

/// See [`FieldProbe`].
pub trait ScalarField<'a> {
    /// The field's value.
    fn wakeline_value(self) -> Value<'a>;
}

/// See [`FieldProbe`].
pub trait DebugField<'a> {
    /// The field's value.
    fn wakeline_value(self) -> Value<'a>;
}

/// See [`FieldProbe`].
pub trait OpaqueField<'a> {
    /// A stand-in for the field's value.
    fn wakeline_value(self) -> Value<'a>;
}

macro_rules! scalar_fields {
    ($($($scalar:ty),+ => |$field:ident| $value:expr;)+) => {$($(
        impl<'a> ScalarField<'a> for &&&FieldProbe<'a, $scalar> {
            fn wakeline_value(self) -> Value<'a> {
                let $field = self.0;
                $value
            }
        }
    )+)+};
}

scalar_fields! {
    bool => |field| Value::Bool(*field);
    u64 => |field| Value::Unsigned(*field);
    i64 => |field| Value::Signed(*field);
    u8, u16, u32, usize => |field| Value::Unsigned(*field as u64);
    i8, i16, i32, isize => |field| Value::Signed(*field as i64);
    f32 => |field| Value::F32(*field);
    f64 => |field| Value::F64(*field);
    String, Label, &str => |field| Value::Text(field);
}

impl<'a, T: fmt::Debug> DebugField<'a> for &&FieldProbe<'a, T> {
    fn wakeline_value(self) -> Value<'a> {
        Value::Other(self.0)
    }
}

impl<'a, T> OpaqueField<'a> for &FieldProbe<'a, T> {
    fn wakeline_value(self) -> Value<'a> {
        Value::Other(&..)
    }
}
