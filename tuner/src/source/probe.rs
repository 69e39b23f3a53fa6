//! Asks the compiler's preprocessor which lines count and what each size expands to.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::Options;
use super::constants::{self, ANSWER, QUERY, Resolved};
use super::file::File;
use super::overrides::{self, VALUE_PREFIX};
use super::writer::Writer;
use crate::compiler::{Compiler, scratch};
use crate::syntax::lines::{self, Kind, Line};
use crate::syntax::marker::{self, Marker};
use crate::{Error, ErrorKind, Result, tokens};

/// Follows each conditional, with its index. It is in the output if the lines after it count.
const LIVE: &str = "wakeline_live";

#[derive(Debug)]
pub struct Probe {
    /// Whether each line survives the conditionals.
    pub live: Vec<bool>,
    /// The arguments of each `start` line.
    pub arguments: HashMap<usize, Vec<Resolved>>,
    /// The size that was asked for besides.
    pub extra: Resolved,
    /// The user's headers.
    pub headers: BTreeSet<PathBuf>,
    /// How much the system's headers add to each compilation.
    pub system_bytes: usize,
}

impl Probe {
    pub fn run(
        file: &File,
        options: &Options,
        compiler: &Compiler,
        extra: Option<&str>,
    ) -> Result<Self> {
        let folder = scratch()?;
        let name = compiler.write_source(folder.path(), &input(file, options, extra)?)?;
        let output =
            compiler.run(folder.path(), &["-E".as_ref(), name.as_ref()])?.map_err(|cause| {
                Error::new(
                    ErrorKind::Source,
                    format!("cannot preprocess {}:\n{cause}", file.path.display()),
                )
            })?;
        let output = Output::new(&output);

        let mut counts = true;
        let is_live = |(at, line): (usize, &Line)| {
            counts = if line.nesting().is_some() { output.live.contains(&at) } else { counts };
            counts
        };
        let live = file.lines.iter().enumerate().map(is_live).collect();

        // Another configuration may include a header that this one does not.
        let quoted =
            file.lines.iter().filter_map(|line| Some(file.folder().join(line.included_name()?)));
        let headers =
            output.headers.into_iter().chain(quoted).chain(file.included.clone()).collect();

        let lines = lines::read(&output.text, file.language);
        let mut arguments = constants::resolve(&lines, file.language, &options.parameters);
        let extra =
            arguments.remove(&file.lines.len()).and_then(|mut list| list.pop()).unwrap_or_default();
        Ok(Self { live, arguments, extra, headers, system_bytes: output.system_bytes })
    }
}

/// The file, with a query in place of each argument. Wherever a size could come from, the
/// parameters are undefined, so that a size which depends on one is noticed.
fn input(file: &File, options: &Options, extra: Option<&str>) -> Result<String> {
    let (lines, overrides) = overrides::apply(file, &options.dimensions, &options.parameters)?;
    let mut writer = Writer::new(file, &overrides);
    options
        .parameters
        .iter()
        .for_each(|(name, _)| writer.text += &format!("#undef {VALUE_PREFIX}{name}\n"));
    let is_parameter = |of: &overrides::Override| options.parameters.get(&of.name).is_some();
    let query = |writer: &mut Writer, at: usize, ty: &str, size: &str| {
        let text = format!("{QUERY} {at} {ty} {ANSWER} {};\n", size.replace(char::is_control, " "));
        writer.hiding(is_parameter, |writer| writer.text += &text);
    };
    for (at, line) in lines.iter().enumerate() {
        if line.kind == Kind::Tuner
            && let Ok(Marker::Start { arguments, .. }) = marker::parse(&line.text, file.language)
        {
            for argument in arguments {
                query(&mut writer, at, &argument.ty.base, argument.size.as_deref().unwrap_or("0"));
            }
        } else if line.is_code() && defines_constants(line) {
            writer.hiding(is_parameter, |writer| writer.line(at, line));
        } else if line.is_code() || line.kind == Kind::Preprocessor {
            writer.line(at, line);
        }
        if line.nesting().is_some() {
            writer.text += &format!("{LIVE} {at}\n");
        }
    }
    if let Some(size) = extra {
        query(&mut writer, lines.len(), "int", size);
    }
    Ok(writer.text)
}

fn defines_constants(line: &Line) -> bool {
    let is_keyword = |word: &str| {
        ["const", "constexpr", "enum", "parameter"].iter().any(|k| word.eq_ignore_ascii_case(k))
    };
    tokens::split(&line.text, &tokens::CXX).into_iter().any(is_keyword)
}

/// What the preprocessor printed, without the system's headers.
#[derive(Default)]
struct Output {
    text: String,
    live: HashSet<usize>,
    headers: Vec<PathBuf>,
    system_bytes: usize,
}

impl Output {
    fn new(printed: &str) -> Self {
        let mut output = Self::default();
        let (mut system_files, mut in_system_file) = (HashSet::new(), false);
        for line in printed.split_inclusive('\n') {
            if line.starts_with("# ")
                && let Some((path, flags)) = line_marker(line)
            {
                // Flag 1 enters a file, and flag 3 says that it is the system's.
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
            } else if let Some(index) = line.trim().strip_prefix(LIVE) {
                output.live.extend(index.trim().parse::<usize>());
            } else {
                output.text += line;
            }
        }
        output
    }
}

fn line_marker(line: &str) -> Option<(&str, &str)> {
    line.split_once('"')?.1.rsplit_once('"')
}
