//! What the parser knows at one point of the rules.

use std::sync::Arc;

use proc_macro2::{Span, TokenTree};
use syn::spanned::Spanned;
use wakeline_syntax::mistakes::{check_arguments, is_matcher_call};
use wakeline_syntax::tokens::{group_contents, stream};

use crate::datum::Datum;
use crate::mistake::{Mistake, Place, Result, suggestion};
use crate::pattern::Test;
use crate::rule::Subject;
use crate::tuning::MAX_EXPRESSION_TOKENS;

#[derive(Clone)]
pub enum Binding {
    Constant(Datum),
    Matcher(Test),
    Subject(Arc<Subject>),
}

pub struct Scope {
    /// The number of the source that is being parsed.
    pub source: usize,
    /// Where a mistake with no place of its own is shown.
    pub statement: Place,
    /// Later ones hide earlier ones.
    pub bindings: Vec<(String, Binding)>,
    /// How many subjects there are so far.
    pub subjects: usize,
}

impl Scope {
    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.bindings.iter().rev().find(|(own, _)| own == name).map(|(_, binding)| binding)
    }

    pub fn place(&self, syntax: &impl Spanned) -> Place {
        self.place_of_span(syntax.span())
    }

    pub fn place_of_tokens(&self, tokens: &[TokenTree]) -> Place {
        self.place(&stream(tokens))
    }

    pub fn place_of_span(&self, span: Span) -> Place {
        let (start, end) = (span.start(), span.end());
        if span.byte_range() == (0..0) {
            return self.statement;
        }
        let width = if start.line == end.line { end.column - start.column } else { usize::MAX };
        Place { source: self.source, line: start.line, column: start.column, width }
    }

    pub fn refuse<T>(&self, syntax: &impl Spanned, message: impl Into<String>) -> Result<T> {
        Err(self.place(syntax).mistake(message))
    }

    /// The error of syn or of `wakeline-syntax`.
    pub fn mistake_of(&self, error: syn::Error) -> Mistake {
        self.place_of_span(error.span()).mistake(error.to_string())
    }

    /// The mistake that nothing is called `name`. `others` are names that would be known at that point too.
    pub fn unknown(&self, at: Place, name: &str, others: &[String]) -> Mistake {
        let names = self.bindings.iter().map(|(name, _)| name).chain(others);
        let known = Vec::from_iter(names.map(String::as_str));
        at.mistake(format!(
            "nothing is called `{name}`; {} Text goes in double quotes, and a guard reads a field through a \
             capture: `{{ key: ?{name} }} if {name} ..`",
            sentence(suggestion(name, &known))
        ))
    }

    pub fn syntax<T: syn::parse::Parse>(&self, tokens: &[TokenTree]) -> Result<T> {
        if count(tokens) > MAX_EXPRESSION_TOKENS {
            let message = format!("an expression may have {MAX_EXPRESSION_TOKENS} tokens at most");
            return Err(self.place_of_tokens(&tokens[..1]).mistake(message));
        }
        let parsed = syn::parse2(stream(tokens));
        // A matcher's own check explains a pattern among its arguments better than syn does.
        let parsed = parsed.map_err(|error| check_matcher_calls(tokens).err().unwrap_or(error));
        parsed.map_err(|error| match tokens.last() {
            // syn has no span for the end of its input.
            Some(last) if error.span().byte_range() == (0..0) => {
                self.place(last).mistake(error.to_string())
            }
            _ => self.mistake_of(error),
        })
    }
}

fn check_matcher_calls(tokens: &[TokenTree]) -> syn::Result<()> {
    for (index, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        let contents = group_contents(group);
        if let Some(name) = index.checked_sub(1).filter(|&name| is_matcher_call(tokens, name)) {
            check_arguments(&tokens[name].to_string(), &contents)?;
        }
        check_matcher_calls(&contents)?;
    }
    Ok(())
}

fn sentence(words: String) -> String {
    if words.ends_with('?') { words } else { words + "." }
}

fn count(tokens: &[TokenTree]) -> usize {
    let inside = |token: &TokenTree| {
        if let TokenTree::Group(group) = token { count(&group_contents(group)) } else { 0 }
    };
    tokens.len() + tokens.iter().map(inside).sum::<usize>()
}
