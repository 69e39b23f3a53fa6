//! Turns Rust's expressions into those that rules can evaluate.

use std::time::Duration;

use serde::Deserialize;
use serde::de::value::{Error as NameError, StrDeserializer};
use syn::{BinOp, Expr, Lit, Stmt, UnOp};
use wakeline_core::events::{FenceCause, HOST};

use super::scope::{Binding, Scope};
use crate::datum::{Datum, LEVELS};
use crate::expression::{Arithmetic, Comparison, Expression, METHODS, Operation};
use crate::mistake::{Place, Result, suggestion};

/// The nanoseconds in each unit of a `Duration`'s constructors.
const UNITS: [(&str, f64); 8] = [
    ("from_secs", 1e9),
    ("from_millis", 1e6),
    ("from_micros", 1e3),
    ("from_nanos", 1.0),
    ("from_mins", 6e10),
    ("from_hours", 3.6e12),
    ("from_secs_f64", 1e9),
    ("from_secs_f32", 1e9),
];

/// `expression` without the parentheses, braces, `&` and `*` that mean nothing here.
pub fn bare(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Reference(inner) => bare(&inner.expr),
        Expr::Unary(inner) if matches!(inner.op, UnOp::Deref(_)) => bare(&inner.expr),
        Expr::Block(block) if let [Stmt::Expr(only, None)] = &block.block.stmts[..] => bare(only),
        _ => expression,
    }
}

/// The names in a path, or none for any other expression.
pub fn names(expression: &Expr) -> Vec<String> {
    let Expr::Path(path) = bare(expression) else { return Vec::new() };
    path.path
        .segments
        .iter()
        .map(|segment| syn::ext::IdentExt::unraw(&segment.ident).to_string())
        .collect()
}

/// Checks that `FenceCause` has a variant of this name.
pub fn check_cause(name: &str, at: Place) -> Result<()> {
    FenceCause::deserialize(StrDeserializer::<NameError>::new(name)).map(drop).map_err(|error| {
        // serde's message quotes the unknown name, and then each known one.
        let message = error.to_string();
        let known = Vec::from_iter(message.split('`').skip(3).step_by(2));
        at.mistake(format!("`FenceCause` has no variant `{name}`; {}", suggestion(name, &known)))
    })
}

impl Scope {
    pub fn constant(&self, expression: &Expr) -> Result<Datum> {
        self.expression(expression, &[])?.evaluate(&|_| unreachable!("a constant has no variables"))
    }

    pub fn count(&self, expression: &Expr) -> Result<usize> {
        match self.constant(expression)? {
            Datum::Int(count) if let Ok(count) = count.try_into() => Ok(count),
            other => self.refuse(expression, format!("expected a count, but this is {other:?}")),
        }
    }

    pub fn duration(&self, expression: &Expr) -> Result<Duration> {
        match self.constant(expression) {
            Ok(Datum::Duration(duration)) => Ok(duration),
            Err(mistake) if !matches!(bare(expression), Expr::Lit(_)) => Err(mistake),
            _ => {
                self.refuse(expression, "expected a duration, such as `Duration::from_millis(50)`")
            }
        }
    }

    /// `variables` are the names of the values that it will be given.
    pub fn expression(&self, expression: &Expr, variables: &[String]) -> Result<Expression> {
        let (expression, place) = (bare(expression), self.place(expression));
        let (operation, operands): (_, Vec<&Expr>) = match expression {
            Expr::Lit(literal) => (Operation::Constant(self.literal(&literal.lit)?), vec![]),
            Expr::Path(_) => (self.path(&names(expression), place, variables)?, vec![]),
            Expr::Call(call) => (Operation::Constant(self.call(call)?), vec![]),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => {
                (Operation::Not, vec![&unary.expr])
            }
            Expr::Unary(unary) => (Operation::Negate, vec![&unary.expr]),
            Expr::Binary(binary) if let Some(operation) = operator(binary.op) => {
                (operation, vec![&binary.left, &binary.right])
            }
            Expr::Binary(_) | Expr::Assign(_) => {
                return Err(place.mistake("a rule cannot assign: to compare, write `==`"));
            }
            Expr::Cast(cast) => (self.cast(&cast.ty)?, vec![&cast.expr]),
            Expr::MethodCall(call) => {
                let name = call.method.to_string();
                let Some((_, arguments, operation)) =
                    METHODS.into_iter().find(|(own, ..)| *own == name)
                else {
                    let advice = suggestion(&name, &METHODS.map(|(name, ..)| name));
                    return self
                        .refuse(&call.method, format!("rules have no method `{name}`; {advice}"));
                };
                if call.args.len() != arguments {
                    return self.refuse(
                        &call.method,
                        format!("`{name}` takes {}", ["no arguments", "one argument"][arguments]),
                    );
                }
                (operation, [&*call.receiver].into_iter().chain(&call.args).collect())
            }
            _ => {
                return Err(place.mistake(
                    "`wakeline check` cannot evaluate this: it knows literals, names, operators and a few methods",
                ));
            }
        };
        let operands =
            operands.into_iter().map(|it| self.expression(it, variables)).collect::<Result<_>>()?;
        Ok(Expression { place, operation, operands })
    }

    fn literal(&self, literal: &Lit) -> Result<Datum> {
        let is_float = literal.suffix().starts_with('f');
        if !literal.suffix().is_empty() && !is_float && integer_range(literal.suffix()).is_none() {
            return self.refuse(literal, format!("`{}` is no type of number", literal.suffix()));
        }
        let datum = match literal {
            Lit::Str(text) => Ok(Datum::Text(text.value().into())),
            Lit::Char(letter) => Ok(Datum::Text(letter.value().to_string().into())),
            Lit::Bool(value) => Ok(Datum::Bool(value.value)),
            Lit::Int(number) if is_float => number.base10_parse().map(Datum::Float),
            Lit::Int(number) => number.base10_parse().map(Datum::Int),
            Lit::Float(number) => number.base10_parse().map(Datum::Float),
            _ => return self.refuse(literal, "rules have no such literal"),
        };
        datum.map_err(|error| self.mistake_of(error))
    }

    fn path(&self, names: &[String], place: Place, variables: &[String]) -> Result<Operation> {
        let names = Vec::from_iter(names.iter().map(String::as_str));
        let is_variant =
            |name: &str| name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        Ok(Operation::Constant(match names[..] {
            [name] if let Some(index) = variables.iter().position(|own| own == name) => {
                return Ok(Operation::Variable(index));
            }
            [name] if let Some(binding) = self.get(name) => match binding {
                Binding::Constant(value) => value.clone(),
                _ => return Err(place.mistake(format!("`{name}` is no plain value"))),
            },
            [.., "HOST"] => Datum::Int(HOST.into()),
            [.., "Duration", "ZERO"] => Datum::Duration(Duration::ZERO),
            [.., "Level", name] => {
                match LEVELS.iter().position(|level| level.to_uppercase() == name) {
                    Some(level) => Datum::Level(level),
                    None => {
                        return Err(place.mistake(
                            "the levels are `ERROR`, `WARN`, `INFO`, `DEBUG` and `TRACE`",
                        ));
                    }
                }
            }
            [.., owner, "MIN"] if let Some([least, _]) = integer_range(owner) => Datum::Int(least),
            [.., owner, "MAX"] if let Some([_, greatest]) = integer_range(owner) => {
                Datum::Int(greatest)
            }
            [.., "f32" | "f64", "INFINITY"] => Datum::Float(f64::INFINITY),
            [.., "f32" | "f64", "NEG_INFINITY"] => Datum::Float(f64::NEG_INFINITY),
            [.., "FenceCause", name] => {
                check_cause(name, place).map(|()| Datum::Variant(name.into()))?
            }
            [.., owner, name] if is_variant(owner) && is_variant(name) => {
                Datum::Variant(name.into())
            }
            ["None"] => Datum::Variant("None".into()),
            _ => return Err(self.unknown(place, &names.join("::"), variables)),
        }))
    }

    /// A call of one of `Duration`'s constructors.
    fn call(&self, call: &syn::ExprCall) -> Result<Datum> {
        let path = names(&call.func);
        let ([.., owner, name], [argument]) = (&path[..], &Vec::from_iter(&call.args)[..]) else {
            return self.refuse(
                call,
                "a rule can call only the matchers and the constructors of `Duration`",
            );
        };
        let Some((_, nanos)) =
            UNITS.into_iter().find(|(own, _)| owner == "Duration" && own == name)
        else {
            let advice = suggestion(name, &UNITS.map(|(name, _)| name));
            return self.refuse(
                &call.func,
                format!("rules have no function `{owner}::{name}`; of `Duration`, {advice}"),
            );
        };
        let duration = match self.constant(argument)? {
            Datum::Int(count) => u128::try_from(count)
                .ok()
                .and_then(|count| count.checked_mul(nanos as u128))
                .filter(|&nanos| nanos <= Duration::MAX.as_nanos())
                .map(Duration::from_nanos_u128),
            Datum::Float(count) => Duration::try_from_secs_f64(count * (nanos / 1e9)).ok(),
            _ => None,
        };
        duration
            .map(Datum::Duration)
            .ok_or_else(|| self.place(argument).mistake("this is no length of time"))
    }

    fn cast(&self, to: &syn::Type) -> Result<Operation> {
        let name = quote::ToTokens::to_token_stream(to).to_string();
        match &*name {
            "f32" | "f64" => Ok(Operation::ToFloat),
            _ if let Some(range) = integer_range(&name) => Ok(Operation::Cast(range)),
            _ => self.refuse(to, "a rule can cast only to a type of number"),
        }
    }
}

/// The least and the greatest value of the integer type with this name, as far as rules can hold them.
fn integer_range(name: &str) -> Option<[i128; 2]> {
    let bits = match name.get(1..)? {
        "size" => usize::BITS,
        bits @ ("8" | "16" | "32" | "64" | "128") => bits.parse().ok()?,
        _ => return None,
    };
    match name.as_bytes()[0] {
        b'i' => Some([i128::MIN >> (128 - bits), i128::MAX >> (128 - bits)]),
        b'u' => Some([0, i128::MAX >> 127_u32.saturating_sub(bits)]),
        _ => None,
    }
}

fn operator(operator: BinOp) -> Option<Operation> {
    use Operation::{Compare, Compute};
    Some(match operator {
        BinOp::And(_) => Operation::And,
        BinOp::Or(_) => Operation::Or,
        BinOp::Eq(_) => Compare(Comparison::Equal),
        BinOp::Ne(_) => Compare(Comparison::NotEqual),
        BinOp::Lt(_) => Compare(Comparison::Less),
        BinOp::Le(_) => Compare(Comparison::AtMost),
        BinOp::Gt(_) => Compare(Comparison::Greater),
        BinOp::Ge(_) => Compare(Comparison::AtLeast),
        BinOp::Add(_) => Compute(Arithmetic::Add),
        BinOp::Sub(_) => Compute(Arithmetic::Subtract),
        BinOp::Mul(_) => Compute(Arithmetic::Multiply),
        BinOp::Div(_) => Compute(Arithmetic::Divide),
        BinOp::Rem(_) => Compute(Arithmetic::Remainder),
        BinOp::Shl(_) => Compute(Arithmetic::ShiftLeft),
        BinOp::Shr(_) => Compute(Arithmetic::ShiftRight),
        BinOp::BitAnd(_) => Compute(Arithmetic::BitAnd),
        BinOp::BitOr(_) => Compute(Arithmetic::BitOr),
        BinOp::BitXor(_) => Compute(Arithmetic::BitXor),
        _ => return None,
    })
}
