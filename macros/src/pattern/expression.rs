//! Rewrites a user's expression: matcher functions get their path, and `?name` its capture.
//!
//! A `use matchers::*` would be shorter, but it would hide the user's variables called `len` or
//! `text`.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::{Error, LitStr, Result};

use super::term::refuse_bit_operators;
use super::tokens::{capture_at, enclosed, error, inside, ours, split_commas, stands_alone};

const MATCHERS: &[&str] = &[
    "all_of",
    "any_of",
    "anything",
    "contains",
    "each",
    "elements",
    "ends_with",
    "eq",
    "ge",
    "gt",
    "has_element",
    "is_empty",
    "is_nan",
    "le",
    "len",
    "lt",
    "ne",
    "near",
    "near_relative",
    "not",
    "regex",
    "satisfies",
    "starts_with",
    "text",
];

pub fn is_matcher_call(tokens: &[TokenTree], index: usize) -> bool {
    matches!(&tokens[index..], [TokenTree::Ident(name), TokenTree::Group(arguments), ..]
        if arguments.delimiter() == Delimiter::Parenthesis
            && stands_alone(tokens, index)
            && MATCHERS.contains(&name.to_string().as_str()))
}

/// The variable that holds the capture in `slot`.
pub fn handle(slot: usize, at: &Ident) -> Ident {
    Ident::new(&format!("capture{slot}"), ours(at.span()))
}

/// `krate`, placed so that a path through it points at the user's token.
pub fn placed(krate: &Ident, at: proc_macro2::Span) -> Ident {
    let mut krate = krate.clone();
    krate.set_span(krate.span().located_at(at));
    krate
}

/// A clone of the capture `name`, which is among `captures`.
pub fn cloned_capture(name: &Ident, captures: &[(Ident, usize)]) -> TokenStream {
    let slot = captures.iter().find(|(known, _)| known == name).map_or(0, |(_, slot)| *slot);
    let handle = handle(slot, name);
    quote_spanned!(handle.span()=> #handle.share())
}

pub fn rewrite(
    krate: &Ident,
    tokens: &[TokenTree],
    captures: &[(Ident, usize)],
) -> Result<TokenStream> {
    let mut output = TokenStream::new();
    let mut rest = tokens.iter().enumerate();
    while let Some((index, token)) = rest.next() {
        if let Some(name) = capture_at(tokens, index) {
            output.extend(cloned_capture(name, captures));
            rest.next();
        } else if let TokenTree::Group(group) = token {
            let mut rewritten =
                Group::new(group.delimiter(), rewrite(krate, &inside(group), captures)?);
            rewritten.set_span(group.span());
            output.extend([TokenTree::from(rewritten)]);
        } else if is_matcher_call(tokens, index) {
            let arguments =
                enclosed(&tokens[index + 1..][..1], Delimiter::Parenthesis).unwrap_or_default();
            match token.to_string().as_str() {
                "regex" => check_regex(arguments)?,
                name @ ("all_of" | "any_of" | "elements")
                    if split_commas(&arguments)?.len() > 1 =>
                {
                    return Err(error(
                        &arguments,
                        format!("`{name}` takes one list: write `{name}((a, b))`"),
                    ));
                }
                "all_of" | "any_of" | "elements" => {
                    let list = enclosed(&arguments, Delimiter::Bracket)
                        .or_else(|| enclosed(&arguments, Delimiter::Parenthesis))
                        .unwrap_or_default();
                    split_commas(&list)?.into_iter().try_for_each(refuse_bit_operators)?;
                }
                "each" | "has_element" | "len" | "not" => refuse_bit_operators(&arguments)?,
                _ => {}
            }
            let krate = placed(krate, token.span());
            output.extend(quote_spanned!(token.span()=> #krate::matchers::#token));
        } else {
            output.extend([token.clone()]);
        }
    }
    Ok(output)
}

fn check_regex(arguments: Vec<TokenTree>) -> Result<()> {
    let Ok(literal) = syn::parse2::<LitStr>(arguments.into_iter().collect()) else { return Ok(()) };
    let (reason, offset) = match regex_syntax::parse(&literal.value()) {
        Ok(_) => return Ok(()),
        Err(regex_syntax::Error::Parse(error)) => (error.kind().to_string(), error.span().start),
        Err(regex_syntax::Error::Translate(error)) => {
            (error.kind().to_string(), error.span().start)
        }
        Err(error) => return Err(Error::new(literal.span(), error)),
    };
    let message = format!("this regex does not parse: {reason}, at character {}", offset.column);
    Err(Error::new(literal.span(), message))
}
