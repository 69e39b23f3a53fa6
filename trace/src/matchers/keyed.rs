//! The values that `{ key: pattern }` can match: those whose fields are known only at run time.

use std::borrow::Cow;
use std::fmt::{self, Debug};

use wakeline_core::internal::Probe;

use super::Matcher;

use crate::dynamic::{FieldValue, Fields};

/// A value that may have keys.
#[diagnostic::on_unimplemented(
    message = "a value of type `{Self}` has no keys to match",
    label = "`{{ key: pattern }}` does not fit this field",
    note = "it takes the `fields` of a `TracingEvent` or an `UntypedEvent`, or a `serde_json::Value`; for a struct, write its name before the braces"
)]
pub trait Keyed: Debug {
    /// What a key leads to.
    type Child: Keyed + Scalar;

    /// The value under `key`.
    fn child(&self, key: &str) -> Option<&Self::Child>;

    /// The keys, for a report.
    fn keys(&self) -> Vec<&str>;
}

/// A value under a key, as matchers and captures get it.
pub trait Scalar {
    /// The value.
    fn scalar(&self) -> Cow<'_, FieldValue>;
}

impl Keyed for Fields {
    type Child = FieldValue;

    #[inline]
    fn child(&self, key: &str) -> Option<&FieldValue> {
        self.get(key)
    }

    fn keys(&self) -> Vec<&str> {
        self.iter().map(|(key, _)| key).collect()
    }
}

impl Keyed for FieldValue {
    type Child = Self;

    fn child(&self, key: &str) -> Option<&Self> {
        self.nested()?.get(key)
    }

    fn keys(&self) -> Vec<&str> {
        self.nested().map_or_else(Vec::new, Keyed::keys)
    }
}

impl Scalar for FieldValue {
    #[inline]
    fn scalar(&self) -> Cow<'_, Self> {
        Cow::Borrowed(self)
    }
}

#[cfg(feature = "files")]
impl Keyed for serde_json::Value {
    type Child = Self;

    fn child(&self, key: &str) -> Option<&Self> {
        self.get(key)
    }

    fn keys(&self) -> Vec<&str> {
        self.as_object().into_iter().flat_map(|object| object.keys().map(String::as_str)).collect()
    }
}

#[cfg(feature = "files")]
impl Scalar for serde_json::Value {
    fn scalar(&self) -> Cow<'_, FieldValue> {
        let number = |number: &serde_json::Number| {
            number.as_i128().map(FieldValue::Int).or_else(|| number.as_f64().map(FieldValue::Float))
        };
        Cow::Owned(match self {
            Self::Bool(value) => FieldValue::Bool(*value),
            Self::String(text) => FieldValue::Text(text.clone()),
            _ => self
                .as_number()
                .and_then(number)
                .unwrap_or_else(|| FieldValue::Printed(self.to_string())),
        })
    }
}

/// Runs `test` on what `value` has under `key`, or notes that it has nothing there.
#[inline]
pub fn under_key<'p, V: Keyed>(
    probe: &mut Probe<'p>,
    value: &V,
    (key, expected): (&'static str, &'static str),
    test: impl FnOnce(&mut Probe<'p>, &V::Child) -> bool,
) -> bool {
    match value.child(key) {
        Some(child) => test(probe, child),
        None => probe.explanation.is_some() && lacks_key(probe, key, expected, &value.keys()),
    }
}

#[cold]
fn lacks_key(probe: &mut Probe<'_>, key: &'static str, expected: &str, keys: &[&str]) -> bool {
    let found = fmt::from_fn(|f| match keys {
        [] => f.write_str("no such key"),
        keys => write!(f, "no such key among {}", keys.join(", ")),
    });
    probe.enter(key);
    probe.note(false, &expected, &found)
}

/// Matches [`Fields`] that include a field with this name and value. In a pattern, `{ name: value
/// }` says the same, and also takes matchers and captures.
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
