//! Writes the OpenACC and OpenMP directives that move arrays to a device and back.

use crate::frontend::directive::Directive;
use crate::frontend::lines::{self, Line, LineKind};
use crate::frontend::model::Model;
use crate::frontend::types::Shape;
use crate::languages::Language;

/// A language and a programming model, which together decide how a directive is written.
///
/// ```
/// use wakeline_tuner::source::{Dialect, Language, Model, Shape};
///
/// let dialect = Dialect { language: Language::Fortran, model: Model::OpenAcc };
/// let text = dialect.exit_data("matrix", &Shape::new([35, 16])?);
/// assert_eq!(text, "!$acc exit data copyout(matrix(:35,:16))\n");
/// # Ok::<(), wakeline_tuner::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Dialect {
    /// The language.
    pub language: Language,
    /// The programming model.
    pub model: Model,
}

impl Dialect {
    /// The lines that copy an array to the device.
    pub fn enter_data(self, name: &str, shape: &Shape) -> String {
        let array = self.language.front_end().array_section(name, shape);
        match self.model {
            Model::OpenAcc => {
                self.line(&format!("enter data create({array})"))
                    + &self.line(&format!("update device({array})"))
            }
            Model::OpenMp => self.line(&format!("target enter data map(to: {array})")),
        }
    }

    /// The line that copies an array back and frees it on the device.
    pub fn exit_data(self, name: &str, shape: &Shape) -> String {
        let array = self.language.front_end().array_section(name, shape);
        self.line(&match self.model {
            Model::OpenAcc => format!("exit data copyout({array})"),
            Model::OpenMp => format!("target exit data map(from: {array})"),
        })
    }

    /// The line that waits for all asynchronous work.
    pub fn wait(self) -> String {
        self.line(if self.model == Model::OpenAcc { "wait" } else { "taskwait" })
    }

    /// Puts the lines that move `arrays` around `code`.
    pub fn wrap_data(self, code: &str, arrays: &[(&str, Shape)]) -> String {
        let enter = arrays.iter().map(|(name, shape)| self.enter_data(name, shape));
        let exit = arrays.iter().map(|(name, shape)| self.exit_data(name, shape));
        enter.chain([lines::terminated(code)]).chain(exit).collect()
    }

    /// The directive with these clauses, as one or more lines.
    pub(crate) fn line(self, clauses: &str) -> String {
        self.language.front_end().format_line(LineKind::Directive(self.model), clauses)
    }
}

/// The `present` clauses that tell the directive on `line` that `arrays` are already on the device.
/// Only an `acc parallel` directive without data clauses gets any.
pub fn present_clauses(line: &Line, language: Language, arrays: &[(&str, Shape)]) -> String {
    let Some(directive) = Directive::parse(line, language.lexicon()) else { return String::new() };
    let is_acc_parallel = directive.model() == Model::OpenAcc && directive.is_parallel();
    // The rest of an interrupted directive is on another line, and may have data clauses.
    if !is_acc_parallel || directive.has_data_clause() || line.resumes || line.is_interrupted {
        return String::new();
    }
    let private = ["private", "firstprivate", "reduction"];
    let shared =
        arrays.iter().filter(|(name, _)| !directive.lists(&private, name, language.lexicon()));
    let sections = shared.map(|(name, shape)| language.front_end().array_section(name, shape));
    sections.map(|section| format!(" present({section})")).collect()
}
