//! The options for reading and compiling a source file.

use std::path::PathBuf;

use crate::Config;
use crate::frontend::model::Model;
use crate::languages::Language;

/// How to read and compile a source file. Start from `Options::default()`.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The language. By default it follows from the file's extension or its `tuner` directives.
    pub language: Option<Language>,
    /// The programming model. By default it follows from the directives of each region.
    pub model: Option<Model>,
    /// The compiler. By default it is the language's GNU compiler, such as `g++`.
    pub compiler: Option<PathBuf>,
    /// Compiler flags. They follow `-O2` and the flag that enables the programming model.
    pub flags: Vec<String>,
    /// Dimensions: fixed values for macros and constants, such as a problem size. They replace
    /// those in the source.
    pub dimensions: Config,
    /// The tunable parameters, with the values that they have while the file is read.
    pub parameters: Config,
}
