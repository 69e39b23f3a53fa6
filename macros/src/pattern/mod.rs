//! The assertion macros, `pattern!` and `step!`.
//!
//! Users' expressions are passed on as tokens and never parsed here: rustc's errors for them are
//! better, and a macro that is built without optimisation stays quick.

mod ast;
mod captures;
mod expand;
mod expression;
mod leaf;
mod parse;
mod source;
mod term;
#[cfg(test)]
mod tests;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote_spanned;

/// `input` is `$crate`, the macro's name, and what the user wrote.
pub fn translate(input: TokenStream) -> TokenStream {
    let input: Vec<_> = input.into_iter().collect();
    let translated = match &input[..] {
        [TokenTree::Ident(krate), TokenTree::Ident(name), arguments @ ..] => {
            parse::call(name, arguments).and_then(|mut call| {
                let captures = captures::resolve(&mut call)?;
                expand::call(krate, &call, &captures)
            })
        }
        _ => Err(syn::Error::new(Span::call_site(), "use the macros of the `wakeline` crate")),
    };
    translated.unwrap_or_else(|error| {
        let (span, error) = (error.span(), error.into_compile_error());
        quote_spanned!(span=> { #error })
    })
}
