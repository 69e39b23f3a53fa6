//! The assertion macros, `pattern!` and `step!`.
//!
//! In `contains_in_order!(trace, [Begin { id: ?k } | Resume { id: ?k }, End(?k) if k > 0])`:
//!
//! - the *subject* is `trace`, and the list is a sequence of two *steps*;
//! - a *term* is anything that tests an event or a field, such as `End(?k)` or `?k`;
//! - a *leaf* is the generated test for one alternative of a step, so the first step has two;
//! - `?k` is a *capture*, and `if k > 0` is a *guard*.
//!
//! A macro generates only a constant that describes the pattern, and a closure for each leaf and
//! guard. The search and the failure reports are in `wakeline-trace`, where they are compiled once
//! and not for each assertion.
//!
//! The user's expressions are passed on as tokens and never parsed here. So rustc reports their
//! errors, this crate does not need syn's full parser, and the macros stay quick although they are
//! built without optimisation.
//!
//! | Stage | Files |
//! |---|---|
//! | parse into the types of `ast` | `parse`, `sequence`, `term` |
//! | validate, and number the captures | `valid`, `tracing_steps`, `captures` |
//! | generate code | `expand`, `leaf`, `expression`, `comparison`, `source` |

mod ast;
mod captures;
mod comparison;
mod expand;
mod expression;
mod leaf;
mod parse;
mod sequence;
mod source;
mod term;
#[cfg(test)]
mod tests;
mod tracing_steps;
mod valid;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote_spanned;

/// `input` is `$crate`, then the macro's name, then the arguments that the user wrote.
pub fn translate(input: TokenStream) -> TokenStream {
    let input: Vec<_> = input.into_iter().collect();
    let translated = match &input[..] {
        [TokenTree::Ident(krate), TokenTree::Ident(name), arguments @ ..] => {
            parse::call(name, arguments).and_then(|mut call| {
                valid::check(&mut call)?;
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
