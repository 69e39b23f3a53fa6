//! Helpers for working on raw tokens. The pattern macros and `#[wakeline::test]` use them to find
//! separators without parsing the expressions in between.

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};
use syn::Error;

pub fn is_punct(token: Option<&TokenTree>, character: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == character)
}

/// Whether `token` is this character and is directly followed by more punctuation, as the first `:`
/// of `::` is.
pub fn is_joint(token: Option<&TokenTree>, character: char) -> bool {
    is_punct(token, character)
        && matches!(token, Some(TokenTree::Punct(punct)) if punct.spacing() == Spacing::Joint)
}

pub fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(ident)) if ident == word)
}

pub fn before(tokens: &[TokenTree], index: usize) -> Option<&TokenTree> {
    tokens[..index].last()
}

/// Whether the token at `index` is where an operand would start, rather than a binary or postfix
/// operator.
pub fn expects_operand(tokens: &[TokenTree], index: usize) -> bool {
    match before(tokens, index) {
        None => true,
        Some(TokenTree::Punct(punct)) => punct.as_char() != '?',
        previous => ["move", "if", "return"].iter().any(|word| is_word(previous, word)),
    }
}

/// The identifier at `index`, unless it follows a `.` or a `::` and so cannot be a variable or a matcher.
pub fn unqualified_name_at(tokens: &[TokenTree], index: usize) -> Option<&Ident> {
    let TokenTree::Ident(name) = &tokens[index] else { return None };
    let doubled = |character| index >= 2 && is_joint(tokens.get(index - 2), character);
    let follows = |character| is_punct(before(tokens, index), character);
    (!(follows('.') && !doubled('.') || follows(':') && doubled(':'))).then_some(name)
}

/// The name, if `?name` starts at `index`.
pub fn capture_at(tokens: &[TokenTree], index: usize) -> Option<&Ident> {
    match tokens.get(index + 1) {
        Some(TokenTree::Ident(name)) if is_punct(tokens.get(index), '?') => {
            expects_operand(tokens, index).then_some(name)
        }
        _ => None,
    }
}

pub fn group_contents(group: &Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}

/// The contents of `tokens`, if they are a single group with this delimiter. It looks through the
/// invisible groups of `macro_rules!`.
pub fn enclosed(tokens: &[TokenTree], delimiter: Delimiter) -> Option<Vec<TokenTree>> {
    match tokens {
        [TokenTree::Group(group)] if group.delimiter() == delimiter => Some(group_contents(group)),
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::None => {
            enclosed(&group_contents(group), delimiter)
        }
        _ => None,
    }
}

/// The indices of the tokens that are not within generic arguments `<..>` or closure parameters
/// `|..|`. Those are not token groups, so their commas would otherwise look like separators.
pub fn outermost(tokens: &[TokenTree]) -> Vec<usize> {
    let (mut indices, mut angles, mut parameters) = (Vec::new(), 0_usize, false);
    for index in 0..tokens.len() {
        let (token, previous) = (tokens.get(index), before(tokens, index));
        let starts_operand = || {
            previous.is_none()
                || is_word(previous, "move")
                || [':', ',', '@'].iter().any(|&character| is_punct(previous, character))
        };
        if is_punct(token, '<') && (angles > 0 || starts_operand()) {
            angles += 1;
        } else if angles > 0 {
            angles -= usize::from(is_punct(token, '>') && !is_joint(previous, '-'));
        } else if is_punct(token, '|') && (parameters || starts_operand()) {
            parameters = !parameters;
        } else if !parameters {
            indices.push(index);
        }
    }
    indices
}

/// The parts between commas. A trailing comma is allowed, and no part is empty.
pub fn split_commas(tokens: &[TokenTree]) -> syn::Result<Vec<&[TokenTree]>> {
    let mut parts = split(tokens, |index| is_punct(tokens.get(index), ','), "`,`")?;
    parts.pop_if(|last| last.is_empty());
    Ok(parts)
}

/// Splits at each `|` that is not part of a `||`. An empty part is an error.
pub fn split_bars(tokens: &[TokenTree]) -> syn::Result<Vec<&[TokenTree]>> {
    let is_bar = |index| {
        let (token, next) = (tokens.get(index), tokens.get(index + 1));
        let doubled =
            is_joint(token, '|') && is_punct(next, '|') || is_joint(before(tokens, index), '|');
        is_punct(token, '|') && !doubled
    };
    let parts = split(tokens, is_bar, "`|`")?;
    match (parts.last(), tokens.last()) {
        (Some([]), Some(bar)) => Err(Error::new(bar.span(), "write an alternative after this `|`")),
        _ => Ok(parts),
    }
}

fn split<'a>(
    tokens: &'a [TokenTree],
    is_separator: impl Fn(usize) -> bool,
    name: &str,
) -> syn::Result<Vec<&'a [TokenTree]>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for index in outermost(tokens).into_iter().filter(|&index| is_separator(index)) {
        if index == start {
            return Err(Error::new(tokens[index].span(), format!("remove this extra {name}")));
        }
        parts.push(&tokens[start..index]);
        start = index + 1;
    }
    parts.push(&tokens[start..]);
    Ok(parts)
}

pub fn stream(tokens: &[TokenTree]) -> TokenStream {
    tokens.iter().cloned().collect()
}

pub fn error(tokens: &[TokenTree], message: impl std::fmt::Display) -> Error {
    Error::new_spanned(stream(tokens), message)
}

/// Returns an error that points at some tokens, or with `at` at a span. The message is a format string.
macro_rules! bail {
    (at $span:expr, $message:literal) => {
        return Err(syn::Error::new($span, format!($message)))
    };
    ($tokens:expr, $message:literal) => {
        return Err($crate::tokens::error($tokens, format!($message)))
    };
}
pub(crate) use bail;
