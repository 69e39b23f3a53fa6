//! Finds the parts of a guard that compare two captures, such as `b < a` in `if b < a && ok(b)`. The search looks
//! up the events that satisfy one, and does not try each.

use proc_macro2::{Delimiter, TokenTree};

use crate::ast::Step;
use crate::tokens::{enclosed, is_joint, is_punct};

pub struct Comparison {
    /// The lesser and the greater capture, as indices into the step's `reads`.
    pub reads: [usize; 2],
    pub is_strict: bool,
}

pub fn in_guard(step: &Step) -> Vec<Comparison> {
    let mut found = Vec::new();
    add(&step.guard, step, &mut found);
    found
}

/// Whether the guard has only captures, literals, and the operators of comparison and logic.
pub fn is_total(step: &Step) -> bool {
    let is_shift = |pair: &[TokenTree]| {
        ['<', '>'].iter().any(|&it| pair.iter().all(|token| is_punct(Some(token), it)))
    };
    !step.guard.windows(2).any(is_shift)
        && step.guard.iter().all(|token| match token {
            TokenTree::Ident(name) => step.reads.iter().any(|(read, _)| read == name),
            TokenTree::Punct(operator) => "<>=!&|".contains(operator.as_char()),
            TokenTree::Literal(_) => true,
            TokenTree::Group(_) => false,
        })
}

/// Adds the comparisons that must hold if `tokens` is true.
fn add(tokens: &[TokenTree], step: &Step, found: &mut Vec<Comparison>) {
    let is_double = |at: usize, character| {
        is_joint(tokens.get(at), character) && is_punct(tokens.get(at + 1), character)
    };
    // With a `|` it may be a choice or a closure, and with a block an `if` or a `match`.
    let is_unclear = |token: &TokenTree| {
        is_punct(Some(token), '|')
            || matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace)
    };
    if tokens.iter().any(is_unclear) {
        return;
    }
    if let Some(at) = (1..tokens.len()).find(|&at| is_double(at, '&')) {
        add(&tokens[..at], step, found);
        add(&tokens[at + 2..], step, found);
    } else if let Some(inner) = enclosed(tokens, Delimiter::Parenthesis) {
        add(&inner, step, found);
    } else {
        found.extend(comparison(tokens, step));
    }
}

fn comparison(tokens: &[TokenTree], step: &Step) -> Option<Comparison> {
    let [TokenTree::Ident(left), TokenTree::Punct(operator), equals @ .., TokenTree::Ident(right)] =
        tokens
    else {
        return None;
    };
    let [left, right] =
        [left, right].map(|name| step.reads.iter().position(|(read, _)| read == name));
    let reads = match operator.as_char() {
        '<' => [left?, right?],
        '>' => [right?, left?],
        _ => return None,
    };
    let is_plain = equals.is_empty() || equals.len() == 1 && is_punct(equals.first(), '=');
    (is_plain && reads[0] != reads[1]).then_some(Comparison { reads, is_strict: equals.is_empty() })
}
