//! The assertion macros, `pattern!` and `step!`. `wakeline-syntax` parses them, and defines the terms.
//!
//! A macro generates only a constant that describes the pattern, and a closure for each guard and
//! each *leaf*, which is the test for one alternative of a step. The search and the failure reports
//! are in `wakeline-trace`, where they are compiled once and not for each assertion.

mod expand;
mod expression;
mod leaf;
mod spans;
#[cfg(test)]
mod tests;
mod tracing_steps;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote_spanned;

/// `input` is `$crate`, then the macro's name, then the arguments that the user wrote.
pub fn translate(input: TokenStream) -> TokenStream {
    let input: Vec<_> = input.into_iter().collect();
    let translated = match &input[..] {
        [TokenTree::Ident(krate), TokenTree::Ident(name), arguments @ ..] => {
            wakeline_syntax::invocation(name, arguments)
                .and_then(|(call, captures)| expand::call(krate, &call, &captures))
        }
        _ => Err(syn::Error::new(Span::call_site(), "use the macros of the `wakeline` crate")),
    };
    translated.unwrap_or_else(|error| {
        let (span, error) = (error.span(), error.into_compile_error());
        quote_spanned!(span=> { #error })
    })
}
