//! Writes the code around a region: the directives that move arrays, and the clock.

use super::{Language, Model, fortran, lines};
use crate::{Error, ErrorKind, Result};

/// The extents of an array.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shape(Vec<u64>);

impl Shape {
    /// A shape with these extents.
    ///
    /// # Errors
    /// `Unresolved` if there is none, if one is 0, or if their product overflows.
    pub fn new(extents: impl Into<Vec<u64>>) -> Result<Self> {
        let extents = extents.into();
        let count = extents.iter().try_fold(1_u64, |count, &extent| count.checked_mul(extent));
        let cause = match count {
            Some(1..) if !extents.is_empty() => return Ok(Self(extents)),
            Some(_) => "an array needs extents of at least 1",
            None => "the element count does not fit 64 bits",
        };
        Err(Error::new(ErrorKind::Unresolved, format!("{cause}: {extents:?}")))
    }

    /// The extents, as they were written.
    pub fn extents(&self) -> &[u64] {
        &self.0
    }

    /// The number of elements.
    pub fn count(&self) -> u64 {
        self.0.iter().product()
    }

    /// The extents for Fortran, where a literal past 32 bits needs a kind.
    pub(crate) fn joined(&self, prefix: &str) -> String {
        let kind = |extent| if i32::try_from(extent).is_ok() { "" } else { "_8" };
        let extents = self.0.iter().map(|&extent| format!("{prefix}{extent}{}", kind(extent)));
        extents.collect::<Vec<_>>().join(",")
    }
}

/// A language and a model: all that it takes to write a directive.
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
    /// The model.
    pub model: Model,
}

impl Dialect {
    /// The lines that copy an array to the device.
    pub fn enter_data(self, name: &str, shape: &Shape) -> String {
        let array = self.language.section(name, shape);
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
        let array = self.language.section(name, shape);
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
        let word = self.model.word();
        match self.language {
            Language::Cxx => format!("#pragma {word} {clauses}\n"),
            Language::Fortran => fortran::wrap(&format!("!${word} "), clauses),
        }
    }
}

impl Language {
    /// Puts clock reads around `code`, for a function of your own that returns milliseconds. C++
    /// needs `<chrono>`; in Fortran the function's result must be named `timing`.
    pub fn wrap_timing(self, code: &str) -> String {
        let (before, after) = match self {
            Self::Cxx => (
                "auto kt_timing_start = std::chrono::steady_clock::now();\n",
                "auto kt_timing_end = std::chrono::steady_clock::now();\n\
                 std::chrono::duration<float, std::milli> elapsed_time = \
                 kt_timing_end - kt_timing_start;\n\
                 return elapsed_time.count();\n",
            ),
            // The kind of the counters sets the resolution: 64 bits give nanoseconds.
            Self::Fortran => (
                "block\n\
                 integer(selected_int_kind(18)) :: kt_timing_start, kt_timing_end, kt_rate\n\
                 call system_clock(kt_timing_start, kt_rate)\n",
                "call system_clock(kt_timing_end)\n\
                 timing = 1000d0 * (kt_timing_end - kt_timing_start) / kt_rate\n\
                 end block\n",
            ),
        };
        format!("{before}{}{after}", lines::terminated(code))
    }

    /// A whole array as a clause names it.
    pub(crate) fn section(self, name: &str, shape: &Shape) -> String {
        match self {
            Self::Cxx => format!("{name}[:{}]", shape.count()),
            Self::Fortran => format!("{name}({})", shape.joined(":")),
        }
    }
}
