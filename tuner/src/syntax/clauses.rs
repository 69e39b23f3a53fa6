//! OpenACC and OpenMP directives, as lists of clauses.

use super::lines::{self, Kind, Line};
use super::{Dialect, Language, Model, Shape, fortran};
use crate::tokens;

const OPENACC_DATA_CLAUSES: &[&str] = &[
    "attach",
    "copy",
    "copyin",
    "copyout",
    "create",
    "deviceptr",
    "no_create",
    "pcopy",
    "pcopyin",
    "pcopyout",
    "pcreate",
    "present",
    "present_or_copy",
    "present_or_copyin",
    "present_or_copyout",
    "present_or_create",
];
const OPENMP_DATA_CLAUSES: &[&str] = &["map", "is_device_ptr", "has_device_addr"];

/// One OpenACC or OpenMP directive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Directive {
    dialect: Dialect,
    /// Each word in lower case, with the variables that it lists.
    clauses: Vec<(String, Vec<String>)>,
}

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
    let lines = lines::read(&lines::normalise(code), language);
    lines.iter().filter_map(|line| Directive::of(line, language)).collect()
}

impl Directive {
    pub(crate) fn of(line: &Line, language: Language) -> Option<Self> {
        let Kind::Parallel(model) = line.kind else { return None };
        let all = tokens::split(&line.text, language.syntax());
        let clause = |(at, word): (usize, &str)| {
            let list = tokens::parenthesised(&all[at + 1..]).map_or(&[][..], |(inside, _)| inside);
            let list = &list[tokens::find(list, ":").map_or(0, |colon| colon + 1)..];
            let names = tokens::items(list).into_iter().filter_map(|item| item.first());
            (word.to_ascii_lowercase(), names.map(|&name| name.into()).collect())
        };
        let clauses = tokens::outer(&all).filter(|(_, word)| tokens::is_name(word)).map(clause);
        Some(Self { dialect: Dialect { language, model }, clauses: clauses.collect() })
    }

    /// Its model.
    pub fn model(&self) -> Model {
        self.dialect.model
    }

    /// Whether it opens a `parallel` construct.
    pub fn is_parallel(&self) -> bool {
        self.word(0) == "parallel"
    }

    /// Whether it opens a construct that runs on the device: OpenACC's `parallel`, `kernels` or
    /// `serial`, or OpenMP's `target`.
    pub fn offloads(&self) -> bool {
        match self.model() {
            Model::OpenAcc => matches!(self.word(0), "parallel" | "kernels" | "serial"),
            Model::OpenMp => {
                self.word(0) == "target"
                    && !matches!(self.word(1), "data" | "enter" | "exit" | "update")
            }
        }
    }

    /// Whether it has a clause that moves or locates data.
    pub fn has_data_clause(&self) -> bool {
        let known =
            if self.model() == Model::OpenAcc { OPENACC_DATA_CLAUSES } else { OPENMP_DATA_CLAUSES };
        known.iter().any(|clause| self.has(clause))
    }

    /// Whether it has this word or clause, given in lower case.
    pub fn has(&self, clause: &str) -> bool {
        self.clauses.iter().any(|(word, _)| word == clause)
    }

    /// Whether one of these clauses lists `variable`.
    pub(crate) fn lists(&self, clauses: &[&str], variable: &str) -> bool {
        let lists = self.clauses.iter().filter(|(word, _)| clauses.contains(&&**word));
        lists.flat_map(|(_, names)| names).any(|name| self.dialect.language.same(name, variable))
    }

    pub(crate) fn word(&self, index: usize) -> &str {
        self.clauses.get(index).map_or("", |(word, _)| word)
    }
}

impl Line {
    /// The clauses to append to this line so that it finds `arrays` on the device.
    pub(crate) fn present_clauses(&self, language: Language, arrays: &[(&str, Shape)]) -> String {
        let is_whole = !self.resumes && !self.text.ends_with('&');
        let Some(directive) = Directive::of(self, language).filter(|directive| {
            directive.model() == Model::OpenAcc
                && directive.is_parallel()
                && !directive.has_data_clause()
        }) else {
            return String::new();
        };
        let is_shared = |name| !directive.lists(&["private", "firstprivate", "reduction"], name);
        let arrays = arrays.iter().filter(|(name, _)| is_whole && is_shared(name));
        arrays.map(|(name, shape)| format!(" present({})", language.section(name, shape))).collect()
    }
}

/// Adds a `present` clause for each of `arrays` to every `acc parallel` directive of `code` that
/// has no data clause of its own.
pub fn add_present(code: &str, language: Language, arrays: &[(&str, Shape)]) -> String {
    let code = lines::normalise(code);
    let (mut result, mut copied) = (String::new(), 0);
    for line in lines::read(&code, language) {
        let clauses = line.present_clauses(language, arrays);
        if clauses.is_empty() {
            continue;
        }
        result += &code[copied..line.text_end];
        copied = line.text_end;
        let column = result.len() - result.rfind('\n').map_or(0, |at| at + 1);
        if language == Language::Cxx || column + clauses.len() <= fortran::COLUMNS {
            result += &clauses;
        } else {
            let dialect = Dialect { language, model: Model::OpenAcc };
            result.truncate(result.len() - (line.text_end - line.bytes.start));
            result += dialect.line(&(line.text + &clauses)).trim_end();
        }
    }
    result + &code[copied..]
}
