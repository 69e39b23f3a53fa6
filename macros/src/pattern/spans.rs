//! The spans of generated code.

use proc_macro2::{Span, TokenTree};

/// The span for generated code. Errors point at `at`, but the user's code cannot see its variables,
/// and lints skip it.
pub fn generated_span(at: Span) -> Span {
    Span::mixed_site().located_at(at)
}

/// The [`generated_span`] of the first and of the last of `tokens`. Code that starts with one and
/// ends with the other has its errors point at all of `tokens`.
pub fn end_spans(tokens: &[TokenTree]) -> (Span, Span) {
    let span = |token: Option<&TokenTree>| {
        token.map_or_else(Span::mixed_site, |t| generated_span(t.span()))
    };
    (span(tokens.first()), span(tokens.last()))
}
