//! The names that a message offers when the requested name matched nothing.

use std::fmt;

use wakeline_core::Label;

use crate::tuning::NAMES_SUGGESTED;

/// The first few distinct names that were added.
#[derive(Default)]
pub(crate) struct Names(Vec<Label>);

impl Names {
    pub fn add(&mut self, name: &Label) {
        if self.0.len() <= NAMES_SUGGESTED && !self.0.contains(name) {
            self.0.push(name.clone());
        }
    }
}

impl fmt::Display for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.len() {
            0 => f.write_str("none"),
            1..=NAMES_SUGGESTED => write!(f, "{:?}", self.0),
            _ => write!(f, "{:?} and more", &self.0[..NAMES_SUGGESTED]),
        }
    }
}
