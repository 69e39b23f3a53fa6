//! Lets the matchers for lengths, elements, floats and ranges work on run-time fields.

use std::fmt;

use super::Matcher;
use super::collections::{Each, Elements, ElementsAre, HasElement, Length};
use super::compare::{IsNan, Near, NearRelative};
use crate::dynamic::{FieldValue, Fields};

impl Length for Fields {
    fn length(&self) -> usize {
        self.iter().count()
    }
}

/// The elements are the values, so `has_element(contains("secret"))` looks at every field.
impl Elements for Fields {
    type Element = FieldValue;

    fn elements(&self) -> impl Iterator<Item = &FieldValue> {
        self.iter().map(|(_, value)| value)
    }
}

impl Length for FieldValue {
    fn length(&self) -> usize {
        if self.is_json_null() {
            return 0;
        }
        let parts =
            if self.may_have_parts() || self.as_text().is_none() { self.parts() } else { None };
        parts.map_or_else(|| self.to_text().len(), |parts| parts.len())
    }
}

/// A value with no parts matches none of these, not even `each`.
macro_rules! element_matchers {
    ($($matcher:ident),+) => {$(
        impl<M, K> Matcher<FieldValue> for $matcher<M, K>
        where
            Self: Matcher<[FieldValue]>,
        {
            fn matches(&self, value: &FieldValue) -> bool {
                let Some(parts) = value.parts() else {
                    let expected = fmt::from_fn(|f| Matcher::<[FieldValue]>::describe(self, f));
                    return value.may_have_parts() && value.is_ambiguous_against(&expected);
                };
                Matcher::<[FieldValue]>::matches(self, &Vec::from_iter(parts.into_iter().map(|(_, part)| part)))
            }

            fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Matcher::<[FieldValue]>::describe(self, f)
            }
        }
    )+};
}

element_matchers!(Each, HasElement, ElementsAre);

pub struct IsNull;

/// JSON's `null`, or a value that prints as `None`. Under a key, `null` or `None` is short for it.
///
/// The JSON string "None" may be a logged `None` or plain text, so an assertion that rests on
/// which it is fails.
///
/// ```
/// # use wakeline::{FieldValue, matchers::*};
/// assert!(is_null().matches(&FieldValue::from("None")) && !is_null().matches(&FieldValue::from(0)));
/// ```
pub fn is_null() -> IsNull {
    IsNull
}

impl Matcher<FieldValue> for IsNull {
    fn matches(&self, value: &FieldValue) -> bool {
        #[cfg(feature = "files")]
        if let FieldValue::Json(json) = value {
            return json.is_null()
                || **json == "None" && value.is_ambiguous_against(&format_args!("null"));
        }
        value.as_text() == Some("None")
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("null")
    }
}

macro_rules! float_matchers {
    ($($matcher:ty),+) => {$(
        impl Matcher<FieldValue> for $matcher {
            fn matches(&self, value: &FieldValue) -> bool {
                let unsure = || value.may_be_ordered("", &fmt::from_fn(|f| Matcher::<f64>::describe(self, f)));
                value.as_float().map_or_else(unsure, |value| self.matches(&value))
            }

            fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Matcher::<f64>::describe(self, f)
            }
        }
    )+};
}

float_matchers!(Near<f64>, NearRelative<f64>, IsNan);

macro_rules! ranges {
    ($($range:ident),+; $numbers:tt) => {$(ranges!($range $numbers);)+};
    ($range:ident [$($number:ty),+]) => {$(
        impl Matcher<FieldValue> for std::ops::$range<$number> {
            fn matches(&self, value: &FieldValue) -> bool {
                is_within(value, self)
            }

            fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Matcher::<$number>::describe(self, f)
            }
        }
    )+};
}

ranges!(Range, RangeInclusive, RangeFrom, RangeTo, RangeToInclusive; [i32, i64, u16, u32, u64, usize, f64]);

/// `RangeBounds::contains` would need each number type to be ordered against `FieldValue` too.
fn is_within<T>(value: &FieldValue, range: &impl std::ops::RangeBounds<T>) -> bool
where
    FieldValue: PartialOrd<T>,
{
    use std::ops::Bound::{Excluded, Included, Unbounded};
    let is_past_start = match range.start_bound() {
        Included(start) => value >= start,
        Excluded(start) => value > start,
        Unbounded => true,
    };
    is_past_start
        && match range.end_bound() {
            Included(end) => value <= end,
            Excluded(end) => value < end,
            Unbounded => true,
        }
}
