//! Evaluates the constants of C++ code, and from them the types and sizes of arguments.

use super::declarations::{self, ConstantDefinition};
use super::lines::LEXICON;
use super::outline::Outline;
use crate::frontend::argument::ResolvedArguments;
use crate::frontend::constants::{ConstantTable, QUERY};
use crate::frontend::expression::Extensions;
use crate::frontend::lines::Line;
use crate::frontend::types::{Element, Scalar};
use crate::{Config, Value};

const EXTENSIONS: Extensions =
    Extensions { literal: octal, cast, call: |_, _, _| None, predefined: |_| None };

/// Reads an integer with a leading zero.
fn octal(tokens: &[&str]) -> Option<(Value, usize)> {
    let token = tokens.first()?.strip_prefix('0')?.to_ascii_lowercase().replace('\'', "");
    let digits = token.split('_').next()?.trim_end_matches(['u', 'l', 'z']);
    Some((Value::Int(i64::from_str_radix(digits, 8).ok()?), 1))
}

/// Reads `(type)` or `static_cast<type>`.
fn cast(tokens: &[&str]) -> Option<(Scalar, usize)> {
    let (start, close) = match tokens {
        ["static_cast", "<", ..] => (2, ">"),
        ["(", ..] => (1, ")"),
        _ => return None,
    };
    // No number type has more than a few tokens, so the search stops early.
    let end = start + tokens[start..].iter().take(8).position(|&token| token == close)?;
    Some((Scalar::named(&tokens[start..end])?, end + 1))
}

pub fn resolve_arguments(lines: &[Line], parameters: &Config) -> ResolvedArguments {
    let mut table = ConstantTable::new(&LEXICON, &EXTENSIONS, parameters);
    let outline = Outline::new(lines, |_| true);
    for statement in &outline.statements {
        let words = &outline.tokens[statement.tokens.clone()];
        let scopes = || outline.enclosing(statement.scope).collect::<Vec<_>>();
        if words.contains(&QUERY) {
            // Inside the brackets of a call, as in a lambda, a `;` does not end the statement.
            for query in words.split(|&word| word == ";") {
                table.answer(query, &scopes(), |_, ty| {
                    Ok(Scalar::named(ty).map_or(Element::User, Element::Scalar))
                });
            }
            continue;
        }
        let constants = declarations::constants(words);
        let owner = statement.opens.unwrap_or(statement.scope);
        if constants.is_empty() && outline.scopes[owner].kind.is_local() {
            for name in declarations::declared(words) {
                table.define_variable(owner, name);
            }
        }
        // An enumerator without a value is one more than the one before it.
        let mut last = Ok(Value::Int(-1));
        for ConstantDefinition { name, ty, value } in constants {
            last = match value {
                [] => last.map(|last| Value::Int(last.as_int().unwrap_or(0).wrapping_add(1))),
                _ => table.evaluate(value, &scopes(), ty),
            };
            table.define(statement.scope, name, last.clone());
            if !outline.scopes[statement.scope].kind.is_local() {
                // Other scopes can name it as `N`, `inner::N` or `outer::inner::N`.
                let mut path = name.to_string();
                for owner in outline.enclosing(statement.scope).map(|scope| outline.name(scope)) {
                    table.export(&path, &last);
                    path = if owner.is_empty() { path } else { format!("{owner}::{path}") };
                }
            }
        }
    }
    table.answers
}
