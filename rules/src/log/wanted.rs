//! The keys whose values a verdict can depend on.
//!
//! Those are more than the keys that the rules spell. A key with dots may be nested in the log. And an assertion is
//! refused if it passes only because the log has a key in another spelling, or further in.

use foldhash::HashSet;
use wakeline_trace::__private::for_rules::letters_of_key;

use crate::pattern::{Form, Term};
use crate::rule::Rules;

/// What is kept under a key, wherever in a line that is.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Keep {
    Nothing,
    /// A plain value or an array. Of an object, the names of its keys.
    Value,
    Everything,
}

/// Keys are held as their [letters](letters_of_key).
#[derive(Default)]
pub struct WantedKeys {
    values: HashSet<Vec<u8>>,
    everything: HashSet<Vec<u8>>,
}

impl WantedKeys {
    pub fn of(rules: &Rules) -> Self {
        let mut wanted = Self::default();
        rules.assertions().flat_map(|it| &it.alternatives).for_each(|it| wanted.add(&it.term));
        wanted
    }

    fn add(&mut self, term: &Term) {
        term.parts().into_iter().for_each(|part| self.add(part));
        let Form::Keys(keys) = &term.form else { return };
        for key in keys {
            let words = Vec::from_iter(key.name.split(['.', '[']));
            let is_tested_whole = !matches!(key.term.form, Form::Keys(_) | Form::Any);
            for (start, end) in (0..words.len())
                .flat_map(|start| (start + 1..=words.len()).map(move |end| (start, end)))
            {
                let letters =
                    words[start..end].iter().flat_map(|word| letters_of_key(word)).collect();
                let set = if is_tested_whole && end == words.len() {
                    &mut self.everything
                } else {
                    &mut self.values
                };
                set.insert(letters);
            }
        }
    }

    pub fn keep(&self, key: &str) -> Keep {
        let letters = Vec::from_iter(letters_of_key(key));
        if self.everything.contains(&letters) {
            Keep::Everything
        } else if self.values.contains(&letters) {
            Keep::Value
        } else {
            Keep::Nothing
        }
    }
}
