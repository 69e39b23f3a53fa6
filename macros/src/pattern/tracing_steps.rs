//! Mistakes that are common in steps for the events of `tracing`, and that rustc would not explain.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::Result;
use wakeline_syntax::ast::Term;
use wakeline_syntax::mistakes::reject_reversed_level;
use wakeline_syntax::tokens::is_word;

use super::expression::crate_at;

const TYPES: [&str; 3] = ["TracingEvent", "TracingSpan", "TracingSpanEnd"];
const FIELDS: [&str; 8] = ["level", "target", "message", "fields", "span", "name", "id", "parent"];

/// Code to put before the test of `value` against `path { fields }`. It does not compile if a logged key is
/// written as a field. A type of the user's may have the same name, so only rustc can decide that.
pub fn check(
    krate: &Ident,
    path: &TokenStream,
    fields: &[(TokenTree, Term)],
    value: &TokenStream,
) -> Result<Option<TokenStream>> {
    let name = path.clone().into_iter().last();
    if !TYPES.iter().any(|it| is_word(name.as_ref(), it)) {
        return Ok(None);
    }
    if let Some((_, level)) = fields.iter().find(|(name, _)| is_word(Some(name), "level")) {
        reject_reversed_level(&level.tokens)?;
    }
    let unknown = fields.iter().find(|(name, _)| !FIELDS.iter().any(|it| is_word(Some(name), it)));
    Ok(unknown.map(|(name, _)| {
        let krate = crate_at(krate, name.span());
        quote_spanned! {name.span()=>
            #[allow(irrefutable_let_patterns)]
            if let #path { .. } = #value {
                use #krate::__private::OwnFields as _;
                #value.wakeline_unknown_field();
            }
        }
    }))
}

pub fn is_message(path: &TokenStream, field: &TokenTree) -> bool {
    is_word(Some(field), "message")
        && is_word(path.clone().into_iter().last().as_ref(), "TracingEvent")
}
