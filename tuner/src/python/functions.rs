//! The built-in and `math` functions that an expression may call.

use std::cmp::Ordering;

use super::exception::{Evaluated, Exception};
use super::operators::{Binary, finite, is_true, order};
use crate::Value::{self, Bool, Float, Int, List, Text};

const NAMES: &[&str] = &[
    "abs", "all", "any", "bool", "ceil", "float", "floor", "gcd", "int", "len", "list", "log2",
    "max", "min", "pow", "prod", "range", "round", "sorted", "sqrt", "sum", "tuple",
];

#[derive(Debug, Clone, Copy)]
pub struct Function(&'static str);

impl Function {
    pub fn named(name: &str) -> Result<Self, String> {
        let known = NAMES.iter().find(|&&known| known == name);
        known.map(|name| Self(name)).ok_or_else(|| {
            format!("`{name}` is not a known function; those are {}", NAMES.join(", "))
        })
    }

    pub fn call(self, arguments: &[Value], items_left: usize) -> Evaluated {
        let fold = |items: &[Value], start, operator: Binary| {
            items.iter().try_fold(Int(start), |total, item| operator.apply(&total, item))
        };
        match (self.0, arguments) {
            ("abs", [Float(float)]) => Ok(Float(float.abs())),
            ("abs", [value]) => int(value)?.checked_abs().map(Int).ok_or(Exception::Overflow),
            ("all", [List(items)]) => Ok(Bool(items.iter().all(is_true))),
            ("any", [List(items)]) => Ok(Bool(items.iter().any(is_true))),
            ("bool", [value]) => Ok(Bool(is_true(value))),
            ("ceil", [value]) => rounded(value, f64::ceil),
            ("float", [value]) => float(value).map(Float),
            ("floor", [value]) => rounded(value, f64::floor),
            ("gcd", [a, b]) => {
                let (mut a, mut b) = (int(a)?.unsigned_abs(), int(b)?.unsigned_abs());
                while b != 0 {
                    (a, b) = (b, a % b);
                }
                a.try_into().map(Int).or(Err(Exception::Overflow))
            }
            ("int", [value]) => rounded(value, f64::trunc),
            ("len", [List(items)]) => Ok(Int(items.len() as i64)),
            ("len", [Text(text)]) => Ok(Int(text.chars().count() as i64)),
            ("list" | "tuple", [list @ List(_)]) => Ok(list.clone()),
            ("log2", [value]) => finite(float(value)?.log2()),
            ("max" | "min", [List(items)]) => self.extreme(items),
            ("max" | "min", [_, _, ..]) => self.extreme(arguments),
            ("pow", [base, exponent]) => Binary::Power.apply(base, exponent),
            ("prod", [List(items)]) => fold(items, 1, Binary::Multiply),
            ("range", [end]) => range(0, int(end)?, 1, items_left),
            ("range", [start, end]) => range(int(start)?, int(end)?, 1, items_left),
            ("range", [start, end, step]) => range(int(start)?, int(end)?, int(step)?, items_left),
            ("round", [value]) => rounded(value, f64::round_ties_even),
            ("sorted", [List(items)]) => {
                let keyed = items.iter().map(|item| Ok((float(item)?, item.clone())));
                let mut keyed = keyed.collect::<Result<Vec<_>, _>>()?;
                keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
                Ok(List(keyed.into_iter().map(|(_, item)| item).collect()))
            }
            ("sqrt", [value]) => finite(float(value)?.sqrt()),
            ("sum", [List(items)]) => fold(items, 0, Binary::Add),
            _ => Err(Exception::Type),
        }
    }

    fn extreme(self, items: &[Value]) -> Evaluated {
        let better = if self.0 == "max" { Ordering::Greater } else { Ordering::Less };
        let mut best = items.first().ok_or(Exception::Undefined)?;
        for item in items {
            if order(item, best).ok_or(Exception::Type)? == better {
                best = item;
            }
        }
        Ok(best.clone())
    }
}

fn int(value: &Value) -> Result<i64, Exception> {
    value.as_int().ok_or(Exception::Type)
}

fn float(value: &Value) -> Result<f64, Exception> {
    value.as_float().ok_or(Exception::Type)
}

fn rounded(value: &Value, round: fn(f64) -> f64) -> Evaluated {
    match value {
        Float(float) if float.abs() < i64::MAX as f64 => Ok(Int(round(*float) as i64)),
        Float(_) => Err(Exception::Overflow),
        _ => int(value).map(Int),
    }
}

fn range(start: i64, end: i64, step: i64, items_left: usize) -> Evaluated {
    let (start, end, step) = (i128::from(start), i128::from(end), i128::from(step));
    let count =
        (end - start + step - step.signum()).checked_div(step).ok_or(Exception::Undefined)?;
    if count > items_left as i128 {
        return Err(Exception::TooLong);
    }
    Ok(List((0..count).map(|index| Int((start + index * step) as i64)).collect()))
}
