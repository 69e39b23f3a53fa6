//! Fields whose names are known only at run time.

use std::fmt;

use crate::matchers::Matcher;

/// The fields of an event that has no Rust type here: one from `tracing` or from a trace file.
#[derive(Clone, Default, PartialEq)]
pub struct Fields(pub(super) Vec<(&'static str, FieldValue)>);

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
    /// A string, or what any other value of `tracing` printed.
    Text(String),
    /// In a trace file, a field marked `#[event(nested)]`.
    #[cfg(feature = "files")]
    Nested(Box<super::files::UntypedEvent>),
    /// In a trace file, the `Debug` text of any other value.
    #[cfg(feature = "files")]
    Printed(String),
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
            #[cfg(feature = "files")]
            Self::Nested(value) => value.fmt(f),
            #[cfg(feature = "files")]
            Self::Printed(text) => f.write_str(text),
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
