//! Gives dimensions and parameters their values where a macro alone cannot, in C++ code.

use super::declarations;
use super::lines::LEXICON;
use super::outline::{Outline, ScopeKind};
use crate::frontend::lines::Line;
use crate::frontend::overrides::{Edit, Override, VALUE_PREFIX};
use crate::tokens;

pub fn apply(lines: &[Line], markers: &[usize], overrides: &mut [Override]) -> Vec<Edit> {
    let outline = Outline::new(lines, |_| true);
    let around_markers: Vec<_> = markers.iter().flat_map(|&at| outline.around(at)).collect();
    let line_after = |token: usize| outline.lines.get(token).map_or(lines.len(), |line| line + 1);
    let mut edits = Vec::new();
    for statement in &outline.statements {
        let words = &outline.tokens[statement.tokens.clone()];
        for Override { name, hidden_in, declared_at, .. } in &mut *overrides {
            if !words.contains(&&**name) || !declarations::declared(words).contains(&&**name) {
                continue;
            }
            let constant =
                declarations::constants(words).into_iter().find(|constant| constant.name == name);
            let in_prototype = constant.is_none() && tokens::find(words, name).is_none();
            let end = match statement.opens {
                None if in_prototype => statement.tokens.end,
                opened => outline.scopes[opened.unwrap_or(statement.scope)].close,
            };
            let first = outline.lines[statement.tokens.start];
            hidden_in.push(first..line_after(end));
            declared_at.push(first);

            let is_visible_to_a_block = outline.scopes[statement.scope].kind
                == ScopeKind::Namespace
                || around_markers.contains(&statement.scope);
            let value = constant
                .filter(|_| is_visible_to_a_block)
                .map_or(&[][..], |constant| constant.value);
            // The value may span lines, so each of its tokens is replaced in its own line.
            let start = words
                .iter()
                .position(|word| value.first().is_some_and(|first| std::ptr::eq(*word, *first)));
            for (index, token) in value.iter().enumerate() {
                let line = outline.lines[statement.tokens.start + start.unwrap_or(0) + index];
                let text = if index == 0 { format!("{VALUE_PREFIX}{name}") } else { String::new() };
                edits.push(Edit::of_token(lines, line, token, text));
            }
        }
    }
    edits
}

/// Puts the values into a `#pragma GCC unroll`, in which GCC expands no macros.
pub fn expand_unroll(text: &str, overrides: &[Override]) -> Option<String> {
    let words = tokens::split(text, &LEXICON);
    let value = |word| overrides.iter().find(|it| it.name == word).map(|it| &*it.value);
    let factor = words.strip_prefix(&["GCC", "unroll"])?.iter();
    let factor: Vec<_> = factor.map(|&word| value(word).unwrap_or(word)).collect();
    Some(format!("GCC unroll {}", factor.join(" ")))
}
