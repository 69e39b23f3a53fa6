//! The front end for C++, and for C that is valid as C++.

mod constants;
mod declarations;
mod host;
mod lines;
mod loops;
mod outline;
mod overrides;
mod program;

use std::ops::Range;

use crate::frontend::argument::{Argument, ResolvedArguments};
use crate::frontend::lines::{Line, LineKind};
use crate::frontend::overrides::{Edit, Override};
use crate::frontend::program::ProgramSpec;
use crate::frontend::region_code::RegionCode;
use crate::frontend::types::Shape;
use crate::frontend::writer::Writer;
use crate::frontend::{FrontEnd, Properties};
use crate::{Config, Result};

const PROPERTIES: Properties = Properties {
    names: &["c++", "cxx", "cpp", "c"],
    extensions: &["c", "cc", "cp", "cpp", "cxx", "c++", "h", "hh", "hpp", "hxx"],
    unsupported: None,
    default_compiler: "g++",
    generated_file: "wakeline_unit.cpp",
    lexicon: &lines::LEXICON,
    max_columns: usize::MAX,
    line_ends_statement: false,
    member_operators: &[".", "->"],
    constant_keywords: &["const", "constexpr", "enum"],
    example_array_type: "const float*",
    timing_code: (
        "auto kt_timing_start = std::chrono::steady_clock::now();\n",
        "auto kt_timing_end = std::chrono::steady_clock::now();\n\
         std::chrono::duration<float, std::milli> elapsed_time = kt_timing_end - kt_timing_start;\n\
         return elapsed_time.count();\n",
    ),
};

pub struct Cxx;

impl FrontEnd for Cxx {
    fn properties(&self) -> &'static Properties {
        &PROPERTIES
    }

    fn read_lines(&self, text: &str) -> Vec<Line> {
        lines::read(text)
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
            LineKind::Directive(model) => format!("#pragma {} {text}\n", model.word()),
            _ => format!("{text}\n"),
        }
    }

    fn expand_pragma(&self, text: &str, all: &[Override]) -> Option<String> {
        overrides::expand_unroll(text, all)
    }

    fn array_section(&self, name: &str, shape: &Shape) -> String {
        format!("{name}[:{}]", shape.count())
    }

    fn signature(&self, name: &str, arguments: &[Argument]) -> Result<String> {
        let declare = |it: &Argument| {
            let pointer = if it.ty().is_array() { " * restrict" } else { "" };
            format!("{}{pointer} {}", it.ty().base, it.name())
        };
        Ok(format!("float {name}({})", Vec::from_iter(arguments.iter().map(declare)).join(", ")))
    }

    fn program(&self, spec: &ProgramSpec) -> Result<String> {
        Ok(program::write(spec, Writer::for_program(self, spec), program::Purpose::RunRegion))
    }

    fn layout_program(&self, spec: &ProgramSpec) -> Option<String> {
        Some(program::write(spec, Writer::for_program(self, spec), program::Purpose::PrintLayouts))
    }

    /// The standard headers with which the file starts. No macro of the file can affect those.
    fn header_to_precompile(&self, lines: &[Line]) -> Option<(&'static str, String)> {
        let is_standard = |line: &&Line| {
            let Some(("include", header)) = line.command() else { return false };
            ["<math.h>", "<omp.h>", "<openacc.h>", "<string.h>"].contains(&header)
                || header.starts_with("<std")
                || line.includes_standard_header()
        };
        let includes = lines.iter().take_while(is_standard);
        let text: String = includes.map(|line| format!("#{}\n", line.text)).collect();
        (!text.is_empty()).then_some(("standard.hpp", text))
    }

    fn counted_loop(&self, code: &RegionCode, at: usize) -> Option<Range<usize>> {
        loops::counted_loop(code, at)
    }

    fn construct_end(&self, code: &RegionCode, index: usize) -> Option<usize> {
        loops::statement_end(code, code.directives[index].0, 0)
    }
}
