//! Mistakes in the expressions of a pattern that rustc would accept or explain badly.

use proc_macro2::{Delimiter, TokenTree};
use syn::{Error, LitStr, Result};

use crate::term::{has_keys, reject_bit_operators};
use crate::tokens::{bail, enclosed, is_word, split_commas, stream, unqualified_name_at};

/// The functions of `wakeline::matchers`. A new matcher must be listed here to work in a pattern without
/// an import.
pub const MATCHERS: &str = "all_of any_of anything contains each elements ends_with eq ge gt has_element \
    is_empty is_nan is_null le len lt ne near near_relative not regex satisfies starts_with text";

pub fn is_matcher_call(tokens: &[TokenTree], index: usize) -> bool {
    matches!(tokens.get(index + 1), Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis)
        && unqualified_name_at(tokens, index)
            .is_some_and(|name| MATCHERS.split(' ').any(|it| name == it))
}

/// Checks the arguments of the matcher `name`.
pub fn check_arguments(name: &str, arguments: &[TokenTree]) -> Result<()> {
    match name {
        "regex" => check_regex(arguments),
        "all_of" | "any_of" | "elements" => {
            if split_commas(arguments)?.len() > 1 {
                bail!(arguments, "`{name}` takes one list: write `{name}((a, b))`");
            }
            let list = enclosed(arguments, Delimiter::Bracket)
                .or_else(|| enclosed(arguments, Delimiter::Parenthesis));
            split_commas(&list.unwrap_or_default())?.into_iter().try_for_each(reject_bit_operators)
        }
        "each" | "has_element"
            if enclosed(arguments, Delimiter::Brace).is_some_and(|it| has_keys(&it)) =>
        {
            bail!(
                arguments,
                "a matcher takes no pattern: write `{name}(has_field(\"key\", value))`"
            )
        }
        "each" | "has_element" | "len" | "not" => reject_bit_operators(arguments),
        _ => Ok(()),
    }
}

fn check_regex(arguments: &[TokenTree]) -> Result<()> {
    let Ok(literal) = syn::parse2::<LitStr>(stream(arguments)) else { return Ok(()) };
    let (reason, offset) = match regex_syntax::parse(&literal.value()) {
        Ok(_) => return Ok(()),
        Err(regex_syntax::Error::Parse(it)) => (it.kind().to_string(), it.span().start),
        Err(regex_syntax::Error::Translate(it)) => (it.kind().to_string(), it.span().start),
        Err(error) => return Err(Error::new(literal.span(), error)),
    };
    let message = format!("this regex does not parse: {reason}, at character {}", offset.column);
    Err(Error::new(literal.span(), message))
}

/// Checks what the `level` of an event of `tracing` is tested with.
pub fn reject_reversed_level(tokens: &[TokenTree]) -> Result<()> {
    if let [matcher, TokenTree::Group(argument)] = tokens
        && ["ge", "gt"].iter().any(|it| is_word(Some(matcher), it))
        && let [.., owner, _, _, level] = &Vec::from_iter(argument.stream())[..]
        && is_word(Some(owner), "Level")
        && ["ERROR", "WARN", "INFO"].iter().any(|it| is_word(Some(level), it))
    {
        bail!(
            tokens,
            "in `tracing`, a greater level is a less severe one: list the levels that you mean, as in \
             `Level::WARN | Level::ERROR`, or write `le(Level::{level})` for that level or worse"
        );
    }
    Ok(())
}
