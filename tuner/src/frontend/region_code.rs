//! The code of a region as one list of tokens, for finding its loops and assignments.

use super::directive::Directive;
use super::lines::Line;
use super::properties::Properties;
use crate::tokens::{self, Lexicon};

/// It holds inactive lines too, since another configuration may make them active.
pub struct RegionCode<'a> {
    pub lexicon: &'static Lexicon,
    /// In every language, each simple statement ends in a `;` here.
    pub tokens: Vec<&'a str>,
    /// Each directive, with the index of the token that follows it.
    pub directives: Vec<(usize, Directive)>,
}

impl<'a> RegionCode<'a> {
    pub fn new(lines: &'a [Line], language: &Properties) -> Self {
        let (lexicon, mut tokens, mut directives) = (language.lexicon, Vec::new(), Vec::new());
        for line in lines {
            directives.extend(Directive::parse(line, lexicon).map(|it| (tokens.len(), it)));
            if line.is_code() {
                tokens.extend(tokens::split(&line.text, lexicon));
                tokens.extend(language.line_ends_statement.then_some(";"));
            }
        }
        Self { lexicon, tokens, directives }
    }

    /// Whether the token at `at` is one of `words`.
    pub fn is(&self, at: usize, words: &[&str]) -> bool {
        self.tokens
            .get(at)
            .is_some_and(|token| words.iter().any(|it| self.lexicon.same_name(token, it)))
    }

    /// Whether the token before `at` is one of `words`.
    pub fn follows(&self, at: usize, words: &[&str]) -> bool {
        at > 0 && self.is(at - 1, words)
    }

    /// The index of each token that is `name`.
    pub fn mentions(&self, name: &str) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.tokens.len()).filter(move |&at| self.is(at, &[name]))
    }

    /// The index of the first `wanted` from `at` on that is outside all brackets.
    pub fn find(&self, at: usize, wanted: &str) -> Option<usize> {
        Some(at + tokens::find(self.tokens.get(at..)?, wanted)?)
    }
}
