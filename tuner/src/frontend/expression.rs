//! Evaluates a constant expression, such as the size of an argument, after macro expansion.
//!
//! The grammar is the same in every language: C's operators and numbers, `**`, names joined by
//! `::`, and a few functions. A front end adds its own forms through [`Extensions`].

use super::types::Scalar;
use crate::Value::{self, Float, Int};
use crate::limits::MAX_DEPTH;
use crate::python::{Binary, Comparison, is_true};
use crate::tokens;

/// A number, or the reason why the expression has no value.
pub type ConstantValue = Result<Value, String>;

/// What one language adds to the shared grammar. Each function returns `None` for anything else.
pub struct Extensions {
    /// Reads a literal at the start of the tokens. Returns its value and how many tokens it has.
    pub literal: fn(&[&str]) -> Option<(Value, usize)>,
    /// Reads a cast at the start of the tokens. Returns its type and how many tokens it has.
    pub cast: fn(&[&str]) -> Option<(Scalar, usize)>,
    /// Calls a built-in function, given its name in lower case, the tokens of its arguments and
    /// their values. There are no values if an argument cannot be evaluated.
    pub call: fn(&str, &[&str], &[Value]) -> Option<Value>,
    /// The value of a constant that the language itself defines.
    pub predefined: fn(&str) -> Option<Value>,
}

/// Evaluates `tokens`. `lookup` gives the value of each name.
pub fn evaluate(
    tokens: &[&str],
    extensions: &'static Extensions,
    lookup: &dyn Fn(&str) -> ConstantValue,
) -> ConstantValue {
    Evaluator { rest: tokens, extensions, lookup, depth: 0 }.whole()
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

struct Evaluator<'a> {
    rest: &'a [&'a str],
    extensions: &'static Extensions,
    lookup: &'a dyn Fn(&str) -> ConstantValue,
    depth: usize,
}

/// How tightly a binary operator binds. A higher number binds tighter.
fn precedence(operator: &str) -> Option<usize> {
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

/// Applies a binary operator. It differs from Python's in that integer division rounds to zero.
fn apply(operator: &str, left: &Value, right: &Value) -> ConstantValue {
    let truth = |holds: bool| Ok(Int(holds.into()));
    let result = match (operator, left, right) {
        ("/" | "%", Int(a), Int(b)) => {
            let result = if operator == "/" { a.checked_div(*b) } else { a.checked_rem(*b) };
            return result.map(Int).ok_or("it divides by zero".into());
        }
        ("||", ..) => truth(is_true(left) || is_true(right)),
        ("&&", ..) => truth(is_true(left) && is_true(right)),
        ("**", ..) => Binary::Power.apply(left, right),
        _ => match (Binary::infix(operator), Comparison::infix(operator)) {
            (Some((arithmetic, _)), _) => arithmetic.apply(left, right),
            (_, Some(comparison)) => comparison.apply(left, right).and_then(truth),
            _ => unreachable!("`precedence` knows no other operator"),
        },
    };
    result.map_err(|exception| exception.to_string())
}

impl<'a> Evaluator<'a> {
    fn whole(mut self) -> ConstantValue {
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

    fn nested(&mut self, parse: fn(&mut Self) -> ConstantValue) -> ConstantValue {
        self.depth += 1;
        let value =
            if self.depth > MAX_DEPTH { Err("it nests too deep".into()) } else { parse(self) };
        self.depth -= 1;
        value
    }

    fn expression(&mut self) -> ConstantValue {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::expression)?;
        Ok(if is_true(&condition) { then } else { otherwise })
    }

    fn binary(&mut self, least_precedence: usize) -> ConstantValue {
        let mut value = self.nested(Self::unary)?;
        while let [operator, rest @ ..] = self.rest
            && let Some(precedence) =
                precedence(operator).filter(|&precedence| precedence >= least_precedence)
        {
            self.rest = rest;
            value = apply(operator, &value, &self.binary(precedence + 1)?)?;
        }
        Ok(value)
    }

    fn unary(&mut self) -> ConstantValue {
        let prefixes = [("-", 0, "-"), ("+", 0, "+"), ("~", -1, "-"), ("!", 0, "==")];
        if let Some((_, from, operator)) = prefixes.into_iter().find(|(sign, ..)| self.eat(sign)) {
            return apply(operator, &Int(from), &self.nested(Self::unary)?);
        }
        if let Some((ty, length)) = (self.extensions.cast)(self.rest) {
            self.rest = &self.rest[length..];
            return Ok(convert(&self.nested(Self::unary)?, ty));
        }
        let value = self.primary()?;
        if self.eat("**") { apply("**", &value, &self.nested(Self::unary)?) } else { Ok(value) }
    }

    fn primary(&mut self) -> ConstantValue {
        if self.eat("(") {
            let value = self.expression()?;
            return self.expect(")").map(|()| value);
        }
        if let Some((value, length)) = (self.extensions.literal)(self.rest) {
            self.rest = &self.rest[length..];
            return Ok(value);
        }
        self.eat("::");
        let [first, rest @ ..] = self.rest else { return Err(self.unexpected()) };
        if !tokens::is_name(first) {
            let value = number(first).ok_or_else(|| self.unexpected());
            self.rest = rest;
            return value;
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

    fn call(&self, name: &str, inside: &'a [&'a str]) -> ConstantValue {
        let name = name.trim_start_matches("std::");
        let unknown = || format!("the tuner cannot evaluate `{name}({})`", inside.join(" "));
        if name == "sizeof" {
            return Scalar::named(inside).map(|ty| Int(ty.size() as i64)).ok_or_else(unknown);
        }
        let operand = |rest| Evaluator { rest, ..*self }.whole();
        let values: Result<Vec<_>, _> = tokens::items(inside).into_iter().map(operand).collect();
        if let Some(value) = (self.extensions.call)(name, inside, values.as_deref().unwrap_or(&[]))
        {
            return Ok(value);
        }
        let float = |value: &Value| value.as_float().unwrap_or_default();
        let by_size = |a: &Value, b: &Value| float(a).total_cmp(&float(b));
        let value = match (name, &values?[..]) {
            ("min", all) => all.iter().cloned().min_by(by_size),
            ("max", all) => all.iter().cloned().max_by(by_size),
            ("mod", [a, b]) => return apply("%", a, b),
            ("real", [value, ..]) => Some(convert(value, Scalar::F64)),
            (_, [value, ..]) => Scalar::named(&[name]).map(|ty| convert(value, ty)),
            _ => None,
        };
        value.ok_or_else(unknown)
    }
}

/// Parses a number as C writes it. A suffix such as `u`, `f` or `_name` is ignored.
pub fn number(token: &str) -> Option<Value> {
    let token = token.to_ascii_lowercase().replace('\'', "");
    let digits = token.split('_').next()?.trim_end_matches(['u', 'l', 'z']);
    let radix = |prefix, radix| i64::from_str_radix(digits.strip_prefix(prefix)?, radix).ok();
    let int = radix("0x", 16).or(radix("0b", 2)).or(radix("", 10)).map(Int);
    let real = digits.trim_end_matches('f').parse().ok().filter(|_| digits.contains(['.', 'e']));
    int.or(real.map(Float))
}
