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

mod tokens;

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

#[cfg(test)]
mod tests {
    const PIECES: &str = "A a::B _ ? ?k ?r#in k ! | || , , if @ .. : :: < > => = 1 \"(\" . move \
                          repeat any_order regex any_of gt 'x";

    /// A xorshift generator, since a macro crate should not gain dependencies for one test.
    fn draw(state: &mut u64, choices: usize) -> usize {
        *state ^= *state << 13;
        *state ^= *state >> 7;
        *state ^= *state << 17;
        (*state >> 32) as usize % choices
    }

    fn soup(state: &mut u64, pieces: &[&str], depth: usize) -> String {
        let count = draw(state, 5);
        let piece = |_| match draw(state, if depth < 3 { 12 } else { 8 }) {
            8 | 9 => format!("A({})", soup(state, pieces, depth + 1)),
            10 => format!("{{ {} }}", soup(state, pieces, depth + 1)),
            11 => ["[#]", "(#)"][draw(state, 2)].replace('#', &soup(state, pieces, depth + 1)),
            _ => pieces[draw(state, pieces.len())].into(),
        };
        (0..count).map(piece).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn no_input_makes_a_macro_panic() {
        let calls = [
            "contains_in_order log, [#]",
            "contains_times #",
            "for_every log, #",
            "concurrent trace, #",
            "pattern #",
            "step #",
        ];
        let (pieces, state) = (Vec::from_iter(PIECES.split_whitespace()), &mut 1);
        let mut accepted = 0;
        for call in calls.iter().cycle().take(30_000) {
            let input = format!("krate {}", call.replace('#', &soup(state, &pieces, 0)));
            let output =
                std::panic::catch_unwind(|| super::translate(input.parse().unwrap()).to_string());
            accepted += usize::from(!output.expect(&input).contains("compile_error"));
        }
        assert!(accepted > 1000, "only {accepted} inputs reached the expansion");
    }

    #[test]
    fn deep_nesting_is_refused() {
        let input = format!("krate step {}_{}", "A(".repeat(65), ")".repeat(65));
        assert!(super::translate(input.parse().unwrap()).to_string().contains("64 deep"));
    }
}
