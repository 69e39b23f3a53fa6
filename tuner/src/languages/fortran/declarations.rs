//! Parses the Fortran statements that declare names.

use super::outline::StatementKind;
use crate::tokens;

/// A type declaration, or a `parameter`, `dimension`, `external` or `common` statement.
pub struct Declaration<'t, 'a> {
    /// The type and its attributes; empty for a `parameter` statement.
    pub head: &'t [&'a str],
    /// The tokens of each declared item, such as `a(10)` or `n = 4`. The first token is its name.
    pub entities: Vec<&'t [&'a str]>,
}

impl<'t, 'a> Declaration<'t, 'a> {
    pub fn parse(words: &'t [&'a str], statement: StatementKind) -> Option<Self> {
        let is = |keyword| words.first().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
        let (head, list) = match (statement, tokens::find(words, "::")) {
            (StatementKind::Declaration, Some(at)) => (&words[..at], &words[at + 1..]),
            (StatementKind::Specification, colons) if is("dimension") || is("external") => {
                (&words[..1], &words[colons.unwrap_or(0) + 1..])
            }
            (StatementKind::Specification, _) if is("common") => {
                // In `common /state/ a, b`, skip the name between the slashes.
                let lists = words[1..].split(|&word| word == "/").step_by(2);
                let entities = lists.flat_map(tokens::items).filter(|entity| !entity.is_empty());
                return Some(Self { head: &words[..1], entities: entities.collect() });
            }
            (StatementKind::Declaration, None) => {
                let skipped = usize::from(is("double"));
                let mut names = tokens::outer(words)
                    .skip(1 + skipped)
                    .filter(|(_, word)| tokens::is_name(word));
                words.split_at(names.next()?.0)
            }
            (StatementKind::Specification, _) if is("parameter") => {
                (&words[..0], tokens::parenthesised(&words[1..])?.0)
            }
            _ => return None,
        };
        let entities = tokens::items(list).into_iter().filter(|entity| !entity.is_empty());
        Some(Self { head, entities: entities.collect() })
    }

    pub fn has(&self, attribute: &str) -> bool {
        tokens::outer(self.head).any(|(_, word)| word.eq_ignore_ascii_case(attribute))
    }

    pub fn is_constant(&self) -> bool {
        self.head.is_empty() || self.has("parameter")
    }

    /// The name and the value of each scalar constant.
    pub fn constants(&self) -> impl Iterator<Item = (&'a str, &'t [&'a str])> {
        let entities = self.entities.iter().filter(|_| self.is_constant());
        entities.filter_map(|entity| Some((entity[0], entity[1..].strip_prefix(&["="])?)))
    }
}
