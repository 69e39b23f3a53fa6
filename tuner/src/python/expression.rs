//! Compiles and evaluates the text of an expression, with errors that quote it.

use super::eval::{Frame, Node};
use super::parse;
use crate::limits::QUOTED_EXPRESSION_CHARS;
use crate::{Error, ErrorKind, Result, Value};

/// Parses `text`. The name `variables[i]` reads slot `i` of the frame that evaluates it.
pub fn compile(text: &str, variables: &[&str], constants: &[(String, Value)]) -> Result<Node> {
    parse::parse(text, variables, constants).map_err(|cause| error(text, cause))
}

/// The value of `text`, given the values of its variables.
pub fn evaluate(
    text: &str,
    variables: &[(&str, Value)],
    constants: &[(String, Value)],
) -> Result<Value> {
    let names: Vec<_> = variables.iter().map(|&(name, _)| name).collect();
    let mut frame = Frame::new(variables.iter().map(|(_, value)| Ok(value.clone())).collect());
    frame.evaluate(&compile(text, &names, constants)?).map_err(|exception| error(text, exception))
}

pub fn error(text: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Expression,
        format!("in `{:.QUOTED_EXPRESSION_CHARS$}`: {cause}", text.trim()),
    )
}
