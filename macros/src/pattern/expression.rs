//! Rewrites a user's expression: a call of a matcher function gets its full path, and `?name`
//! becomes the variable that holds the capture.
//!
//! A `use matchers::*` in the expansion would be simpler, but it would hide a user's variable
//! called `len` or `text`.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::{Error, LitStr, Result};

use super::term::reject_bit_operators;
use crate::tokens::{
    bail, capture_at, enclosed, generated_span, group_contents, split_commas, stream,
    unqualified_name_at,
};

/// The functions of `wakeline::matchers`. A new matcher must be listed here to work in a pattern without
/// an import.
const MATCHERS: &str = "all_of any_of anything contains each elements ends_with eq ge gt has_element \
    is_empty is_nan is_null le len lt ne near near_relative not regex satisfies starts_with text";

pub fn is_matcher_call(tokens: &[TokenTree], index: usize) -> bool {
    matches!(tokens.get(index + 1), Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis)
        && unqualified_name_at(tokens, index)
            .is_some_and(|name| MATCHERS.split(' ').any(|it| name == it))
}

/// The variable that holds the capture in `slot`.
pub fn capture_variable(slot: usize, at: &Ident) -> Ident {
    Ident::new(&format!("capture{slot}"), generated_span(at.span()))
}

/// `krate` with its span moved, so that an error in a path that starts with it points at `at`.
pub fn crate_at(krate: &Ident, at: proc_macro2::Span) -> Ident {
    let mut krate = krate.clone();
    krate.set_span(krate.span().located_at(at));
    krate
}

/// A clone of the capture `name`, which is among `captures`.
pub fn cloned_capture(name: &Ident, captures: &[(Ident, usize)]) -> TokenStream {
    let slot = captures.iter().find(|(known, _)| known == name).map_or(0, |(_, slot)| *slot);
    let variable = capture_variable(slot, name);
    quote_spanned!(variable.span()=> #variable.share())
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
                Group::new(group.delimiter(), rewrite(krate, &group_contents(group), captures)?);
            rewritten.set_span(group.span());
            output.extend([TokenTree::from(rewritten)]);
        } else if is_matcher_call(tokens, index) {
            let arguments = enclosed(&tokens[index + 1..][..1], Delimiter::Parenthesis);
            check_arguments(&token.to_string(), &arguments.unwrap_or_default())?;
            let krate = crate_at(krate, token.span());
            output.extend(quote_spanned!(token.span()=> #krate::matchers::#token));
        } else {
            output.extend([token.clone()]);
        }
    }
    Ok(output)
}

/// Reports the mistakes in a matcher's arguments that rustc would accept or explain badly.
fn check_arguments(name: &str, arguments: &[TokenTree]) -> Result<()> {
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
