//! Walks an event's fields by name, and prints events the way that patterns spell them.

use std::collections::HashMap;
use std::fmt;

use super::{AnyEvent, Event, Label};

/// One field of an event.
#[derive(Debug, Clone, Copy)]
pub struct Field<'a> {
    /// Its name, or its position in a tuple.
    pub name: &'static str,
    /// Its value.
    pub value: Value<'a>,
    /// Whether it is marked `#[event(ignore)]`.
    pub ignored: bool,
}

/// The value of a [`Field`].
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A `bool`.
    Bool(bool),
    /// An unsigned integer of up to 64 bits.
    Unsigned(u64),
    /// A signed integer of up to 64 bits.
    Signed(i64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `String`, a `&str` or a [`Label`].
    Text(&'a str),
    /// A field marked `#[event(nested)]`.
    Nested(&'a dyn AnyEvent),
    /// Any other type.
    Other(&'a dyn fmt::Debug),
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Unsigned(value) => value.fmt(f),
            Self::Signed(value) => value.fmt(f),
            Self::F32(value) => value.fmt(f),
            Self::F64(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
            Self::Nested(value) => write_event(f, *value, &mut Verbatim),
            Self::Other(value) => value.fmt(f),
        }
    }
}

/// Decides how fields are printed.
pub(crate) trait Style {
    fn shows(&self, _field: &Field<'_>) -> bool {
        true
    }

    fn write(&mut self, out: &mut dyn fmt::Write, field: &Field<'_>) -> fmt::Result {
        write!(out, "{:?}", field.value)
    }
}

/// Every field as it is.
pub(crate) struct Verbatim;

impl Style for Verbatim {}

/// The same text on every run: no ignored fields, and devices and graphs numbered as they first
/// appear.
#[derive(Default)]
pub(crate) struct Stable {
    devices: HashMap<u64, usize>,
    graphs: HashMap<u64, usize>,
}

impl Style for Stable {
    fn shows(&self, field: &Field<'_>) -> bool {
        !field.ignored
    }

    fn write(&mut self, out: &mut dyn fmt::Write, field: &Field<'_>) -> fmt::Result {
        match (field.name, field.value) {
            ("dev_id", Value::Unsigned(id)) if id == u64::from(u32::MAX) => out.write_str("host"),
            ("dev_id", Value::Unsigned(id)) => write_renumbered(out, &mut self.devices, id),
            ("graph", Value::Unsigned(id)) => write_renumbered(out, &mut self.graphs, id),
            (_, Value::Nested(inner)) => write_event(out, inner, self),
            (_, value) => write!(out, "{value:?}"),
        }
    }
}

fn write_renumbered(
    out: &mut dyn fmt::Write,
    seen: &mut HashMap<u64, usize>,
    id: u64,
) -> fmt::Result {
    let next = seen.len();
    write!(out, "#{}", seen.entry(id).or_insert(next))
}

pub(crate) fn write_event(
    out: &mut dyn fmt::Write,
    event: &dyn AnyEvent,
    style: &mut dyn Style,
) -> fmt::Result {
    out.write_str(event.event_name())?;
    if let Some(variant) = event.event_variant() {
        write!(out, "::{variant}")?;
    }
    let mut closing = "";
    let mut write_field = |field: Field<'_>| {
        let positional = field.name.starts_with(|first: char| first.is_ascii_digit());
        let shown = style.shows(&field);
        if !shown && !positional {
            return Ok(());
        }
        let brackets = if positional { ("(", ")") } else { (" { ", " }") };
        out.write_str(if closing.is_empty() { brackets.0 } else { ", " })?;
        closing = brackets.1;
        if !positional {
            write!(out, "{}: ", field.name)?;
        }
        if shown { style.write(out, &field) } else { out.write_str("_") }
    };
    let mut result = Ok(());
    event.event_fields(&mut |field| result = result.and_then(|()| write_field(field)));
    result?;
    out.write_str(closing)
}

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
