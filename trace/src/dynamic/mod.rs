//! Events and fields whose names and types are known only at run time.
//!
//! The three types contain each other, so they share a file. It is this one because trace files
//! name `UntypedEvent` by the path of its module, which `files` has in a table.

mod arithmetic;
pub(crate) mod compare;
pub(crate) mod debug_string;
pub(crate) mod debug_text;
mod parts;
mod text_order;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::iter::successors;
use std::sync::{Arc, Mutex};

use smallvec::SmallVec;
use wakeline_core::internal::lock;
#[cfg(feature = "files")]
use wakeline_core::{AnyEvent, Event, Field, Value};

/// The fields of an event that has no Rust type here: one from `tracing` or from a trace file.
///
/// In a pattern, `{ key: pattern }` matches them.
#[derive(Clone, Default, PartialEq)]
pub struct Fields {
    /// The event's own fields. Most events have few, and storing those inline in a trace's column
    /// is far cheaper than an allocation for each event.
    pub(crate) own: SmallVec<[(&'static str, FieldValue); 2]>,
    /// The fields of the span that the event is in.
    pub(crate) inherited: Option<Arc<Fields>>,
}

/// The value of one of the [`Fields`].
///
/// It compares with plain numbers, `bool`s and text by its meaning, and not by the type that it was
/// logged as. So the text "500" equals the number 500. It adds, subtracts, multiplies and divides in
/// the same way, and panics on text that has a digit but is no number.
///
/// ```
/// use wakeline::FieldValue;
///
/// assert!(FieldValue::from("500") == 500 && FieldValue::from(500.0) >= 500);
/// assert!(FieldValue::from(500) == "500" && FieldValue::from("root") != 500);
/// assert!(FieldValue::from("9") - 2 == 7 && FieldValue::from(7) / 2 == 3.5);
/// ```
#[derive(Clone)]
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
    Nested(Box<UntypedEvent>),
    /// In a trace file, the `Debug` text of any other value.
    #[cfg(feature = "files")]
    Printed(String),
    /// In JSON, `null`, an array, an object, or the string "None".
    #[cfg(feature = "files")]
    Json(Box<serde_json::Value>),
}

/// Gives a name that is made at run time a `'static` lifetime. Each distinct name is leaked once.
pub(crate) fn intern(name: &str) -> &'static str {
    static ALL: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut all = lock(&ALL);
    let name = all.get(name).copied().unwrap_or_else(|| String::from(name).leak());
    all.insert(name);
    name
}

impl Fields {
    /// The value of the field with this name. The event's own field wins over that of a span.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&FieldValue> {
        let own = self.own.iter().find(|(field, _)| *field == name);
        own.map(|(_, value)| value).or_else(|| self.inherited.as_ref()?.get(name))
    }

    /// The value of the field with this name, if it is a whole number or text that parses as one.
    pub fn int(&self, name: &str) -> Option<i128> {
        self.get(name)?.as_int()
    }

    /// The value of the field with this name, if it is a number or text that parses as one.
    pub fn float(&self, name: &str) -> Option<f64> {
        self.get(name)?.as_float()
    }

    /// The value of the field with this name, if it is text.
    pub fn text(&self, name: &str) -> Option<&str> {
        if let FieldValue::Text(value) = self.get(name)? { Some(value) } else { None }
    }

    /// Each field's name and value: the event's own, and then those of its spans, innermost first.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &FieldValue)> {
        let levels = successors(Some(self), |fields| fields.inherited.as_deref());
        levels.flat_map(|fields| &fields.own).map(|(name, value)| (*name, value))
    }
}

impl FieldValue {
    pub(crate) fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            #[cfg(feature = "files")]
            Self::Printed(text) => Some(text),
            #[cfg(feature = "files")]
            Self::Json(json) => json.as_str(),
            _ => None,
        }
    }

    /// What a log would show, with no quotes. Matchers for text test this.
    pub(crate) fn to_text(&self) -> Cow<'_, str> {
        self.as_text().map_or_else(|| format!("{self:?}").into(), Cow::Borrowed)
    }

    /// Whether this is JSON's `null`.
    pub(crate) fn is_json_null(&self) -> bool {
        #[cfg(feature = "files")]
        if let Self::Json(json) = self {
            return json.is_null();
        }
        false
    }

    pub(crate) fn nested(&self) -> Option<&Fields> {
        #[cfg(feature = "files")]
        if let Self::Nested(event) = self {
            return Some(&event.fields);
        }
        None
    }
}

impl fmt::Display for FieldValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_text())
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
            #[cfg(feature = "files")]
            Self::Json(value) => fmt::Display::fmt(value, f),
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

macro_rules! sums {
    ($($($total:ty),+ => |$value:ident| $number:expr;)+) => {$($(
        /// It panics if a value is no number of that type.
        impl std::iter::Sum<FieldValue> for $total {
            fn sum<I: Iterator<Item = FieldValue>>(values: I) -> Self {
                let number = |$value: FieldValue| -> Self {
                    $number.unwrap_or_else(|| panic!("{:?} is no `{}`", $value, stringify!($total)))
                };
                values.map(number).sum()
            }
        }
    )+)+};
}

sums! {
    i32, i64, u32, u64, usize => |value| value.as_int().and_then(|it| it.try_into().ok());
    i128 => |value| value.as_int();
    f64 => |value| value.as_float();
}

impl From<u128> for FieldValue {
    fn from(value: u128) -> Self {
        i128::try_from(value).map_or_else(|_| Self::Text(value.to_string()), Self::Int)
    }
}

/// A user's event in a trace that was loaded without [naming its type](crate::TraceLoader::with).
/// It prints and saves as the event that it was.
///
/// ```
/// use wakeline::{Trace, UntypedEvent, prelude::*};
///
/// #[derive(Event, Debug, Clone)]
/// struct Checkpoint { step: u64 }
///
/// let mut file = Vec::new();
/// record(|| emit(Checkpoint { step: 3 })).write_to(&mut file)?;
/// let trace = Trace::loader().read(&file[..])?;
/// contains_exactly!(trace, [UntypedEvent { name: "Checkpoint", fields: { step: 3 } }]);
/// assert_eq!(trace.to_string(), "Checkpoint { step: 3 }\n");
/// # Ok::<(), wakeline::Error>(())
/// ```
#[cfg(feature = "files")]
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct UntypedEvent {
    /// The name of its type, without module or generic arguments.
    pub name: &'static str,
    /// The whole path of its type.
    pub path: &'static str,
    /// The variant's name, if the type is an enum.
    pub variant: Option<&'static str>,
    /// Its fields. Those of a tuple are named `0`, `1` and so on.
    pub fields: Fields,
}

#[cfg(feature = "files")]
impl Event for UntypedEvent {
    const NAME: &'static str = "UntypedEvent";

    fn variant_name(&self) -> Option<&'static str> {
        self.variant
    }

    fn for_each_field(&self, visit: &mut dyn FnMut(Field<'_>)) {
        for (name, stored) in self.fields.iter() {
            let value = match *stored {
                FieldValue::Bool(value) => Value::Bool(value),
                FieldValue::Int(value) if value < 0 => Value::Signed(value as i64),
                FieldValue::Int(value) => Value::Unsigned(value as u64),
                FieldValue::Float(value) => Value::F64(value),
                FieldValue::Text(ref text) => Value::Text(text),
                FieldValue::Nested(ref event) => Value::Nested(&**event),
                FieldValue::Printed(_) | FieldValue::Json(_) => Value::Other(stored),
            };
            visit(Field { name, value, ignored: false });
        }
    }

    fn stands_for(&self) -> Option<&'static str> {
        Some(self.path)
    }
}

#[cfg(feature = "files")]
impl fmt::Display for UntypedEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self as &dyn AnyEvent, f)
    }
}

#[cfg(feature = "files")]
impl fmt::Debug for UntypedEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
