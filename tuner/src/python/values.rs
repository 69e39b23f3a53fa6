//! Parses the list of values of a parameter.

use super::expression::{error, evaluate};
use super::parse::LEXICON;
use crate::{Result, Value, tokens};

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
    let tokens = tokens::split(text, &LEXICON);
    if let ["[" | "(", ..] | ["range" | "list" | "sorted", "(", ..] = tokens[..] {
        return match evaluate(text, &[], &[])? {
            Value::List(values) => Ok(values.to_vec()),
            value => Ok(vec![value]),
        };
    }
    let value = |item: &[&str]| match item {
        [] => Err(error(text, "a value is empty")),
        _ => Ok(Value::parse(tokens::span(text, item))),
    };
    tokens::items(&tokens).into_iter().map(value).collect()
}
