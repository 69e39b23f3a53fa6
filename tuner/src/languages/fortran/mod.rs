//! The front end for free-form Fortran.

mod constants;
mod declarations;
mod host;
mod includes;
mod lines;
mod loops;
mod outline;
mod overrides;
mod program;
mod types;

use std::ops::Range;
use std::path::PathBuf;

use crate::frontend::argument::{Argument, ResolvedArguments};
use crate::frontend::file::SourceFile;
use crate::frontend::lines::{Line, LineKind};
use crate::frontend::overrides::{Edit, Override};
use crate::frontend::program::ProgramSpec;
use crate::frontend::region_code::RegionCode;
use crate::frontend::types::Shape;
use crate::frontend::writer::Writer;
use crate::frontend::{FrontEnd, Properties};
use crate::{Config, Result};

const PROPERTIES: Properties = Properties {
    names: &["fortran"],
    extensions: &["f90", "f95", "f03", "f08", "f18"],
    unsupported: Some((
        &["f", "for", "ftn", "f77"],
        "fixed-form Fortran is not supported; if it is free form, name the language",
    )),
    default_compiler: "gfortran",
    generated_file: "wakeline_unit.F90",
    lexicon: &lines::LEXICON,
    max_columns: lines::COLUMNS,
    line_ends_statement: true,
    // A `.` is no member operator: it closes operators such as `.lt.`, which any name may follow.
    member_operators: &["%"],
    constant_keywords: &["parameter", "enum"],
    example_array_type: "real(8)*",
    // The kind of the counters sets the clock's resolution: 64 bits give nanoseconds.
    timing_code: (
        "block\n\
         integer(selected_int_kind(18)) :: kt_timing_start, kt_timing_end, kt_rate\n\
         call system_clock(kt_timing_start, kt_rate)\n",
        "call system_clock(kt_timing_end)\n\
         timing = 1000d0 * (kt_timing_end - kt_timing_start) / kt_rate\n\
         end block\n",
    ),
};

pub struct Fortran;

impl FrontEnd for Fortran {
    fn properties(&self) -> &'static Properties {
        &PROPERTIES
    }

    fn read_lines(&self, text: &str) -> Vec<Line> {
        lines::read(text)
    }

    fn expand_includes(&self, file: &mut SourceFile, folders: &[PathBuf]) -> Result<()> {
        includes::expand(file, folders)
    }

    fn apply_overrides(
        &self,
        lines: &[Line],
        markers: &[usize],
        all: &mut [Override],
    ) -> Vec<Edit> {
        overrides::apply(lines, markers, all)
    }

    fn resolve_arguments(&self, lines: &[Line], parameters: &Config) -> ResolvedArguments {
        constants::resolve_arguments(lines, parameters)
    }

    fn format_line(&self, kind: LineKind, text: &str) -> String {
        match kind {
            LineKind::Directive(model) => lines::wrap(&format!("!${} ", model.word()), text),
            LineKind::OpenMpOnly => lines::wrap("!$ ", text),
            LineKind::Code => lines::wrap("", text),
            _ => format!("{text}\n"),
        }
    }

    fn array_section(&self, name: &str, shape: &Shape) -> String {
        format!("{name}({})", types::extents(shape, ":"))
    }

    fn signature(&self, name: &str, arguments: &[Argument]) -> Result<String> {
        let names = Vec::from_iter(arguments.iter().map(Argument::name)).join(", ");
        let head = lines::wrap("", &format!("function {name}({names}) result(timing)"));
        let dummies = arguments.iter().map(|it| types::declaration(it, it.name(), ", value"));
        let dummies: String = dummies.collect::<Result<_>>()?;
        Ok(format!("{head}use iso_c_binding\nimplicit none\n{dummies}real(c_float) :: timing\n"))
    }

    fn program(&self, spec: &ProgramSpec) -> Result<String> {
        program::write(spec, Writer::for_program(self, spec))
    }

    fn extra_flags(&self, compiler: &str) -> &'static [&'static str] {
        // Expanding a macro can make a line longer than it was written.
        if compiler.contains("gfortran") { &["-ffree-line-length-none"] } else { &[] }
    }

    fn can_localise_symbols(&self, compiler: &str) -> bool {
        compiler.contains("gfortran")
    }

    fn counted_loop(&self, code: &RegionCode, at: usize) -> Option<Range<usize>> {
        loops::counted_loop(code, at)
    }

    fn construct_end(&self, code: &RegionCode, index: usize) -> Option<usize> {
        loops::construct_end(code, index)
    }
}
