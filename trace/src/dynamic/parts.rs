//! Takes a dynamic value apart, whether it is JSON, a nested event or what `Debug` printed.

use super::debug_string::unescape;
use super::{FieldValue, debug_text};

/// What is inside a collection or a struct. The keys of a list are its indices.
pub type Parts = Vec<(String, FieldValue)>;

impl FieldValue {
    /// `None` for a number, plain text and the like. `Some([1, 2])` has the parts of `[1, 2]`.
    pub(crate) fn parts(&self) -> Option<Parts> {
        #[cfg(feature = "files")]
        match self {
            Self::Nested(event) => {
                return Some(
                    event.fields.iter().map(|(key, value)| (key.into(), value.clone())).collect(),
                );
            }
            Self::Json(json) if let Some(array) = json.as_array() => {
                return Some(numbered(array.iter().map(Self::of_json)));
            }
            Self::Json(json) => {
                let object = json.as_object()?.iter();
                return Some(
                    object.map(|(key, value)| (key.clone(), Self::of_json(value))).collect(),
                );
            }
            _ => {}
        }
        let mut text = self.as_text()?;
        while let Some(inner) = text.strip_prefix("Some(").and_then(|rest| rest.strip_suffix(')')) {
            text = inner;
        }
        let (keys, values) = debug_text::split(text)?;
        let values = values.into_iter().map(|value| Self::Text(unquoted(value)));
        Some(if keys.is_empty() {
            numbered(values)
        } else {
            keys.into_iter().map(unquoted).zip(values).collect()
        })
    }

    /// Whether `test` holds for text inside the value: in a wrapper such as `Some("..")`, or anywhere in JSON.
    #[inline]
    pub(crate) fn has_text_inside(&self, test: &dyn Fn(&str) -> bool) -> bool {
        #[cfg(feature = "files")]
        if let Self::Json(_) = self {
            let is_in = |(_, part): &(String, Self)| {
                part.as_text().is_some_and(test) || part.has_text_inside(test)
            };
            return self.parts().iter().flatten().any(is_in);
        }
        self.wrapped().is_some_and(test)
    }

    /// Whether the value looks as if it had parts, although they cannot be told apart.
    pub(crate) fn may_have_parts(&self) -> bool {
        self.as_text().is_some_and(|text| text.trim_end_matches(')').ends_with([']', '}']))
    }

    #[cfg(feature = "files")]
    pub(crate) fn of_json(json: &serde_json::Value) -> Self {
        use serde_json::Value;
        match json {
            Value::Bool(value) => Self::Bool(*value),
            // "None" stays JSON, so that `is_null` can tell it from a `None` that `tracing` printed.
            Value::String(text) if text != "None" => Self::Text(text.clone()),
            Value::Number(number) if let Some(whole) = number.as_i128() => Self::Int(whole),
            Value::Number(number) if let Some(float) = number.as_f64() => Self::Float(float),
            _ => {
                let mut json = Box::new(json.clone());
                normalize(&mut json);
                Self::Json(json)
            }
        }
    }
}

/// Arrays and objects compare by their text, so equal ones must print alike: keys in order, and
/// `1.0` as `1`.
#[cfg(feature = "files")]
fn normalize(json: &mut serde_json::Value) {
    use serde_json::{Number, Value};
    match json {
        Value::Array(array) => array.iter_mut().for_each(normalize),
        Value::Object(object) => {
            object.sort_keys();
            object.values_mut().for_each(normalize);
        }
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().and_then(|float| FieldValue::Float(float).as_int());
            if let Some(whole) = whole.and_then(Number::from_i128) {
                *number = whole;
            }
        }
        _ => {}
    }
}

fn numbered(values: impl Iterator<Item = FieldValue>) -> Parts {
    values.enumerate().map(|(index, value)| (index.to_string(), value)).collect()
}

fn unquoted(printed: &str) -> String {
    let string = printed.strip_prefix('"').and_then(|rest| unescape(rest, '"'));
    string.map_or_else(|| printed.into(), |(string, _)| string)
}
