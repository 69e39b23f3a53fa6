//! The values that rules test and compute with.
//!
//! A field of an event has a Rust type, and compares as that type does: the label "7" is not the number 7. A
//! value under a key has none, and compares by its meaning, as a `FieldValue` does in a test.

use std::cmp::Ordering;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::time::Duration;

use wakeline_core::{Label, Value};
use wakeline_trace::__private::for_rules::{printed_duration, split_printed, unescape};
use wakeline_trace::FieldValue;

/// The levels of `tracing` in their order, as `Debug` prints them inside `Level(..)`.
pub const LEVELS: [&str; 5] = ["Error", "Warn", "Info", "Debug", "Trace"];

#[derive(Clone)]
pub enum Datum {
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(Label),
    Duration(Duration),
    /// An index into [`LEVELS`].
    Level(usize),
    /// The name of an enum's variant that has no fields.
    Variant(Label),
    /// A value under a key, or what `Debug` printed for a field of any other type.
    Dynamic(FieldValue),
}

/// What a value can be compared with.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Bool,
    Number,
    Text,
    Duration,
    Level,
    Variant,
    Dynamic,
}

impl Kind {
    pub fn fits(self, other: Self) -> bool {
        let is_plain = |kind| !matches!(kind, Self::Duration | Self::Level);
        self == other
            || (self == Self::Dynamic || other == Self::Dynamic)
                && is_plain(self)
                && is_plain(other)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "a `bool`",
            Self::Number => "a number",
            Self::Text => "text",
            Self::Duration => "a `Duration`",
            Self::Level => "a `Level`",
            Self::Variant => "a variant of an enum",
            Self::Dynamic => "a logged or a compound value",
        })
    }
}

impl Datum {
    pub fn of_field(value: Value<'_>) -> Self {
        match value {
            Value::Bool(value) => Self::Bool(value),
            Value::Unsigned(value) => Self::Int(value.into()),
            Value::Signed(value) => Self::Int(value.into()),
            Value::F64(value) => Self::Float(value),
            Value::Text(text) => Self::Text(text.into()),
            other => Self::of_printed(&format!("{other:?}")),
        }
    }

    /// The value for which `Debug` prints `text`.
    pub fn of_printed(text: &str) -> Self {
        let level = text.strip_prefix("Level(").and_then(|rest| rest.strip_suffix(')'));
        let is_name = |text: &str| text.chars().all(|it| it.is_alphanumeric() || it == '_');
        let quote = text.chars().next().filter(|first| ['"', '\''].contains(first));
        if let Some((string, "")) = quote.and_then(|quote| unescape(&text[1..], quote)) {
            Self::Text(string.into())
        } else if let Ok(whole) = text.parse() {
            Self::Int(whole)
        } else if let Some(float) =
            text.parse().ok().filter(|_| text == "NaN" || !text.starts_with(char::is_uppercase))
        {
            Self::Float(float)
        } else if let Ok(value) = text.parse() {
            Self::Bool(value)
        } else if let Some(duration) = printed_duration(text) {
            Self::Duration(duration)
        } else if let Some(level) = LEVELS.iter().position(|known| Some(*known) == level) {
            Self::Level(level)
        } else if text.starts_with(char::is_uppercase) && is_name(text) {
            Self::Variant(text.into())
        } else {
            Self::Dynamic(FieldValue::Printed(text.into()))
        }
    }

    /// For a struct, a variant or a tuple: its name, which a tuple lacks, and its fields.
    pub fn destructure(&self) -> Option<(&str, Vec<(String, Self)>)> {
        let text = match self {
            Self::Variant(name) => return Some((name, Vec::new())),
            Self::Dynamic(FieldValue::Printed(text) | FieldValue::Text(text)) => text,
            _ => return None,
        };
        let name = text.split([' ', '(', '{']).next().unwrap_or_default();
        let Some((keys, values)) = split_printed(text) else { return Some((text, Vec::new())) };
        let key =
            |index: usize| keys.get(index).map_or_else(|| index.to_string(), |key| key.to_string());
        Some((
            name,
            values
                .iter()
                .enumerate()
                .map(|(index, it)| (key(index), Self::of_printed(it)))
                .collect(),
        ))
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        match self {
            Self::Bool(_) => Kind::Bool,
            Self::Int(_) | Self::Float(_) => Kind::Number,
            Self::Text(_) => Kind::Text,
            Self::Duration(_) => Kind::Duration,
            Self::Level(_) => Kind::Level,
            Self::Variant(_) => Kind::Variant,
            Self::Dynamic(_) => Kind::Dynamic,
        }
    }

    /// The value as if it had been logged.
    pub fn to_dynamic(&self) -> FieldValue {
        match self {
            Self::Bool(value) => (*value).into(),
            Self::Int(value) => (*value).into(),
            Self::Float(value) => (*value).into(),
            Self::Text(text) | Self::Variant(text) => text.as_str().into(),
            Self::Duration(_) | Self::Level(_) => format!("{self:?}").into(),
            Self::Dynamic(value) => value.clone(),
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    fn typed_order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(one), Self::Int(other)) => one.partial_cmp(other),
            (Self::Bool(one), Self::Bool(other)) => one.partial_cmp(other),
            (Self::Text(one), Self::Text(other)) => one.partial_cmp(other),
            (Self::Duration(one), Self::Duration(other)) => one.partial_cmp(other),
            (Self::Level(one), Self::Level(other)) => one.partial_cmp(other),
            // The order of an enum's variants is not in a trace.
            (Self::Variant(one), Self::Variant(other)) => (one == other).then_some(Ordering::Equal),
            _ => self.as_float()?.partial_cmp(&other.as_float()?),
        }
    }
}

/// Defines comparison operators. Those of a dynamic value must be its own, since they notice when a result is
/// ambiguous. `$mirrored` is the operator that gives the same result with its operands swapped.
macro_rules! operators {
    ($($operator:ident $mirrored:ident $holds:ident;)+) => {$(
        #[inline]
        fn $operator(&self, other: &Self) -> bool {
            match (self, other) {
                (Self::Dynamic(one), Self::Dynamic(other)) => one.$operator(other),
                (Self::Dynamic(one), Self::Int(other)) => one.$operator(other),
                (Self::Dynamic(one), Self::Float(other)) => one.$operator(other),
                (Self::Dynamic(one), Self::Bool(other)) => one.$operator(other),
                (Self::Dynamic(one), Self::Text(other) | Self::Variant(other)) => one.$operator(other),
                (Self::Dynamic(_), _) => false,
                (_, Self::Dynamic(_)) => other.$mirrored(self),
                _ => self.typed_order(other).is_some_and(Ordering::$holds),
            }
        }
    )+};
}

impl PartialEq for Datum {
    operators!(eq eq is_eq;);
}

impl PartialOrd for Datum {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Dynamic(one), Self::Dynamic(other)) => one.partial_cmp(other),
            _ => self.typed_order(other),
        }
    }

    operators!(lt gt is_lt; le ge is_le; gt lt is_gt; ge le is_ge;);
}

/// Only the values of one capture meet in a table, and those are all of one kind, or are variants and dynamic.
impl Hash for Datum {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Dynamic(value) => value.hash(state),
            Self::Bool(value) => value.hash(state),
            Self::Int(value) => state.write_u64(*value as u64),
            Self::Float(value) if value.fract() == 0.0 => state.write_u64(*value as i128 as u64),
            Self::Float(value) => state.write_u64(value.to_bits()),
            Self::Text(text) | Self::Variant(text) => text.as_str().hash(state),
            Self::Duration(duration) => duration.hash(state),
            Self::Level(level) => level.hash(state),
        }
    }
}

impl Debug for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Duration(duration) => duration.fmt(f),
            Self::Level(level) => write!(f, "Level({})", LEVELS[*level]),
            Self::Variant(name) => f.write_str(name),
            Self::Dynamic(value) => value.fmt(f),
        }
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Float(value) => fmt::Display::fmt(value, f),
            Self::Dynamic(value) => fmt::Display::fmt(value, f),
            _ => Debug::fmt(self, f),
        }
    }
}
