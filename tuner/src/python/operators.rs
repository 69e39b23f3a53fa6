//! Python's operators.

use std::cmp::Ordering;

use super::exception::{Evaluated, Exception};
use crate::Value;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Index,
}

impl Binary {
    /// The left-associative operator that `token` stands for, and how tightly it binds.
    pub fn infix(token: &str) -> Option<(Self, u8)> {
        Some(match token {
            "|" => (Self::BitOr, 1),
            "^" => (Self::BitXor, 2),
            "&" => (Self::BitAnd, 3),
            "<<" => (Self::ShiftLeft, 4),
            ">>" => (Self::ShiftRight, 4),
            "+" => (Self::Add, 5),
            "-" => (Self::Subtract, 5),
            "*" => (Self::Multiply, 6),
            "/" => (Self::Divide, 6),
            "//" => (Self::FloorDivide, 6),
            "%" => (Self::Modulo, 6),
            _ => return None,
        })
    }

    /// The result for two integers, or `None` if it is undefined, too large or not an integer.
    #[inline(always)]
    pub fn on_integers(self, a: i64, b: i64) -> Option<i64> {
        let rounds_down = |remainder: i64| remainder != 0 && (remainder < 0) != (b < 0);
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::FloorDivide => Some(a.checked_div(b)? - i64::from(rounds_down(a % b))),
            Self::Modulo => {
                a.checked_rem(b).map(|rest| if rounds_down(rest) { rest + b } else { rest })
            }
            Self::Power => a.checked_pow(b.try_into().ok()?),
            Self::ShiftLeft => a.checked_mul(2_i64.checked_pow(b.try_into().ok()?)?),
            Self::ShiftRight => (b >= 0).then(|| a >> b.min(63)),
            Self::BitAnd => Some(a & b),
            Self::BitOr => Some(a | b),
            Self::BitXor => Some(a ^ b),
            Self::Divide | Self::Index => None,
        }
    }

    pub fn apply(self, left: &Value, right: &Value) -> Evaluated {
        match (self, left, right) {
            (Self::Add, Value::List(a), Value::List(b)) => {
                Ok(Value::List([&a[..], b].concat().into()))
            }
            (Self::Add, Value::Text(a), Value::Text(b)) => Ok(format!("{a}{b}").into()),
            (Self::Index, Value::List(items), index) => {
                let index = index.as_int().ok_or(Exception::Type)?;
                let index = if index < 0 { index + items.len() as i64 } else { index };
                let item = usize::try_from(index).ok().and_then(|at| items.get(at));
                item.cloned().ok_or(Exception::Index)
            }
            (Self::Index, ..) => Err(Exception::Type),
            _ => self.on_numbers(left, right),
        }
    }

    fn on_numbers(self, left: &Value, right: &Value) -> Evaluated {
        let (a, b) = left.as_float().zip(right.as_float()).ok_or(Exception::Type)?;
        let divides = matches!(self, Self::Divide | Self::FloorDivide | Self::Modulo);
        let shifts = matches!(self, Self::ShiftLeft | Self::ShiftRight);
        if (divides && b == 0.0) || (shifts && b < 0.0) {
            return Err(Exception::Undefined);
        }
        let gives_fraction = self == Self::Divide || (self == Self::Power && b < 0.0);
        if !gives_fraction && let Some((a, b)) = left.as_int().zip(right.as_int()) {
            return self.on_integers(a, b).map(Value::Int).ok_or(Exception::Overflow);
        }
        let modulo = || match a % b {
            rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
            rest => rest,
        };
        finite(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::FloorDivide => ((a - modulo()) / b).round(),
            Self::Modulo => modulo(),
            Self::Power => a.powf(b),
            _ => return Err(Exception::Type),
        })
    }
}

pub fn finite(float: f64) -> Evaluated {
    if float.is_finite() { Ok(Value::Float(float)) } else { Err(Exception::Undefined) }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
}

impl Comparison {
    pub fn infix(token: &str) -> Option<Self> {
        Some(match token {
            "==" | "is" => Self::Equal,
            "!=" => Self::NotEqual,
            "<" => Self::Less,
            "<=" => Self::LessOrEqual,
            ">" => Self::Greater,
            ">=" => Self::GreaterOrEqual,
            "in" => Self::In,
            _ => return None,
        })
    }

    /// Whether operands that compare as `order` satisfy the comparison. `in` gives `None`.
    #[inline]
    pub fn accepts(self, order: Ordering) -> Option<bool> {
        Some(match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
            Self::In | Self::NotIn => return None,
        })
    }

    pub fn apply(self, left: &Value, right: &Value) -> Result<bool, Exception> {
        let equals = |other| order(left, other) == Some(Ordering::Equal);
        match (self, left, right) {
            (Self::Equal, ..) => Ok(equals(right)),
            (Self::NotEqual, ..) => Ok(!equals(right)),
            (Self::In, _, Value::List(items)) => Ok(items.iter().any(equals)),
            (Self::In, Value::Text(part), Value::Text(whole)) => Ok(whole.contains(&**part)),
            (Self::NotIn, ..) => Self::In.apply(left, right).map(|found| !found),
            _ => order(left, right).and_then(|order| self.accepts(order)).ok_or(Exception::Type),
        }
    }
}

pub fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Text(a), Value::Text(b)) => Some(a.cmp(b)),
        (Value::List(a), Value::List(b)) => {
            let mut orders = a.iter().zip(b.iter()).map(|(a, b)| order(a, b));
            let first_difference = orders.find(|&order| order != Some(Ordering::Equal));
            first_difference.unwrap_or(Some(a.len().cmp(&b.len())))
        }
        _ => left.as_float()?.partial_cmp(&right.as_float()?),
    }
}

pub fn is_true(value: &Value) -> bool {
    match value {
        Value::Text(text) => !text.is_empty(),
        Value::List(items) => !items.is_empty(),
        number => number.as_float() != Some(0.0),
    }
}
