//! The part of Python in which restrictions, metrics and lists of values are written.

mod eval;
mod fault;
mod functions;
mod operators;
mod parse;

pub(crate) use eval::{Frame, Node};
pub(crate) use fault::Fault;
pub(crate) use operators::{Binary, Comparison, is_true};
pub(crate) use parse::LEXICON;

use crate::{Error, ErrorKind, Result, Value};

/// Parses `text`. The name `variables[i]` reads slot `i` of the frame that evaluates it.
pub(crate) fn compile(
    text: &str,
    variables: &[&str],
    constants: &[(String, Value)],
) -> Result<Node> {
    parse::parse(text, variables, constants).map_err(|cause| error(text, cause))
}

/// The value of `text`, given the values of its variables.
pub(crate) fn evaluate(
    text: &str,
    variables: &[(&str, Value)],
    constants: &[(String, Value)],
) -> Result<Value> {
    let names: Vec<_> = variables.iter().map(|&(name, _)| name).collect();
    let mut frame = Frame::new(variables.iter().map(|(_, value)| Ok(value.clone())).collect());
    frame.evaluate(&compile(text, &names, constants)?).map_err(|fault| error(text, fault))
}

pub(crate) fn error(text: &str, cause: impl std::fmt::Display) -> Error {
    let shown: String = text.trim().chars().take(200).collect();
    Error::new(ErrorKind::Expression, format!("in `{shown}`: {cause}"))
}

/// Reads the values of a parameter: a comma list such as `32,64` or `static,dynamic`, or a Python
/// list such as `range(32, 257, 32)`.
///
/// ```
/// use wakeline_tuner::{Value, parse_values};
///
/// assert_eq!(parse_values("[2**i for i in range(3)]")?, parse_values("1, 2, 4")?);
/// assert_eq!(parse_values("static,0.5")?, [Value::from("static"), Value::from(0.5)]);
/// # Ok::<(), wakeline_tuner::Error>(())
/// ```
///
/// # Errors
/// `Expression` if the Python is wrong, or a value is empty.
pub fn parse_values(text: &str) -> Result<Vec<Value>> {
    let tokens = crate::tokens::split(text, &LEXICON);
    if let ["[" | "(", ..] | ["range" | "list" | "sorted", "(", ..] = tokens[..] {
        return match evaluate(text, &[], &[])? {
            Value::List(values) => Ok(values.to_vec()),
            value => Ok(vec![value]),
        };
    }
    let value = |item: &[&str]| match item {
        [] => Err(error(text, "a value is empty")),
        _ => Ok(Value::parse(crate::tokens::span(text, item))),
    };
    crate::tokens::items(&tokens).into_iter().map(value).collect()
}
