//! Parses terms. Without parsing Rust expressions, it must tell a pattern such as
//! `Saved { step: 3 }` from an expression such as `gt(3)`, which it does by punctuation and by
//! Rust's naming conventions.

use proc_macro2::{Delimiter, Literal, Span, TokenTree};
use syn::Result;
use syn::ext::IdentExt;

use crate::ast::{Term, TermKind};
use crate::tokens::{
    self, bail, capture_at, enclosed, error, group_contents, is_joint, is_punct, is_word,
};

/// Whether a term tests a whole event or a field.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    Step,
    Field,
}

pub fn alternatives(tokens: &[TokenTree], position: Position) -> Result<Vec<Term>> {
    // What a `macro_rules` passes on comes wrapped in an invisible group.
    if let Some(unwrapped) = enclosed(tokens, Delimiter::None).filter(|inner| !inner.is_empty()) {
        return alternatives(&unwrapped, position);
    }
    let parts = if is_closure(tokens) { vec![tokens] } else { tokens::split_bars(tokens)? };
    let mut terms = Vec::new();
    for part in parts {
        match enclosed(part, Delimiter::Parenthesis).filter(|inner| is_or_pattern(inner)) {
            Some(inner) => terms.extend(alternatives(&inner, position)?),
            None => terms.push(term(part, position)?),
        }
    }
    Ok(terms)
}

/// Parses `in Process { .. }`.
pub fn process(tokens: &[TokenTree]) -> Result<Term> {
    let pattern = &tokens[1..];
    if !is_word(pattern.first(), "Process") || enclosed(&pattern[1..], Delimiter::Brace).is_none() {
        bail!(
            tokens,
            "write `step in Process {{ rank: 0 }}`, once, after all the step's alternatives"
        );
    }
    term(pattern, Position::Step)
}

/// Whether `tokens` are `a | b`, rather than a tuple's members or a closure.
fn is_or_pattern(tokens: &[TokenTree]) -> bool {
    !is_closure(tokens)
        && !has_comma(tokens)
        && tokens::split_bars(tokens).is_ok_and(|parts| parts.len() > 1)
}

fn has_comma(tokens: &[TokenTree]) -> bool {
    tokens::outermost(tokens).into_iter().any(|index| is_punct(tokens.get(index), ','))
}

/// Rejects `!x` and `a | b` where a value is used as a matcher. The user means "not" and "either",
/// but on integers they would compile as bit operations.
pub fn reject_bit_operators(tokens: &[TokenTree]) -> Result<()> {
    let message = if is_punct(tokens.first(), '!') {
        "this `!` would flip bits: write `not(x)` for any other value, or `eq(!x)` for that one"
    } else if is_or_pattern(tokens) {
        "this `|` would join bits: write `any_of([a, b])` for either, or `eq(a | b)` for that value"
    } else {
        return Ok(());
    };
    Err(error(tokens, message))
}

fn field_value(tokens: &[TokenTree]) -> Result<Term> {
    let kind = if let (Some(name), true) = (capture_at(tokens, 0), is_punct(tokens.get(2), '@')) {
        if tokens.len() == 3 {
            bail!(tokens, "write what `?{name}` must match after the `@`");
        }
        TermKind::Capture(name.clone(), Some(field_value(&tokens[3..])?.into()))
    } else {
        match <[Term; 1]>::try_from(alternatives(tokens, Position::Field)?) {
            Ok([only]) => return Ok(only),
            Err(several) => TermKind::Either(several),
        }
    };
    Ok(Term { kind, tokens: tokens.to_vec() })
}

fn is_closure(tokens: &[TokenTree]) -> bool {
    is_punct(tokens.get(usize::from(is_word(tokens.first(), "move"))), '|')
}

fn term(tokens: &[TokenTree], position: Position) -> Result<Term> {
    let kind = match (tokens, position) {
        ([only], _) if is_word(Some(only), "_") => TermKind::Any,
        _ if is_closure(tokens) => TermKind::Closure,
        ([first, ..], _) if is_punct(Some(first), '?') => capture(tokens, position)?,
        ([first, ..], Position::Step) if is_punct(Some(first), '!') => {
            bail!(tokens, "a `!` covers all the alternatives: write `!A | B` for neither")
        }
        _ if position == Position::Step && enclosed(tokens, Delimiter::Bracket).is_some() => bail!(
            tokens,
            "a `[sequence]` goes only in `repeat` or `any_order`: remove the brackets"
        ),
        (_, Position::Step) if is_rest(tokens) => {
            bail!(tokens, "gaps need no `..`: remove it, or write `_` for exactly one event")
        }
        _ if is_rest(tokens) => {
            bail!(tokens, "`..` may only come last: write `_` for each field before")
        }
        _ if enclosed(tokens, Delimiter::Brace).is_some_and(|inner| has_keys(&inner)) => {
            let inner = enclosed(tokens, Delimiter::Brace).unwrap_or_default();
            TermKind::Keys(members(&inner)?.into_iter().map(keyed_field).collect::<Result<_>>()?)
        }
        _ => match struct_pattern(tokens, position)? {
            Some(struct_pattern) => struct_pattern,
            None => {
                reject_bit_operators(tokens)?;
                tuple(tokens)?.unwrap_or(TermKind::Expression)
            }
        },
    };
    Ok(Term { kind, tokens: tokens.to_vec() })
}

fn capture(tokens: &[TokenTree], position: Position) -> Result<TermKind> {
    let name = capture_at(tokens, 0)
        .filter(|name| syn::parse2::<syn::Ident>(quote::quote!(#name)).is_ok());
    let message = match (name, position) {
        (None, _) => "a capture is `?` and a name, such as `?id`".into(),
        (Some(name), Position::Field) if tokens.len() == 2 => {
            return Ok(TermKind::Capture(name.clone(), None));
        }
        (Some(name), Position::Field) => format!(
            "a capture is a whole field: to compute with it, write `field: ?other` and, after the \
             step, a guard such as `if other == {name} + 1`"
        ),
        (Some(name), Position::Step) => {
            format!("a capture goes in a field: `Type {{ field: ?{name} }}`")
        }
    };
    Err(error(tokens, message))
}

fn is_rest(tokens: &[TokenTree]) -> bool {
    tokens.len() == 2 && is_joint(tokens.first(), '.') && is_punct(tokens.last(), '.')
}

fn tuple(tokens: &[TokenTree]) -> Result<Option<TermKind>> {
    let Some(inner) = enclosed(tokens, Delimiter::Parenthesis) else { return Ok(None) };
    if !has_comma(&inner) {
        return Ok(None);
    }
    let members = members(&inner)?.into_iter().map(field_value).collect::<Result<Vec<_>>>()?;
    let open = members.len() < tokens::split_commas(&inner)?.len();
    Ok(Some(TermKind::Tuple { members, open }))
}

/// The parts between commas, without a last `..`.
fn members(tokens: &[TokenTree]) -> Result<Vec<&[TokenTree]>> {
    let mut parts = tokens::split_commas(tokens)?;
    parts.pop_if(|last| is_rest(last));
    Ok(parts)
}

/// The length of the path that `tokens` start with, and its last name.
fn path(tokens: &[TokenTree]) -> Option<(usize, String)> {
    if let Some(TokenTree::Group(group)) = tokens.first()
        && group.delimiter() == Delimiter::None
    {
        let inner = group_contents(group);
        return match path(&inner)? {
            (length, _) if length < inner.len() => None,
            (_, name) if !is_joint(tokens.get(1), ':') => Some((1, name)),
            _ => path(&tokens[1..]).map(|(length, name)| (length + 1, name)),
        };
    }
    let outermost = tokens::outermost(tokens);
    let (mut name, mut name_is_due) = (None, true);
    for (index, token) in tokens.iter().enumerate() {
        let in_generics = outermost.binary_search(&index).is_err();
        match token {
            _ if in_generics => name_is_due = false,
            TokenTree::Ident(ident) if name_is_due => (name, name_is_due) = (Some(ident), false),
            TokenTree::Punct(punct) if punct.as_char() == ':' => name_is_due = true,
            _ => return Some((index, name?.to_string())),
        }
    }
    Some((tokens.len(), name?.to_string()))
}

fn struct_pattern(tokens: &[TokenTree], position: Position) -> Result<Option<TermKind>> {
    let Some((length, name)) = path(tokens) else { return Ok(None) };
    let (path, rest) = tokens.split_at(length);
    let braces = rest.get(..1).and_then(|group| enclosed(group, Delimiter::Brace));
    let parentheses = rest.get(..1).and_then(|group| enclosed(group, Delimiter::Parenthesis));
    let has_fields = braces.is_some() || parentheses.is_some();
    let is_constant = name.len() > 1
        && !name.contains(char::is_lowercase)
        && !has_fields
        && (position == Position::Field || name.contains('_'));
    if is_constant || !(name.starts_with(char::is_uppercase) || braces.is_some()) {
        return Ok(None);
    }
    match &rest[usize::from(has_fields)..] {
        [] => {}
        [TokenTree::Ident(next), ..] if next == "if" => {
            bail!(&rest[usize::from(has_fields)..], "a guard goes after the whole step")
        }
        [next @ TokenTree::Ident(word), ..] if word != "as" => {
            bail!(at next.span(), "expected `,` before this")
        }
        [bar, second, ..] if is_joint(Some(bar), '|') && is_punct(Some(second), '|') => {
            bail!(&[bar.clone(), second.clone()], "write alternatives with a single `|`")
        }
        _ => return Ok(None),
    }
    let mut fields = Vec::new();
    for (index, value) in members(&parentheses.unwrap_or_default())?.into_iter().enumerate() {
        let mut number = Literal::usize_unsuffixed(index);
        number.set_span(value[0].span());
        fields.push((number.into(), field_value(value)?));
    }
    for field in members(&braces.unwrap_or_default())? {
        fields.push(named_field(field)?);
    }
    Ok(Some(TermKind::Struct { path: tokens::stream(path), fields }))
}

fn named_field(tokens: &[TokenTree]) -> Result<(TokenTree, Term)> {
    let is_member = |token: &TokenTree| syn::parse2::<syn::Member>(token.clone().into()).is_ok();
    match tokens {
        [name @ TokenTree::Ident(_)] if is_member(name) => {
            Ok((name.clone(), Term { kind: TermKind::Expression, tokens: tokens.to_vec() }))
        }
        [_, name] if capture_at(tokens, 0).is_some() => Ok((name.clone(), field_value(tokens)?)),
        [name, colon, value @ ..]
            if is_member(name) && is_punct(Some(colon), ':') && !value.is_empty() =>
        {
            Ok((name.clone(), field_value(value)?))
        }
        _ if is_rest(tokens) => bail!(tokens, "`..` may only come last, and can be left out"),
        _ => bail!(tokens, "write a field as `name: value`"),
    }
}

/// Whether braces hold `key: value` and not an expression.
pub fn has_keys(tokens: &[TokenTree]) -> bool {
    key(tokens).is_some() || capture_at(tokens, 0).is_some() || has_comma(tokens)
}

/// The key and the value of `name: value`, `dotted.name: value` or `"any text": value`.
fn key(tokens: &[TokenTree]) -> Option<(String, &[TokenTree])> {
    let colon = tokens.iter().position(|token| is_punct(Some(token), ':'))?;
    if is_joint(tokens.get(colon), ':') && is_punct(tokens.get(colon + 1), ':') {
        return None;
    }
    let (name, value) = (&tokens[..colon], &tokens[colon + 1..]);
    if let Ok(text) = syn::parse2::<syn::LitStr>(tokens::stream(name)) {
        return Some((text.value(), value));
    }
    let words = name.split(|token| is_punct(Some(token), '.')).map(|word| match word {
        [TokenTree::Ident(word)] => Some(word.unraw().to_string()),
        _ => None,
    });
    Some((words.collect::<Option<Vec<_>>>()?.join("."), value))
}

fn keyed_field(tokens: &[TokenTree]) -> Result<((String, Span), Term)> {
    match key(tokens) {
        Some((key, value)) if !value.is_empty() => {
            Ok(((key, tokens[0].span()), field_value(value)?))
        }
        None if tokens.len() > 3
            && !is_punct(tokens.get(1), ':')
            && tokens.iter().any(|it| is_punct(Some(it), ':')) =>
        {
            bail!(
                tokens,
                "put a key with other signs than letters in double quotes: `\"x-request-id\": value`"
            )
        }
        _ => named_field(tokens)
            .map(|(name, term)| ((name.to_string().replace("r#", ""), name.span()), term)),
    }
}
