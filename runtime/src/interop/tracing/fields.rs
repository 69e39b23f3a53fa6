//! The fields of a `tracing` event or span, kept with their types.

use std::fmt;

use tracing::field::{Field, Visit};

use crate::matchers::Matcher;

/// The fields of a `tracing` event or span, in order.
#[derive(Clone, Default, PartialEq)]
pub struct Fields(Vec<(&'static str, FieldValue)>);

/// The value of one of the [`Fields`].
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum FieldValue {
    /// A `bool`.
    Bool(bool),
    /// An integer of any type. A `u128` too large for this is text.
    Int(i128),
    /// An `f32` or an `f64`.
    Float(f64),
    /// A string, or what any other value printed.
    Text(String),
}

impl Fields {
    /// The value of the field with this name.
    pub fn get(&self, name: &str) -> Option<&FieldValue> {
        self.iter().find(|(field, _)| *field == name).map(|(_, value)| value)
    }

    /// The value of the field with this name, if it is an integer.
    pub fn int(&self, name: &str) -> Option<i128> {
        if let FieldValue::Int(value) = self.get(name)? { Some(*value) } else { None }
    }

    /// The value of the field with this name, if it is a float.
    pub fn float(&self, name: &str) -> Option<f64> {
        if let FieldValue::Float(value) = self.get(name)? { Some(*value) } else { None }
    }

    /// The value of the field with this name, if it is text.
    pub fn text(&self, name: &str) -> Option<&str> {
        if let FieldValue::Text(value) = self.get(name)? { Some(value) } else { None }
    }

    /// Each field's name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &FieldValue)> {
        self.0.iter().map(|(name, value)| (*name, value))
    }

    pub(super) fn collect(record: impl FnOnce(&mut dyn Visit)) -> Self {
        let mut collector = Collector(Self::default());
        record(&mut collector);
        collector.0
    }

    /// Removes the field that holds an event's formatted text.
    pub(super) fn take_message(&mut self) -> String {
        let is_message = |(name, value): &mut (&str, FieldValue)| {
            *name == "message" && matches!(value, FieldValue::Text(_))
        };
        match self.0.extract_if(.., is_message).next() {
            Some((_, FieldValue::Text(message))) => message,
            _ => String::new(),
        }
    }
}

impl fmt::Debug for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl fmt::Debug for FieldValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
        }
    }
}

macro_rules! conversions {
    ($($variant:ident: $($source:ty),+ => |$value:ident| $converted:expr;)+) => {$($(
        impl From<$source> for FieldValue {
            fn from($value: $source) -> Self {
                Self::$variant($converted)
            }
        }
    )+)+};
}

conversions! {
    Bool: bool => |value| value;
    Int: i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, usize => |value| value as i128;
    Float: f32 => |value| value.into();
    Float: f64 => |value| value;
    Text: &str => |value| value.into();
    Text: String => |value| value;
}

struct Collector(Fields);

macro_rules! visits {
    ($($method:ident($source:ty)),+) => {$(
        fn $method(&mut self, field: &Field, value: $source) {
            self.0.0.push((field.name(), value.into()));
        }
    )+};
}

impl Visit for Collector {
    visits!(record_bool(bool), record_f64(f64), record_str(&str));
    visits!(record_i64(i64), record_u64(u64), record_i128(i128));

    fn record_u128(&mut self, field: &Field, value: u128) {
        match i128::try_from(value) {
            Ok(value) => self.record_i128(field, value),
            Err(_) => self.record_debug(field, &value),
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.0.0.push((field.name(), format!("{value:?}").into()));
    }
}

/// Matches [`Fields`] among which is one with this name and value.
pub fn has_field(name: &'static str, value: impl Into<FieldValue>) -> impl Matcher<Fields> {
    HasField(name, value.into())
}

struct HasField(&'static str, FieldValue);

impl Matcher<Fields> for HasField {
    fn matches(&self, fields: &Fields) -> bool {
        fields.get(self.0) == Some(&self.1)
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "has_field({:?}, {:?})", self.0, self.1)
    }
}
