//! Evaluates guards, the bodies of closures, and constants.

use std::ops::{Add, Div, Mul, Rem, Sub};

use wakeline_trace::FieldValue;
use wakeline_trace::matchers::{self, Length, Matcher};

use crate::datum::{Datum, Kind};
use crate::misfits::note_comparison;
use crate::mistake::{Place, Result};

pub struct Expression {
    pub place: Place,
    pub operation: Operation,
    pub operands: Vec<Self>,
}

#[derive(Clone)]
pub enum Operation {
    Constant(Datum),
    /// A capture that a guard reads, by its index among those, or the parameter of a closure.
    Variable(usize),
    And,
    Or,
    Not,
    Negate,
    Compare(Comparison),
    Compute(Arithmetic),
    /// A cast to the integer type with this least and greatest value.
    Cast([i128; 2]),
    ToInt,
    ToFloat,
    Method(Method),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Abs,
    AbsDiff,
    Min,
    Max,
    Pow,
    Len,
    IsEmpty,
    StartsWith,
    EndsWith,
    Contains,
    ToString,
    Unwrap,
    /// One that only changes the type in Rust, such as `clone`.
    Same,
}

/// Each method's name, and how many arguments it takes.
pub const METHODS: [(&str, usize, Operation); 16] = [
    ("abs", 0, Operation::Method(Method::Abs)),
    ("abs_diff", 1, Operation::Method(Method::AbsDiff)),
    ("min", 1, Operation::Method(Method::Min)),
    ("max", 1, Operation::Method(Method::Max)),
    ("pow", 1, Operation::Method(Method::Pow)),
    ("len", 0, Operation::Method(Method::Len)),
    ("is_empty", 0, Operation::Method(Method::IsEmpty)),
    ("starts_with", 1, Operation::Method(Method::StartsWith)),
    ("ends_with", 1, Operation::Method(Method::EndsWith)),
    ("contains", 1, Operation::Method(Method::Contains)),
    ("to_string", 0, Operation::Method(Method::ToString)),
    ("as_str", 0, Operation::Method(Method::Same)),
    ("clone", 0, Operation::Method(Method::Same)),
    ("unwrap", 0, Operation::Method(Method::Unwrap)),
    ("as_int", 0, Operation::ToInt),
    ("as_float", 0, Operation::ToFloat),
];

type Variables<'a> = &'a dyn Fn(usize) -> Datum;

impl Expression {
    /// Whether a condition is true. A mistake in it is raised.
    #[inline]
    pub fn holds(&self, variables: Variables<'_>) -> bool {
        self.condition(variables).unwrap_or_else(|mistake| mistake.raise())
    }

    fn condition(&self, variables: Variables<'_>) -> Result<bool> {
        match self.evaluate(variables)? {
            Datum::Bool(value) => Ok(value),
            other => {
                Err(self.place.mistake(format!("expected a condition, but this is {other:?}")))
            }
        }
    }

    pub fn evaluate(&self, variables: Variables<'_>) -> Result<Datum> {
        let operand = |index: usize| self.operands[index].evaluate(variables);
        let condition = |index: usize| self.operands[index].condition(variables);
        let result = match &self.operation {
            Operation::Constant(value) => return Ok(value.clone()),
            Operation::Variable(index) => return Ok(variables(*index)),
            Operation::And => return Ok(Datum::Bool(condition(0)? && condition(1)?)),
            Operation::Or => return Ok(Datum::Bool(condition(0)? || condition(1)?)),
            Operation::Not => return Ok(Datum::Bool(!condition(0)?)),
            Operation::Negate => compute(Arithmetic::Multiply, &operand(0)?, &Datum::Int(-1)),
            Operation::Compare(comparison) => {
                let values = [operand(0)?, operand(1)?];
                let is_constant = |it: &Self| matches!(it.operation, Operation::Constant(_));
                if let Some(side) = self.operands.iter().position(is_constant) {
                    let at = self.operands[side].place;
                    note_comparison(at, &values[1 - side], &values[side], comparison.is_equality());
                }
                compare(*comparison, &values[0], &values[1]).map(Datum::Bool)
            }
            Operation::Compute(arithmetic) => compute(*arithmetic, &operand(0)?, &operand(1)?),
            Operation::Cast(range) => cast(&operand(0)?, *range),
            Operation::ToInt => number(&operand(0)?).map(|it| {
                if let Datum::Float(float) = it { Datum::Int(float as i128) } else { it }
            }),
            Operation::ToFloat => {
                number(&operand(0)?).map(|it| it.as_float().map_or(it, Datum::Float))
            }
            Operation::Method(method) => {
                let argument = (self.operands.len() > 1).then(|| operand(1)).transpose()?;
                call(*method, operand(0)?, argument)
            }
        };
        result.map_err(|problem| self.place.mistake(problem))
    }
}

type Computed<T = Datum> = std::result::Result<T, String>;

pub fn compare(comparison: Comparison, one: &Datum, other: &Datum) -> Computed<bool> {
    let is_order = !comparison.is_equality();
    if !one.kind().fits(other.kind()) {
        return Err(format!(
            "cannot compare {one:?}, which is {}, with {other:?}, which is {}",
            one.kind(),
            other.kind()
        ));
    } else if is_order && (one.kind() == Kind::Variant || other.kind() == Kind::Variant) {
        return Err(
            "a trace does not hold the order of an enum's variants: list those that you mean"
                .into(),
        );
    }
    Ok(match comparison {
        Comparison::Equal => one == other,
        Comparison::NotEqual => one != other,
        Comparison::Less => one < other,
        Comparison::AtMost => one <= other,
        Comparison::Greater => one > other,
        Comparison::AtLeast => one >= other,
    })
}

/// A number with a type, from one with or without.
fn number(value: &Datum) -> Computed {
    let typed = match value {
        Datum::Int(_) | Datum::Float(_) => Some(value.clone()),
        Datum::Dynamic(value) => {
            value.as_int().map(Datum::Int).or_else(|| value.as_float().map(Datum::Float))
        }
        _ => None,
    };
    typed.ok_or_else(|| format!("cannot compute with {value:?}, which is no number"))
}

/// As in Rust, a whole number wraps and a float saturates.
fn cast(value: &Datum, [least, greatest]: [i128; 2]) -> Computed {
    let span = greatest.checked_sub(least).and_then(|span| span.checked_add(1));
    Ok(Datum::Int(match (number(value)?, span) {
        (Datum::Float(float), _) => (float as i128).clamp(least, greatest),
        (Datum::Int(whole), Some(span)) => whole.wrapping_sub(least).rem_euclid(span) + least,
        (Datum::Int(whole), None) if whole >= least => whole,
        _ => return Err(format!("{value:?} as a `u128` is too large for a rule")),
    }))
}

fn compute(arithmetic: Arithmetic, one: &Datum, other: &Datum) -> Computed {
    fn basic<T>(arithmetic: Arithmetic, one: T, other: T) -> Option<T>
    where
        T: Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T> + Rem<Output = T>,
    {
        Some(match arithmetic {
            Arithmetic::Add => one + other,
            Arithmetic::Subtract => one - other,
            Arithmetic::Multiply => one * other,
            Arithmetic::Divide => one / other,
            Arithmetic::Remainder => one % other,
            _ => return None,
        })
    }

    let is_numeric = |value: &Datum| value.kind().fits(Kind::Number);
    let factor = |times: i128| u32::try_from(times).ok();
    let result = match (one, other, arithmetic) {
        (&Datum::Int(one), &Datum::Int(other), _) => whole(arithmetic, one, other).map(Datum::Int),
        (Datum::Duration(one), Datum::Duration(other), Arithmetic::Add) => {
            one.checked_add(*other).map(Datum::Duration)
        }
        (Datum::Duration(one), Datum::Duration(other), Arithmetic::Subtract) => {
            one.checked_sub(*other).map(Datum::Duration)
        }
        (Datum::Duration(time), &Datum::Int(by), Arithmetic::Multiply)
        | (&Datum::Int(by), Datum::Duration(time), Arithmetic::Multiply) => {
            factor(by).and_then(|by| time.checked_mul(by)).map(Datum::Duration)
        }
        (Datum::Duration(time), &Datum::Int(by), Arithmetic::Divide) => {
            factor(by).and_then(|by| time.checked_div(by)).map(Datum::Duration)
        }
        _ if !is_numeric(one) || !is_numeric(other) => None,
        _ if let Some((one, other)) = one.as_float().zip(other.as_float()) => {
            basic(arithmetic, one, other).map(Datum::Float)
        }
        _ => match basic::<FieldValue>(arithmetic, one.to_dynamic(), other.to_dynamic()) {
            Some(result) => Some(Datum::Dynamic(result)),
            None => return compute(arithmetic, &number(one)?, &number(other)?),
        },
    };
    result.ok_or_else(|| format!("this operation has no result for {one:?} and {other:?}"))
}

fn whole(arithmetic: Arithmetic, one: i128, other: i128) -> Option<i128> {
    match arithmetic {
        Arithmetic::Add => one.checked_add(other),
        Arithmetic::Subtract => one.checked_sub(other),
        Arithmetic::Multiply => one.checked_mul(other),
        Arithmetic::Divide => one.checked_div(other),
        Arithmetic::Remainder => one.checked_rem(other),
        Arithmetic::ShiftLeft => one.checked_mul(2_i128.checked_pow(other.try_into().ok()?)?),
        Arithmetic::ShiftRight => one.checked_shr(other.try_into().ok()?),
        Arithmetic::BitAnd => Some(one & other),
        Arithmetic::BitOr => Some(one | other),
        Arithmetic::BitXor => Some(one ^ other),
    }
}

fn call(method: Method, receiver: Datum, argument: Option<Datum>) -> Computed {
    let text = |value: &Datum| match value {
        Datum::Text(_) | Datum::Dynamic(_) => Ok(value.to_string()),
        _ => Err(format!("this method takes text, and {value:?} is {}", value.kind())),
    };
    let length = |value: &Datum| match value {
        Datum::Dynamic(value) => Ok(value.length()),
        _ => text(value).map(|text| text.len()),
    };
    let absolute = |value: Datum| match compare(Comparison::Less, &value, &Datum::Int(0))? {
        true => compute(Arithmetic::Multiply, &value, &Datum::Int(-1)),
        false => Ok(value),
    };
    Ok(match (method, argument) {
        (Method::Abs, _) => absolute(receiver)?,
        (Method::AbsDiff, Some(other)) => {
            absolute(compute(Arithmetic::Subtract, &receiver, &other)?)?
        }
        (Method::Min, Some(other)) => {
            if compare(Comparison::Less, &other, &receiver)? {
                other
            } else {
                receiver
            }
        }
        (Method::Max, Some(other)) => {
            if compare(Comparison::Greater, &other, &receiver)? {
                other
            } else {
                receiver
            }
        }
        (Method::Pow, Some(exponent)) => match (number(&receiver)?, number(&exponent)?) {
            (Datum::Int(base), Datum::Int(exponent))
                if let Some(power) =
                    exponent.try_into().ok().and_then(|it| base.checked_pow(it)) =>
            {
                Datum::Int(power)
            }
            _ => {
                return Err(format!("`pow` has no whole result for {receiver:?} and {exponent:?}"));
            }
        },
        (Method::Len, _) => Datum::Int(length(&receiver)? as i128),
        (Method::IsEmpty, _) => Datum::Bool(length(&receiver)? == 0),
        (Method::StartsWith, Some(part)) => {
            test_text(&receiver, matchers::starts_with(text(&part)?))?
        }
        (Method::EndsWith, Some(part)) => test_text(&receiver, matchers::ends_with(text(&part)?))?,
        (Method::Contains, Some(part)) => test_text(&receiver, matchers::contains(text(&part)?))?,
        (Method::Unwrap, _) => match receiver.destructure() {
            Some(("Some" | "Ok", mut fields)) if fields.len() == 1 => fields.remove(0).1,
            Some(("None" | "Err", _)) => return Err(format!("cannot unwrap {receiver:?}")),
            // This is the result of `as_int` or `as_float`.
            _ => receiver,
        },
        (Method::ToString, _) => Datum::Text(receiver.to_string().into()),
        _ => receiver,
    })
}

/// The library's matchers know when a logged value is ambiguous, as `Some("..")` is.
fn test_text(value: &Datum, matcher: impl Matcher<str> + Matcher<FieldValue>) -> Computed {
    match value {
        Datum::Text(text) => Ok(Datum::Bool(matcher.matches(text.as_str()))),
        Datum::Dynamic(FieldValue::Json(json)) if json.is_array() || json.is_object() => {
            Err(format!(
                "this method takes text, and this is {value:?}: test the field with `has_element`"
            ))
        }
        Datum::Dynamic(FieldValue::Printed(_)) => Err(format!(
            "this method takes text, and this is {value:?}: unwrap it, or test the field with `has_element`"
        )),
        Datum::Dynamic(value) => Ok(Datum::Bool(matcher.matches(value))),
        _ => Err(format!("this method takes text, and {value:?} is {}", value.kind())),
    }
}
