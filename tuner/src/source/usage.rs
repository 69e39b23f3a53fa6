//! Warns of a parameter or a dimension whose value does not reach the code.

use super::overrides;
use super::parsed::Source;
use crate::frontend::lines;
use crate::{Config, files, tokens};

impl Source {
    /// Notes for the report about each name that is unused, or that a header defines for itself.
    pub(crate) fn usage_notes(&self) -> Vec<String> {
        let (parameters, path) = (&self.options.parameters, self.file.path.display());
        let headers = self.probe.headers.iter();
        let headers: Vec<_> =
            headers.filter_map(|path| Some((path, files::read_text(path).ok()?))).collect();
        let mut notes = Vec::new();
        for (name, _) in parameters.iter() {
            if !self.uses(name) && !headers.iter().any(|(_, text)| has_word(text, name)) {
                notes.push(format!("{path} never uses the parameter `{name}`"));
            }
        }
        for (name, _) in parameters.iter().chain(self.options.dimensions.iter()) {
            if let Some((header, _)) = headers.iter().find(|(_, text)| self.redefines(text, name)) {
                let header = header.display();
                notes.push(format!(
                    "{header} keeps its own value of `{name}`; put `#ifndef {name}` around it"
                ));
            }
        }
        notes
    }

    /// Whether the file mentions `name`, or declares it in another letter case that counts as the
    /// same.
    fn uses(&self, name: &str) -> bool {
        let (lines, parameters) = (&self.file.lines, &self.options.parameters);
        lines.iter().any(|line| has_word(&line.text, name))
            || overrides::apply(lines, self.language(), &Config::default(), parameters).is_ok_and(
                |(_, all)| all.iter().any(|it| it.name == name && !it.declared_at.is_empty()),
            )
    }

    /// Whether a header defines the macro `name` without a guard, and uses it in its own code.
    fn redefines(&self, header: &str, name: &str) -> bool {
        let mut lines = self.language().front_end().read_lines(&lines::normalise(header));
        lines.retain(|line| tokens::split(&line.text, self.language().lexicon()).contains(&name));
        let first = lines.first().and_then(|line| line.macro_name());
        first == Some(name) && lines.iter().any(|line| line.is_code())
    }
}

fn has_word(text: &str, name: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
}
