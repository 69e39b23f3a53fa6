//! The trait that each source language implements.

use std::ops::Range;
use std::path::PathBuf;

use super::argument::{Argument, ResolvedArguments};
use super::file::SourceFile;
use super::lines::{Line, LineKind};
use super::overrides::{Edit, Override};
use super::program::ProgramSpec;
use super::properties::Properties;
use super::region_code::RegionCode;
use super::types::Shape;
use crate::{Config, Result};

/// Everything that the tuner needs to know about one source language.
///
/// The methods stand in the order in which tuning a region first needs them. A method with a
/// default is needed only by some languages.
pub trait FrontEnd {
    fn properties(&self) -> &'static Properties;

    // Reading a file.

    /// Splits text with LF line ends into logical lines. See
    /// [`read_with`](super::lines::read_with).
    fn read_lines(&self, text: &str) -> Vec<Line>;

    /// Replaces lines that include a file by the lines of that file, if the tuner must see them.
    /// `folders` is the compiler's search path.
    fn expand_includes(&self, _file: &mut SourceFile, _folders: &[PathBuf]) -> Result<()> {
        Ok(())
    }

    /// Records in each override where the file declares its name, and returns the edits that give
    /// the new value to the constants which a block can see. `markers` holds the index of each
    /// marker.
    fn apply_overrides(
        &self,
        lines: &[Line],
        markers: &[usize],
        overrides: &mut [Override],
    ) -> Vec<Edit>;

    /// Evaluates the type and size of each argument. `lines` is the preprocessor's output, in which
    /// each argument has become a query. See [`ConstantTable`](super::constants::ConstantTable).
    fn resolve_arguments(&self, lines: &[Line], parameters: &Config) -> ResolvedArguments;

    // Writing source code.

    /// Turns a logical line back into physical lines, with the last line end. Markers and
    /// preprocessor lines never come here.
    fn format_line(&self, kind: LineKind, text: &str) -> String;

    /// Puts the values of `overrides` into the text after a `#pragma`, if the compiler expands no
    /// macros in that pragma.
    fn expand_pragma(&self, _text: &str, _overrides: &[Override]) -> Option<String> {
        None
    }

    /// A whole array as an OpenACC or OpenMP clause names it, such as `a[:100]`.
    fn array_section(&self, name: &str, shape: &Shape) -> String;

    /// The text that [`Region::signature`](crate::source::Region::signature) returns.
    fn signature(&self, name: &str, arguments: &[Argument]) -> Result<String>;

    /// The source file of one configuration. See [`harness`](super::harness) for what it must
    /// define.
    fn program(&self, spec: &ProgramSpec) -> Result<String>;

    /// A program that prints the memory layout of each argument's type, in the format that
    /// `source/layout.rs` reads. It is needed if `resolve_arguments` can give `Element::User`.
    fn layout_program(&self, _spec: &ProgramSpec) -> Option<String> {
        None
    }

    // Compiling. `compiler` is the compiler's file name, such as `gfortran-14`.

    /// Flags that this compiler needs for generated code. They are part of the cache key.
    fn extra_flags(&self, _compiler: &str) -> &'static [&'static str] {
        &[]
    }

    /// Whether this compiler's object files stay valid when their symbols are made local. If so,
    /// several configurations are linked into one executable, which saves time.
    fn can_localise_symbols(&self, _compiler: &str) -> bool {
        false
    }

    /// The name and text of a header that GCC can precompile once for all builds of this file.
    fn header_to_precompile(&self, _lines: &[Line]) -> Option<(&'static str, String)> {
        None
    }

    // Deciding which scalars are results. Positions are indices into `code.tokens`.

    /// The loop whose counter is named at `at`, if that loop always runs to its end.
    fn counted_loop(&self, code: &RegionCode, at: usize) -> Option<Range<usize>>;

    /// The end of the code to which `code.directives[index]` applies.
    fn construct_end(&self, code: &RegionCode, index: usize) -> Option<usize>;
}
