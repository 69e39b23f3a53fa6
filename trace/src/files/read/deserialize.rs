//! Implements serde's `Deserializer` for the fields of a loaded event, so that the user's type can
//! be built from them.

use std::cell::Cell;
use std::iter;

use serde::de::value::{Error, MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error as _, IntoDeserializer, Visitor};

use crate::dynamic::debug_text::{self, MAX_DEPTH, ParsedValue};
use crate::dynamic::{FieldValue, UntypedEvent};

type Result<T> = std::result::Result<T, Error>;

thread_local! {
    /// How many nested `Option`s are being built from a value that has no `Some(..)` round it.
    static IMPLIED_SOMES: Cell<usize> = const { Cell::new(0) };
}

impl<'a> ParsedValue<'a> {
    pub fn of(event: &'a UntypedEvent) -> Result<Self> {
        let is_named = |name: &str| !name.starts_with(|first: char| first.is_ascii_digit());
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for (name, value) in event.fields.iter() {
            keys.extend(is_named(name).then_some(Self::Word(name)));
            values.push(match value {
                FieldValue::Bool(value) => Self::Bool(*value),
                FieldValue::Int(value) => Self::Int(*value),
                FieldValue::Float(value) => Self::Float(*value),
                FieldValue::Text(text) => Self::Text(text.into()),
                FieldValue::Nested(event) => Self::of(event)?,
                // Text that does not parse is no error yet, since the user's type may skip this
                // field.
                FieldValue::Printed(text) => debug_text::parse(text).unwrap_or(Self::Word(text)),
                FieldValue::Json(_) => unreachable!("a trace file has no such field"),
            });
        }
        if !keys.is_empty() && keys.len() != values.len() {
            return Err(Error::custom("some fields have names and some have numbers"));
        }
        Ok(Self::Group { name: event.variant.unwrap_or(event.name), keys, values })
    }

    /// The contents of a struct or a variant with no fields, which `Debug` prints with no brackets.
    fn empty() -> Self {
        Self::Group { name: "", keys: Vec::new(), values: Vec::new() }
    }

    /// What is in the brackets of `Name(value)`, or else the node itself.
    fn unwrapped(self) -> Self {
        match self {
            Self::Group { name, keys, mut values }
                if !name.is_empty() && keys.is_empty() && values.len() == 1 =>
            {
                values.remove(0)
            }
            other => other,
        }
    }
}

fn scalar(word: &str) -> Option<ParsedValue<'_>> {
    let int = || word.parse().map(ParsedValue::Int).ok();
    int().or_else(|| {
        word.parse().map(ParsedValue::Float).or_else(|_| word.parse().map(ParsedValue::Bool)).ok()
    })
}

impl<'de> Deserializer<'de> for ParsedValue<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Bool(value) => visitor.visit_bool(value),
            Self::Int(value) => match (u64::try_from(value), i64::try_from(value)) {
                (Ok(value), _) => visitor.visit_u64(value),
                (_, Ok(value)) => visitor.visit_i64(value),
                _ => visitor.visit_i128(value),
            },
            Self::Float(value) => visitor.visit_f64(value),
            Self::Text(text) => visitor.visit_str(&text),
            Self::Word(word) => match scalar(word) {
                Some(scalar) => scalar.deserialize_any(visitor),
                None => visitor.visit_str(word),
            },
            Self::Group { keys, values, .. } if keys.is_empty() => {
                SeqDeserializer::new(values.into_iter()).deserialize_any(visitor)
            }
            Self::Group { .. } => self.deserialize_map(visitor),
        }
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Word(word) if let Ok(value) = word.parse() => visitor.visit_u128(value),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Word(word) => visitor.visit_str(word),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Word("None") => visitor.visit_none(),
            Self::Group { name: "Some", .. } => visitor.visit_some(self.unwrapped()),
            // A value with no `Some` is passed on unchanged, so a recursive type could loop for
            // ever.
            _ if IMPLIED_SOMES.get() == MAX_DEPTH => {
                Err(Error::custom("`Some` or `None` is expected"))
            }
            other => {
                let outer = IMPLIED_SOMES.replace(IMPLIED_SOMES.get() + 1);
                let value = visitor.visit_some(other);
                IMPLIED_SOMES.set(outer);
                value
            }
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self.unwrapped())
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Group { keys, values, .. } if keys.len() == values.len() => {
                MapDeserializer::new(iter::zip(keys, values)).deserialize_any(visitor)
            }
            Self::Group { .. } => Err(Error::custom("named fields are expected, not a list")),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match self {
            Self::Word(word)
                if name == "Duration"
                    && let Some(time) = debug_text::duration(word) =>
            {
                let parts = [time.as_secs(), time.subsec_nanos().into()];
                SeqDeserializer::new(parts.into_iter()).deserialize_any(visitor)
            }
            Self::Word(word) if word == name => Self::empty().deserialize_map(visitor),
            other => other.deserialize_map(visitor),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        match self {
            Self::Word(word) if word == name => Self::empty().deserialize_any(visitor),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        let variant = match self {
            Self::Word(name) => (name, Self::empty()),
            Self::Group { name, .. } => (name, self.unwrapped()),
            other => return other.deserialize_any(visitor),
        };
        let variant = MapDeserializer::new(iter::once(variant));
        visitor.visit_enum(MapAccessDeserializer::new(variant))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 f32 f64 char string bytes byte_buf seq tuple
    }
}

impl IntoDeserializer<'_> for ParsedValue<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
