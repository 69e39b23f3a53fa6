//! Rewrites a user's expression: a call of a matcher function gets its full path, and `?name`
//! becomes the variable that holds the capture.
//!
//! A `use matchers::*` in the expansion would be simpler, but it would hide a user's variable
//! called `len` or `text`.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::Result;
use wakeline_syntax::mistakes::{check_arguments, is_matcher_call};
use wakeline_syntax::tokens::{capture_at, enclosed, group_contents};

use super::spans::generated_span;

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
