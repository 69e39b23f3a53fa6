//! The facts about a language that are plain data.

use crate::tokens::Lexicon;

/// What [`FrontEnd::properties`](super::FrontEnd::properties) returns.
pub struct Properties {
    /// The names that `--language` accepts, in lower case. Messages show the first.
    pub names: &'static [&'static str],
    /// The extensions of its source files, in lower case.
    pub extensions: &'static [&'static str],
    /// Extensions of a form of the language that the tuner cannot read, and the error for them.
    pub unsupported: Option<(&'static [&'static str], &'static str)>,
    pub default_compiler: &'static str,
    /// The name of each generated source file. Its extension must make the compiler preprocess it.
    pub generated_file: &'static str,
    pub lexicon: &'static Lexicon,
    /// The longest physical line that the language allows.
    pub max_columns: usize,
    /// Whether the end of a logical line ends a statement, without a `;`.
    pub line_ends_statement: bool,
    /// The operators that are followed by the name of a field, which no parameter may replace.
    pub member_operators: &'static [&'static str],
    /// The keywords that mark a line as defining constants.
    pub constant_keywords: &'static [&'static str],
    /// The type of an array argument, which an error message shows as an example.
    pub example_array_type: &'static str,
    /// The code that `Language::wrap_timing` puts before and after the user's code.
    pub timing_code: (&'static str, &'static str),
}
