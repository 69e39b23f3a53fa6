//! A table of a file's named constants, from which the sizes of arguments are evaluated.
//!
//! Before the file is preprocessed, each argument is replaced by a query:
//! `QUERY line type SIZE size;`. The preprocessor expands the macros in the query. A front end then
//! walks through the output in order. It enters each constant into the table and hands over each
//! query, so a query sees exactly the constants that are in scope at its marker.

use std::collections::HashMap;

use super::argument::{ResolvedArgument, ResolvedArguments};
use super::expression::{self, ConstantValue, Extensions};
use super::overrides::VALUE_PREFIX;
use super::types::{Element, Scalar};
use crate::Config;
use crate::tokens::{self, Lexicon};

pub const QUERY: &str = "wakeline_query";
pub const SIZE: &str = "wakeline_size";

/// The front end numbers the scopes as it likes. A list of scopes runs from the innermost outwards.
pub struct ConstantTable<'a> {
    lexicon: &'static Lexicon,
    extensions: &'static Extensions,
    parameters: &'a Config,
    /// The constants by scope and name.
    scoped: HashMap<(usize, String), ConstantValue>,
    /// The constants that any scope can name, such as those of a namespace or a module.
    exported: HashMap<String, ConstantValue>,
    pub answers: ResolvedArguments,
}

impl<'a> ConstantTable<'a> {
    pub fn new(
        lexicon: &'static Lexicon,
        extensions: &'static Extensions,
        parameters: &'a Config,
    ) -> Self {
        let (scoped, exported, answers) = Default::default();
        Self { lexicon, extensions, parameters, scoped, exported, answers }
    }

    pub fn define(&mut self, scope: usize, name: &str, value: ConstantValue) {
        self.scoped.insert((scope, self.lexicon.key(name)), value);
    }

    /// Enters a variable, which hides any constant of the same name in an outer scope. If this
    /// scope already has the name, nothing changes.
    pub fn define_variable(&mut self, scope: usize, name: &str) {
        self.scoped.entry((scope, self.lexicon.key(name))).or_insert(Err(not_constant(name)));
    }

    /// Makes a constant visible everywhere. A name that is exported with two values has none.
    pub fn export(&mut self, name: &str, value: &ConstantValue) {
        let name = self.lexicon.key(name);
        let ambiguous = format!("several scopes define `{name}` with different values");
        let known = self.exported.entry(name).or_insert_with(|| value.clone());
        if known != value {
            *known = Err(ambiguous);
        }
    }

    pub fn lookup(&self, name: &str, scopes: &[usize]) -> ConstantValue {
        let plain = name.strip_prefix(VALUE_PREFIX).unwrap_or(name);
        if self.parameters.get(plain).is_some() {
            return Err(format!(
                "it depends on the parameter `{plain}`, but all configurations get the same arguments"
            ));
        }
        let key = self.lexicon.key(name);
        let scoped = scopes.iter().find_map(|&scope| self.scoped.get(&(scope, key.clone())));
        let predefined = || (self.extensions.predefined)(&key).ok_or_else(|| not_constant(name));
        scoped.or(self.exported.get(&key)).cloned().unwrap_or_else(predefined)
    }

    /// Evaluates an expression, and converts the value to `ty` if one is given.
    pub fn evaluate(&self, words: &[&str], scopes: &[usize], ty: Option<Scalar>) -> ConstantValue {
        let value =
            expression::evaluate(words, self.extensions, &|name| self.lookup(name, scopes))?;
        Ok(ty.map_or(value.clone(), |ty| expression::convert(&value, ty)))
    }

    /// Answers the query in `words`, if there is one. `element` evaluates the tokens of its type.
    pub fn answer(
        &mut self,
        words: &[&str],
        scopes: &[usize],
        element: impl Fn(&Self, &[&str]) -> Result<Element, String>,
    ) {
        let Some(start) = words.iter().position(|&word| word == QUERY) else { return };
        let [line, rest @ ..] = &words[start + 1..] else { return };
        let Some(middle) = rest.iter().position(|&word| word == SIZE) else { return };
        let Ok(line) = line.parse() else { return };
        let (ty, size) = (&rest[..middle], tokens::items(&rest[middle + 1..]));
        let values = size.into_iter().map(|item| self.evaluate(item, scopes, None)).collect();
        // A type may not depend on a parameter, and looking one up gives the error that says so.
        let mut parameters = ty.iter().filter(|word| self.parameters.get(word).is_some());
        let element = parameters
            .try_for_each(|name| self.lookup(name, scopes).map(drop))
            .and_then(|()| element(self, ty));
        self.answers.entry(line).or_default().push(ResolvedArgument { element, values });
    }
}

/// The reason why a variable or an unknown name has no value.
pub fn not_constant(name: &str) -> String {
    format!("`{name}` is not a macro, a constant or a dimension; give it as a dimension")
}
