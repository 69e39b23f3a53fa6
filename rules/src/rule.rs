//! Rules: assertions, each with the parts of the input that it is about.

use std::sync::Arc;
use std::time::Duration;

use crate::mistake::{Place, Source};
use crate::pattern::{Assertion, Test};

/// The rules of one run of the command.
pub struct Rules {
    pub(crate) sources: Vec<Source>,
    pub(crate) all: Vec<Rule>,
    /// The names that a `use` has declared as the program's own types and variants.
    pub(crate) declared: Vec<&'static str>,
    /// How many subjects the rules define, the whole input included.
    pub(crate) subjects: usize,
}

pub struct Rule {
    pub place: Place,
    /// The rule as written, on one line.
    pub text: String,
    pub subject: Arc<Subject>,
    /// `None` for `check()`.
    pub assertion: Option<Assertion>,
}

/// A list of parts of the input. The whole input is a list of one, and a loop's variable stands for all that it
/// goes through.
pub struct Subject {
    /// Its number among the subjects of the rules.
    pub number: usize,
    /// The subject that this one is made from, and how. The whole input has none.
    pub origin: Option<(Arc<Subject>, Place, Derivation)>,
}

pub enum Derivation {
    AssumeComplete,
    ClockSkew(Duration),
    /// `only::<Type>()`.
    Only(&'static str),
    /// `slice(start..end)`.
    Slice(Option<usize>, Option<usize>),
    Regions(Test, Choice),
    Processes(Choice),
}

/// Which items of a list are taken.
#[derive(Clone, Copy)]
pub struct Choice {
    pub skip: usize,
    pub take: usize,
}

impl Choice {
    pub const ALL: Self = Self { skip: 0, take: usize::MAX };
}

impl Subject {
    /// The type that an `only` has narrowed it to.
    pub fn only_type(&self) -> Option<&'static str> {
        match self.origin.as_ref()? {
            (_, _, Derivation::Only(name)) => Some(name),
            (parent, ..) => parent.only_type(),
        }
    }
}

impl Rules {
    pub(crate) fn assertions(&self) -> impl Iterator<Item = &Assertion> {
        self.all.iter().filter_map(|rule| rule.assertion.as_ref())
    }
}
