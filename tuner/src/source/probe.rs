//! Asks the compiler's preprocessor which lines are active and what each size expands to.
//!
//! Sizes and active regions depend on macros, conditionals, headers and flags, and only the
//! compiler reads those as the real build does. So the probe puts a query in place of each argument
//! and a mark after each conditional, preprocesses the file once, and evaluates what comes back.
//! That is why even listing the regions of a file needs the compiler and the file's headers.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::compiler::{Compiler, scratch};
use super::options::Options;
use super::overrides;
use crate::frontend::argument::{ResolvedArgument, ResolvedArguments};
use crate::frontend::constants::{QUERY, SIZE};
use crate::frontend::file::SourceFile;
use crate::frontend::lines::{Line, LineKind};
use crate::frontend::marker::{self, Marker};
use crate::frontend::overrides::{Override, VALUE_PREFIX};
use crate::frontend::writer::Writer;
use crate::languages::Language;
use crate::{Error, ErrorKind, Result, tokens};

/// This mark and a line index follow each line of a conditional. The mark reaches the output only
/// if the lines after it are active.
const ACTIVE_MARK: &str = "wakeline_live";

#[derive(Debug)]
pub struct Probe {
    /// Whether each line is active.
    pub active: Vec<bool>,
    /// The evaluated arguments of each `start` marker.
    pub arguments: ResolvedArguments,
    /// The value of the `extra` size that `run` was given.
    pub extra: ResolvedArgument,
    /// The headers that the file includes, other than system headers.
    pub headers: BTreeSet<PathBuf>,
    /// How many bytes the system headers add to each compilation.
    pub system_bytes: usize,
}

impl Probe {
    /// Preprocesses the file. `extra` is one more size to evaluate, as if at the end of the file.
    pub fn run(
        file: &SourceFile,
        options: &Options,
        compiler: &Compiler,
        extra: Option<&str>,
    ) -> Result<Self> {
        let folder = scratch()?;
        let (language, front_end) = (compiler.language, compiler.language.front_end());
        let name = compiler.write_source(folder.path(), &input(file, language, options, extra)?)?;
        let printed = compiler.run(folder.path(), &["-E".as_ref(), name.as_ref()])?;
        let output = Output::new(&printed.map_err(|cause| {
            let message = format!("cannot preprocess {}:\n{cause}", file.path.display());
            Error::new(ErrorKind::Source, message)
        })?);

        let mut in_active_branch = true;
        let is_active = |(at, line): (usize, &Line)| {
            in_active_branch = if line.nesting().is_some() {
                output.active.contains(&at)
            } else {
                in_active_branch
            };
            in_active_branch
        };
        let active = file.lines.iter().enumerate().map(is_active).collect();

        // Inactive `#include` lines count too, since another configuration may make them active.
        let quoted =
            file.lines.iter().filter_map(|line| Some(file.folder().join(line.included_name()?)));
        let headers =
            output.headers.into_iter().chain(quoted).chain(file.included.clone()).collect();

        let lines = front_end.read_lines(&output.text);
        let mut arguments = front_end.resolve_arguments(&lines, &options.parameters);
        let extra =
            arguments.remove(&file.lines.len()).and_then(|mut list| list.pop()).unwrap_or_default();
        Ok(Self { active, arguments, extra, headers, system_bytes: output.system_bytes })
    }
}

/// The preprocessor's input: the file, with a query in place of each argument. The parameters are
/// undefined in queries and in the definitions of constants. So their names survive in the output,
/// and a size that depends on a parameter is noticed.
fn input(
    file: &SourceFile,
    language: Language,
    options: &Options,
    extra: Option<&str>,
) -> Result<String> {
    let (lines, overrides) =
        overrides::apply(&file.lines, language, &options.dimensions, &options.parameters)?;
    let mut writer = Writer::new(language.front_end(), file, &overrides);
    for (name, _) in options.parameters.iter() {
        writer.text += &format!("#undef {VALUE_PREFIX}{name}\n");
    }
    let is_parameter = |it: &Override| options.parameters.get(&it.name).is_some();
    let query = |writer: &mut Writer, at: usize, ty: &str, size: &str| {
        let text = format!("{QUERY} {at} {ty} {SIZE} {};\n", size.replace(char::is_control, " "));
        writer.hiding(is_parameter, |writer| writer.text += &text);
    };
    for (at, line) in lines.iter().enumerate() {
        if line.kind == LineKind::Marker
            && let Ok(Marker::Start { arguments, .. }) =
                marker::parse(&line.text, language.properties())
        {
            for argument in arguments {
                query(&mut writer, at, &argument.ty.base, argument.size.as_deref().unwrap_or("0"));
            }
        } else if line.is_code() && defines_constants(line, language) {
            writer.hiding(is_parameter, |writer| writer.line(at, line));
        } else if line.is_code() || line.kind == LineKind::Preprocessor {
            writer.line(at, line);
        }
        if line.nesting().is_some() {
            writer.text += &format!("{ACTIVE_MARK} {at}\n");
        }
    }
    if let Some(size) = extra {
        query(&mut writer, lines.len(), "int", size);
    }
    Ok(writer.text)
}

fn defines_constants(line: &Line, language: Language) -> bool {
    let keywords = language.properties().constant_keywords;
    let is_keyword = |word: &str| keywords.iter().any(|it| word.eq_ignore_ascii_case(it));
    tokens::split(&line.text, language.lexicon()).into_iter().any(is_keyword)
}

/// What the preprocessor printed, without the system's headers.
#[derive(Default)]
struct Output {
    text: String,
    active: HashSet<usize>,
    headers: Vec<PathBuf>,
    system_bytes: usize,
}

impl Output {
    fn new(printed: &str) -> Self {
        let mut output = Self::default();
        let (mut system_files, mut in_system_file) = (HashSet::new(), false);
        for line in printed.split_inclusive('\n') {
            if line.starts_with("# ")
                && let Some((path, flags)) = line_origin(line)
            {
                // Flag 1 says that a file starts here, and flag 3 that it is a system header.
                match (flags.contains('1'), flags.contains('3')) {
                    (true, true) => _ = system_files.insert(path),
                    (true, false) => {
                        output.headers.push(path.replace("\\\"", "\"").replace("\\\\", "\\").into())
                    }
                    _ => {}
                }
                in_system_file = system_files.contains(path);
            } else if in_system_file {
                output.system_bytes += line.len();
            } else if let Some(index) = line.trim().strip_prefix(ACTIVE_MARK) {
                output.active.extend(index.trim().parse::<usize>());
            } else {
                output.text += line;
            }
        }
        output
    }
}

/// The path and the flags of a line such as `# 12 "sizes.h" 1 3`.
fn line_origin(line: &str) -> Option<(&str, &str)> {
    line.split_once('"')?.1.rsplit_once('"')
}
