//! What tests an event or a field. Unlike the parser's terms, these hold no tokens, so they can go to any thread.

use std::fmt;
use std::sync::Arc;

use wakeline_trace::matchers::Matcher;

use crate::datum::Datum;
use crate::mistake::Place;

pub struct Term {
    pub place: Place,
    /// The term as written.
    pub source: &'static str,
    /// Whether testing it stores a captured value.
    pub binds: bool,
    pub form: Form,
}

pub enum Form {
    Any,
    /// A value, a range, a closure or a matcher.
    Test(Test),
    /// The slot of a capture, and what follows its `@`.
    Capture(usize, Option<Box<Term>>),
    Either(Vec<Term>),
    /// `{ key: term }`.
    Keys(Vec<Field>),
    /// `Type { .. }`, `Enum::Variant(..)`, or with no names a tuple. `path` has the names that start with a capital.
    Struct {
        path: Vec<&'static str>,
        fields: Vec<Field>,
    },
}

/// Fields are in the order in which they are tested.
pub struct Field {
    pub name: &'static str,
    pub place: Place,
    pub term: Term,
}

#[derive(Clone)]
pub struct Test(pub Arc<dyn Matcher<Datum> + Send + Sync>);

impl Matcher<Datum> for Test {
    #[inline]
    fn matches(&self, value: &Datum) -> bool {
        self.0.matches(value)
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.describe(f)
    }
}

impl Term {
    /// The terms directly inside this one.
    pub fn parts(&self) -> Vec<&Self> {
        match &self.form {
            Form::Any | Form::Test(_) => Vec::new(),
            Form::Capture(_, test) => Vec::from_iter(test.as_deref()),
            Form::Either(terms) => terms.iter().collect(),
            Form::Keys(fields) | Form::Struct { fields, .. } => {
                fields.iter().map(|field| &field.term).collect()
            }
        }
    }
}
