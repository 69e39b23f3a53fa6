//! Compares dynamic values by what they mean, however they were logged.
//!
//! `tracing` gives `%status` and `?status` as text, so text that spells a number or a `bool` equals
//! it.

use std::cmp::Ordering;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};

use wakeline_core::Label;
use wakeline_core::internal::clipped;

use super::{FieldValue, text_order};
use crate::ambiguity;

/// A number in normal form: a float with no fraction is an `Int`.
#[derive(Clone, Copy)]
enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    fn of_float(value: f64) -> Self {
        let is_whole = value.fract() == 0.0 && value.abs() < i128::MAX as f64;
        if is_whole { Self::Int(value as i128) } else { Self::Float(value) }
    }

    fn as_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(one), Self::Int(other)) => Some(one.cmp(&other)),
            (Self::Float(one), Self::Float(other)) if are_same_f32(one, other) => {
                Some(Ordering::Equal)
            }
            _ => self.as_float().partial_cmp(&other.as_float()),
        }
    }
}

/// Whether two different floats come from the same `f32`. `tracing` widens an `f32`, so `0.1_f32`
/// arrives as 0.10000000149, but as 0.1 if it is logged with `%`.
fn are_same_f32(one: f64, other: f64) -> bool {
    let prints_as = |wide: f64, printed| {
        f64::from(wide as f32) == wide && (wide as f32).to_string().parse() == Ok(printed)
    };
    one != other && one as f32 == other as f32 && (prints_as(one, other) || prints_as(other, one))
}

/// Whether the float is an `f32`, widened or printed.
fn is_from_f32(value: f64) -> bool {
    let widened = f64::from(value as f32);
    widened == value || are_same_f32(widened, value)
}

/// Whether a JSON string is sure to be no number, no wrapper and no `None`. Two such strings are equal only if their
/// bytes are.
#[cfg(feature = "files")]
#[inline]
pub fn is_plain_text(text: &str) -> bool {
    let is_in_number =
        |byte: u8| byte.is_ascii_digit() || matches!(byte, b'.' | b'-' | b'+' | b'e');
    !text.bytes().all(is_in_number)
        && !text.ends_with(')')
        && !matches!(text, "inf" | "-inf" | "NaN" | "None")
}

impl FieldValue {
    /// The value as a whole number, if it is one or is text that parses as one.
    pub fn as_int(&self) -> Option<i128> {
        if let Number::Int(value) = self.number()? { Some(value) } else { None }
    }

    /// The value as a float, if it is a number or is text that parses as one.
    pub fn as_float(&self) -> Option<f64> {
        match self {
            Self::Float(value) => Some(*value),
            _ => self.number().map(Number::as_float),
        }
    }

    /// The value as a number, if it is one or is text that parses as one.
    fn number(&self) -> Option<Number> {
        match self {
            Self::Int(value) => Some(Number::Int(*value)),
            Self::Float(value) => Some(Number::of_float(*value)),
            _ => {
                let text = self.as_text()?;
                let is_numeric = text
                    .starts_with(|first: char| first.is_ascii_digit() || first == '-')
                    || matches!(text, "inf" | "NaN");
                let text = Some(text).filter(|_| is_numeric)?;
                text.parse().map(Number::Int).or_else(|_| text.parse().map(Number::of_float)).ok()
            }
        }
    }

    /// Like `number`, but text must be written as Rust prints the number. Two field values are
    /// compared by this, so that the ids "007" and "7" differ.
    fn exact_number(&self) -> Option<Number> {
        let number = self.number()?;
        let Some(text) = self.as_text() else { return Some(number) };
        let is_exact = match number {
            Number::Int(value) if text == value.to_string() => true,
            _ => {
                text == format!("{:?}", number.as_float()) || text == number.as_float().to_string()
            }
        };
        is_exact.then_some(number)
    }

    /// Notes that the comparison with `plain` is [ambiguous](ambiguity), and returns the result to
    /// use.
    #[cold]
    pub(crate) fn is_ambiguous_against(&self, plain: &dyn Debug) -> bool {
        self.is_ambiguous(format_args!("{plain:?}"), plain)
    }

    /// The same, where `test` tells this comparison from the others in its step.
    fn is_ambiguous(&self, test: fmt::Arguments<'_>, other: &dyn Debug) -> bool {
        let clip = |value: &dyn Debug| clipped(&format_args!("{value:?}"));
        let words = fmt::from_fn(|f| {
            write!(f, "has the value {}, which cannot be compared with {}", clip(self), clip(other))
        });
        ambiguity::answer(
            test,
            format_args!("{words}"),
            &"match the text as it is printed, with `contains` or `regex`",
        )
    }

    pub(super) fn has_digit(&self) -> bool {
        self.as_text().is_some_and(|text| text.contains(|it: char| it.is_ascii_digit()))
    }

    /// The result of an `operator` such as `<` for text that is not a number. It is ambiguous if the text has
    /// a digit, as "1.5s" has, and otherwise false.
    #[cold]
    pub(crate) fn may_be_ordered(&self, operator: &str, plain: &dyn Debug) -> bool {
        self.has_digit() && self.is_ambiguous(format_args!("{operator} {plain:?}"), plain)
    }

    /// The same for two values that have no order.
    #[cold]
    fn may_be_ordered_with(&self, operator: &str, other: &Self) -> bool {
        let is_numeric = |value: &Self| value.has_digit() || value.number().is_some();
        (self.has_digit() || other.has_digit())
            && is_numeric(self)
            && is_numeric(other)
            && self.is_ambiguous(format_args!("{operator}"), other)
    }

    /// The result of `==` for two values that differ. It is ambiguous if one wraps the other.
    #[inline]
    fn may_wrap_other(&self, other: &Self) -> bool {
        let wraps =
            |outer: &Self, inner: &Self| outer.wrapped().is_some_and(|it| it == inner.to_text());
        (wraps(self, other) || wraps(other, self)) && self.is_ambiguous(format_args!("=="), other)
    }

    /// The result of `==` with a number for text that is not one. It is ambiguous if the number is
    /// a word of the text, as in "404 Not Found", and otherwise false.
    #[cold]
    fn may_be_number(&self, plain: Self) -> bool {
        let is_separator = |it: char| !it.is_alphanumeric() && !"-._".contains(it);
        let is_same = |word: &str| word.ends_with(|it: char| it.is_ascii_digit()) && plain == word;
        self.as_text().is_some_and(|text| text.split(is_separator).any(is_same))
            && self.is_ambiguous_against(&plain)
    }

    /// The text inside the parentheses, if the value prints as `Some("ada")` or `UserId(7)` does.
    #[inline]
    pub(crate) fn wrapped(&self) -> Option<&str> {
        let (outer, inner) = self.as_text()?.strip_suffix(')')?.split_once('(')?;
        outer.chars().all(char::is_alphanumeric).then(|| inner.trim_matches('"'))
    }

    fn may_wrap(&self, plain: &str) -> bool {
        self.wrapped() == Some(plain) && self.is_ambiguous_against(&plain)
    }
}

impl PartialEq for FieldValue {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(one), Self::Int(other)) => one == other,
            #[cfg(feature = "files")]
            (Self::Nested(one), Self::Nested(other)) => one == other,
            _ => match (self.exact_number(), other.exact_number()) {
                (Some(one), Some(other)) => one.compare(other) == Some(Ordering::Equal),
                (None, None) if self.to_text() == other.to_text() => true,
                _ => self.may_wrap_other(other),
            },
        }
    }
}

macro_rules! operators {
    ($other:ty, $unordered:ident) => {
        operators!($other, $unordered: lt is_lt, le is_le, gt is_gt, ge is_ge);
    };
    ($other:ty, $unordered:ident: $($operator:ident $holds:ident),+) => {$(
        fn $operator(&self, other: &$other) -> bool {
            let unordered = || self.$unordered(stringify!($operator), &other);
            self.partial_cmp(other).map_or_else(unordered, Ordering::$holds)
        }
    )+};
}

impl PartialOrd for FieldValue {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self.number(), other.number(), self, other) {
            (Some(one), Some(other), ..) => one.compare(other),
            (_, _, Self::Bool(one), Self::Bool(other)) => Some(one.cmp(other)),
            (None, None, ..) => text_order::compare(self.as_text()?, other.as_text()?),
            _ => None,
        }
    }

    operators!(Self, may_be_ordered_with);
}

impl Hash for FieldValue {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.exact_number() {
            Some(Number::Int(value)) => state.write_u64(value as u64),
            Some(Number::Float(value)) if is_from_f32(value) => {
                state.write_u32((value as f32).to_bits())
            }
            Some(Number::Float(value)) => state.write_u64(value.to_bits()),
            // A wrapper must meet the value in it, or nobody would learn that the two are ambiguous.
            None if let Some(inner) = self.wrapped() => Self::from(inner).hash(state),
            None => self.to_text().hash(state),
        }
    }
}

macro_rules! comparisons {
    ($($($plain:ty),+ => |$value:ident, $other:ident| $order:expr, $may_equal:expr;)+) => {$($(
        impl PartialOrd<$plain> for FieldValue {
            fn partial_cmp(&self, $other: &$plain) -> Option<Ordering> {
                let $value = self;
                $order
            }

            operators!($plain, may_be_ordered);
        }

        impl PartialEq<$plain> for FieldValue {
            fn eq(&self, $other: &$plain) -> bool {
                let ($value, order) = (self, self.partial_cmp($other));
                order == Some(Ordering::Equal) || $may_equal(order)
            }
        }

        impl PartialEq<FieldValue> for $plain {
            fn eq(&self, other: &FieldValue) -> bool {
                other == self
            }
        }
    )+)+};
}

comparisons! {
    i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f32, f64
        => |value, plain| value.number()?.compare(FieldValue::from(*plain).number()?),
            |order: Option<_>| order.is_none() && value.may_be_number((*plain).into());
    bool => |value, plain| value.to_text().parse::<bool>().ok()?.partial_cmp(plain),
        |_| value.may_wrap(if *plain { "true" } else { "false" });
    str, &str, String, &String, Label => |value, plain| Some(str::cmp(&value.to_text(), plain)),
        |_| value.may_wrap(plain);
}
