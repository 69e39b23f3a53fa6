//! Parses an OpenACC or OpenMP directive into its clauses.

use super::lines::{Line, LineKind};
use super::model::Model;
use crate::tokens::{self, Lexicon};

/// OpenACC's data clauses. The four that copy or create also have two older spellings each, such as
/// `pcopy` and `present_or_copy`.
const OPENACC_COPY_CLAUSES: &[&str] = &["copy", "copyin", "copyout", "create"];
const OPENACC_OTHER_DATA_CLAUSES: &[&str] = &["attach", "deviceptr", "no_create", "present"];
const OPENMP_DATA_CLAUSES: &[&str] = &["map", "is_device_ptr", "has_device_addr"];

/// One OpenACC or OpenMP directive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Directive {
    model: Model,
    /// Each word in lower case, with the variables that it lists.
    clauses: Vec<(String, Vec<String>)>,
}

impl Directive {
    /// Returns `None` if the line is not a directive.
    pub(crate) fn parse(line: &Line, lexicon: &Lexicon) -> Option<Self> {
        let LineKind::Directive(model) = line.kind else { return None };
        let all = tokens::split(&line.text, lexicon);
        let clause = |(at, word): (usize, &str)| {
            let list = tokens::parenthesised(&all[at + 1..]).map_or(&[][..], |(inside, _)| inside);
            let list = &list[tokens::find(list, ":").map_or(0, |colon| colon + 1)..];
            let names = tokens::items(list).into_iter().filter_map(|item| item.first());
            (word.to_ascii_lowercase(), names.map(|&name| name.into()).collect())
        };
        let clauses = tokens::outer(&all).filter(|(_, word)| tokens::is_name(word)).map(clause);
        Some(Self { model, clauses: clauses.collect() })
    }

    /// The programming model that the directive belongs to.
    pub fn model(&self) -> Model {
        self.model
    }

    /// Whether it opens a `parallel` construct.
    pub fn is_parallel(&self) -> bool {
        self.word(0) == "parallel"
    }

    /// Whether it opens a construct that runs on the device: OpenACC's `parallel`, `kernels` or
    /// `serial`, or OpenMP's `target`.
    pub fn offloads(&self) -> bool {
        match self.model {
            Model::OpenAcc => matches!(self.word(0), "parallel" | "kernels" | "serial"),
            Model::OpenMp => {
                self.word(0) == "target"
                    && !matches!(self.word(1), "data" | "enter" | "exit" | "update")
            }
        }
    }

    /// Whether it has a clause that moves or locates data.
    pub fn has_data_clause(&self) -> bool {
        self.clauses.iter().any(|(word, _)| match self.model {
            Model::OpenAcc => {
                let modern = word.strip_prefix("present_or_").or(word.strip_prefix('p'));
                OPENACC_COPY_CLAUSES.contains(&modern.unwrap_or(word))
                    || OPENACC_OTHER_DATA_CLAUSES.contains(&&**word)
            }
            Model::OpenMp => OPENMP_DATA_CLAUSES.contains(&&**word),
        })
    }

    /// Whether it applies to the loop that follows it.
    pub(crate) fn is_loop(&self) -> bool {
        ["for", "do", "loop", "simd", "distribute", "taskloop"].iter().any(|word| self.has(word))
    }

    /// Whether it has this word or clause, given in lower case.
    pub(crate) fn has(&self, clause: &str) -> bool {
        self.clauses.iter().any(|(word, _)| word == clause)
    }

    /// Whether one of these clauses lists `variable`.
    pub(crate) fn lists(&self, clauses: &[&str], variable: &str, lexicon: &Lexicon) -> bool {
        let lists = self.clauses.iter().filter(|(word, _)| clauses.contains(&&**word));
        lists.flat_map(|(_, names)| names).any(|name| lexicon.same_name(name, variable))
    }

    /// The word with this index, in lower case, or "" past the last word.
    pub(crate) fn word(&self, index: usize) -> &str {
        self.clauses.get(index).map_or("", |(word, _)| word)
    }
}
