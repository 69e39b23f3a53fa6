//! Inspects and edits pieces of source text without running a compiler, for a harness of your own.

use super::dialect::{Dialect, present_clauses};
use crate::frontend::directive::Directive;
use crate::frontend::lines;
use crate::frontend::model::Model;
use crate::frontend::types::Shape;
use crate::languages::Language;

/// The OpenACC and OpenMP directives of `code`, whatever their spacing and continuations.
///
/// ```
/// use wakeline_tuner::source::{Language, Model, directives};
///
/// let found = directives("!$ACC PARALLEL &\n!$acc& num_gangs(ncopy) ! copy(a)", Language::Fortran);
/// assert_eq!(found[0].model(), Model::OpenAcc);
/// assert!(found[0].is_parallel() && !found[0].has_data_clause());
/// ```
pub fn directives(code: &str, language: Language) -> Vec<Directive> {
    let lines = language.front_end().read_lines(&lines::normalise(code));
    lines.iter().filter_map(|line| Directive::parse(line, language.lexicon())).collect()
}

/// Adds a `present` clause for each of `arrays` to every `acc parallel` directive of `code` that
/// has no data clause of its own.
pub fn add_present(code: &str, language: Language, arrays: &[(&str, Shape)]) -> String {
    let code = lines::normalise(code);
    let (mut result, mut copied) = (String::new(), 0);
    for line in language.front_end().read_lines(&code) {
        let clauses = present_clauses(&line, language, arrays);
        if clauses.is_empty() {
            continue;
        }
        result += &code[copied..line.text_end];
        copied = line.text_end;
        let column = result.len() - result.rfind('\n').map_or(0, |at| at + 1);
        if column + clauses.len() <= language.properties().max_columns {
            result += &clauses;
        } else {
            // The line would be too long, so the whole directive is written again.
            let dialect = Dialect { language, model: Model::OpenAcc };
            result.truncate(result.len() - (line.text_end - line.bytes.start));
            result += dialect.line(&(line.text + &clauses)).trim_end();
        }
    }
    result + &code[copied..]
}

/// The preprocessor lines of `text` as they are written: macros, includes and the conditionals
/// around them, but no pragma and nothing in a comment.
pub fn preprocessor_lines(text: &str, language: Language) -> Vec<String> {
    let text = lines::normalise(text);
    let lines = language.front_end().read_lines(&text).into_iter();
    let lines = lines.filter(|line| line.command().is_some_and(|(name, _)| name != "pragma"));
    lines.map(|line| text[line.bytes].trim_end().into()).collect()
}

impl Language {
    /// Puts clock reads around `code`, for a function of your own that returns milliseconds. C++
    /// needs `<chrono>`; in Fortran the function's result must be named `timing`.
    pub fn wrap_timing(self, code: &str) -> String {
        let (before, after) = self.properties().timing_code;
        format!("{before}{}{after}", lines::terminated(code))
    }
}
