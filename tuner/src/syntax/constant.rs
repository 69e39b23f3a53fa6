//! Evaluates the constant expressions of C++ and Fortran, after macros have been expanded.

use super::{Language, Scalar};
use crate::Value::{self, Float, Int};
use crate::python::{Binary, Comparison, is_true};
use crate::tokens::{self, MAX_DEPTH};

/// A number, or why there is none.
pub type Constant = Result<Value, String>;

pub fn evaluate(
    tokens: &[&str],
    language: Language,
    lookup: &dyn Fn(&str) -> Constant,
) -> Constant {
    Parser { rest: tokens, language, lookup, depth: 0 }.whole()
}

/// `value` after a conversion to `ty`.
pub fn convert(value: &Value, ty: Scalar) -> Value {
    let float = value.as_float().unwrap_or_default();
    match ty {
        Scalar::F32 | Scalar::F64 => Float(float),
        Scalar::Bool(_) => Int(is_true(value).into()),
        _ => Int(value.as_int().unwrap_or(float as i64)),
    }
}

/// The kinds that Fortran's intrinsic modules name.
pub fn intrinsic_kind(name: &str) -> Option<i64> {
    match name {
        "int8" | "c_bool" => Some(1),
        "int16" => Some(2),
        "int32" | "real32" => Some(4),
        "int64" | "real64" | "c_long_long" => Some(8),
        _ => Scalar::named(&[name.strip_prefix("c_")?]).map(|ty| ty.size() as i64),
    }
}

struct Parser<'a> {
    rest: &'a [&'a str],
    language: Language,
    lookup: &'a dyn Fn(&str) -> Constant,
    depth: usize,
}

fn binding(operator: &str) -> Option<usize> {
    const LEVELS: [&[&str]; 10] = [
        &["||"],
        &["&&"],
        &["|"],
        &["^"],
        &["&"],
        &["==", "!="],
        &["<", "<=", ">", ">="],
        &["<<", ">>"],
        &["+", "-"],
        &["*", "/", "%"],
    ];
    LEVELS.iter().position(|level| level.contains(&operator))
}

fn apply(operator: &str, left: &Value, right: &Value) -> Constant {
    let truth = |holds: bool| Ok(Int(holds.into()));
    let result = match (operator, left, right) {
        ("/", Int(a), Int(b)) => {
            return a.checked_div(*b).map(Int).ok_or("it divides by zero".into());
        }
        ("%", Int(a), Int(b)) => {
            return a.checked_rem(*b).map(Int).ok_or("it divides by zero".into());
        }
        ("||", ..) => truth(is_true(left) || is_true(right)),
        ("&&", ..) => truth(is_true(left) && is_true(right)),
        ("**", ..) => Binary::Power.apply(left, right),
        _ => match (Binary::infix(operator), Comparison::infix(operator)) {
            (Some((arithmetic, _)), _) => arithmetic.apply(left, right),
            (_, Some(comparison)) => comparison.apply(left, right).and_then(truth),
            _ => unreachable!("`binding` knows no other operator"),
        },
    };
    result.map_err(|fault| fault.to_string())
}

impl<'a> Parser<'a> {
    fn whole(mut self) -> Constant {
        let value = self.expression()?;
        if self.rest.is_empty() { Ok(value) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> String {
        self.rest
            .first()
            .map_or("it ends too early".into(), |token| format!("unexpected `{token}`"))
    }

    fn eat(&mut self, wanted: &str) -> bool {
        tokens::eat(&mut self.rest, wanted)
    }

    fn expect(&mut self, wanted: &str) -> Result<(), String> {
        if self.eat(wanted) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Constant) -> Constant {
        self.depth += 1;
        let value =
            if self.depth > MAX_DEPTH { Err("it nests too deep".into()) } else { parse(self) };
        self.depth -= 1;
        value
    }

    fn expression(&mut self) -> Constant {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::expression)?;
        Ok(if is_true(&condition) { then } else { otherwise })
    }

    fn binary(&mut self, least_binding: usize) -> Constant {
        let mut value = self.nested(Self::unary)?;
        while let [operator, rest @ ..] = self.rest
            && let Some(binding) = binding(operator).filter(|&binding| binding >= least_binding)
        {
            self.rest = rest;
            value = apply(operator, &value, &self.binary(binding + 1)?)?;
        }
        Ok(value)
    }

    fn unary(&mut self) -> Constant {
        let prefixes = [("-", 0, "-"), ("+", 0, "+"), ("~", -1, "-"), ("!", 0, "==")];
        if let Some((_, from, operator)) = prefixes.into_iter().find(|(sign, ..)| self.eat(sign)) {
            return apply(operator, &Int(from), &self.nested(Self::unary)?);
        }
        if let Some((ty, rest)) = self.cast() {
            self.rest = rest;
            return Ok(convert(&self.nested(Self::unary)?, ty));
        }
        let value = self.primary()?;
        if self.eat("**") { apply("**", &value, &self.nested(Self::unary)?) } else { Ok(value) }
    }

    fn primary(&mut self) -> Constant {
        if self.eat("(") {
            let value = self.expression()?;
            return self.expect(")").map(|()| value);
        }
        if let [".", truth, ".", rest @ ..] = self.rest {
            self.rest = rest;
            return Ok(Int(truth.eq_ignore_ascii_case("true").into()));
        }
        self.eat("::");
        let [first, rest @ ..] = self.rest else { return Err(self.unexpected()) };
        if !tokens::is_name(first) {
            let number = literal(first, self.language).ok_or_else(|| self.unexpected());
            self.rest = rest;
            return number;
        }
        let mut name = first.to_string();
        self.rest = rest;
        while let ["::", part, rest @ ..] = self.rest {
            (name, self.rest) = (format!("{name}::{part}"), rest);
        }
        match (tokens::parenthesised(self.rest), &*name) {
            (Some((inside, rest)), _) => {
                let value = self.call(&name.to_ascii_lowercase(), inside);
                self.rest = rest;
                value
            }
            (None, "true" | "false") => Ok(Int((name == "true").into())),
            (None, _) => (self.lookup)(&name),
        }
    }

    fn call(&self, name: &str, inside: &'a [&'a str]) -> Constant {
        let name = name.trim_start_matches("std::");
        let is_double = |literal: &str| literal.contains(['d', 'D']);
        let operand = |rest| Parser { rest, ..*self }.whole();
        let unknown = || format!("the tuner cannot evaluate `{name}({})`", inside.join(" "));
        match (name, inside) {
            ("sizeof", _) => {
                return Scalar::named(inside).map(|ty| Int(ty.size() as i64)).ok_or_else(unknown);
            }
            ("kind", [literal]) if !literal.contains('_') && !tokens::is_name(literal) => {
                return Ok(Int(if is_double(literal) { 8 } else { 4 }));
            }
            _ => {}
        }
        let values: Vec<_> =
            tokens::items(inside).into_iter().map(operand).collect::<Result<_, _>>()?;
        let float = |value: &&Value| value.as_float().unwrap_or_default();
        match (name, &values[..]) {
            ("min", _) => values
                .iter()
                .min_by(|a, b| float(a).total_cmp(&float(b)))
                .cloned()
                .ok_or_else(unknown),
            ("max", _) => values
                .iter()
                .max_by(|a, b| float(a).total_cmp(&float(b)))
                .cloned()
                .ok_or_else(unknown),
            ("mod", [a, b]) => apply("%", a, b),
            ("real" | "dble", [value, ..]) => Ok(convert(value, Scalar::F64)),
            ("selected_real_kind", [Int(digits @ ..=15), ..]) => {
                Ok(Int(if *digits > 6 { 8 } else { 4 }))
            }
            ("selected_int_kind", [Int(digits @ 5..=18)]) => {
                Ok(Int(if *digits > 9 { 8 } else { 4 }))
            }
            (_, [value, ..]) => {
                Scalar::named(&[name]).map(|ty| convert(value, ty)).ok_or_else(unknown)
            }
            _ => Err(unknown()),
        }
    }

    /// The type of a leading `(type)` or `static_cast<type>`, and what follows it.
    fn cast(&self) -> Option<(Scalar, &'a [&'a str])> {
        let (close, rest) = match self.rest {
            ["static_cast", "<", rest @ ..] => (">", rest),
            ["(", rest @ ..] if self.language == Language::Cxx => (")", rest),
            _ => return None,
        };
        let end = rest.iter().take(8).position(|&token| token == close)?;
        Some((Scalar::named(&rest[..end])?, &rest[end + 1..]))
    }
}

fn literal(token: &str, language: Language) -> Option<Value> {
    let token = token.to_ascii_lowercase().replace('\'', "");
    let without_kind = token.split('_').next()?;
    let digits = without_kind.trim_end_matches(['u', 'l', 'z']);
    let radix = |prefix, radix| i64::from_str_radix(digits.strip_prefix(prefix)?, radix).ok();
    let octal = radix("0", 8).filter(|_| language == Language::Cxx);
    let int = radix("0x", 16).or(radix("0b", 2)).or(octal).or(radix("", 10)).map(Int);
    let is_real = digits.contains(['.', 'e', 'd']);
    int.or_else(|| {
        digits.trim_end_matches('f').replace('d', "e").parse().ok().filter(|_| is_real).map(Float)
    })
}
