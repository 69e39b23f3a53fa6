//! Writes logical lines back as source text.
//!
//! Each line is preceded by a `#line`, so that the compiler's errors point into the user's file.
//! The writer also defines the macro of each override, and hides it where it would do harm.

use super::file::SourceFile;
use super::interface::FrontEnd;
use super::lines::{Line, LineKind};
use super::overrides::{Override, VALUE_PREFIX};
use super::program::{BuildMode, ProgramSpec};
use super::properties::Properties;
use crate::tokens;

pub struct Writer<'a> {
    pub text: String,
    /// The names that the generated function declares. It is set while that function is written.
    pub locals: Option<Vec<&'a str>>,
    front_end: &'a dyn FrontEnd,
    quoted_path: String,
    overrides: &'a [Override],
    /// The program that is being written. The input of the preprocessor probe has none.
    spec: Option<&'a ProgramSpec<'a>>,
}

impl<'a> Writer<'a> {
    pub fn for_program(front_end: &'a dyn FrontEnd, spec: &'a ProgramSpec) -> Self {
        Self { spec: Some(spec), ..Self::new(front_end, spec.file, &spec.overrides) }
    }

    pub fn new(front_end: &'a dyn FrontEnd, file: &SourceFile, overrides: &'a [Override]) -> Self {
        let path = file.path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        let quoted_path = format!("\"{}\"", path.replace(char::is_control, "?"));
        let text = "#define kernel_tuner 1\n#define wakeline_tuner 1\n".into();
        let mut writer = Self { text, locals: None, front_end, quoted_path, overrides, spec: None };
        for it in overrides {
            writer.text += &format!("#define {VALUE_PREFIX}{} {}\n", it.name, it.value);
            writer.define(it);
        }
        writer
    }

    fn define(&mut self, Override { name, value, .. }: &Override) {
        self.text += &format!("#undef {name}\n#define {name} {value}\n");
    }

    /// Runs `write` with the macros that `is_hidden` picks undefined.
    pub fn hiding(&mut self, is_hidden: impl Fn(&Override) -> bool, write: impl FnOnce(&mut Self)) {
        let hidden: Vec<_> = self.overrides.iter().filter(|it| is_hidden(it)).collect();
        hidden.iter().for_each(|it| self.text += &format!("#undef {}\n", it.name));
        write(self);
        hidden.iter().for_each(|it| self.define(it));
    }

    /// Writes `line`, which stands for the line with this index in the file.
    pub fn line(&mut self, index: usize, line: &Line) {
        let Properties { lexicon, member_operators, .. } = *self.front_end.properties();
        let is_overridden = |name| self.overrides.iter().any(|it| it.name == name);
        match (line.kind, line.command()) {
            (LineKind::Marker, _) => {}
            (LineKind::Directive(_), _)
                if self.spec.is_some_and(|it| it.mode == BuildMode::Serial) => {}
            _ if line.macro_name().is_some_and(is_overridden) => {}
            // A header such as `<vector>` would break if a parameter named `size` were a macro.
            _ if line.includes_standard_header() => self.hiding(|_| true, |it| it.put(line)),
            (_, Some(("pragma", rest))) => match self.front_end.expand_pragma(rest, self.overrides)
            {
                Some(expanded) => self.put(&line.with_text(format!("pragma {expanded}"))),
                None => self.put(line),
            },
            (_, Some((command, _))) => {
                self.put(line);
                // The header may have redefined a macro.
                if command == "include" {
                    self.overrides.iter().for_each(|it| self.define(it));
                }
            }
            _ => {
                let words = tokens::split(&line.text, lexicon);
                let locals = self.locals.clone();
                let is_hidden = |it: &Override| {
                    let names_member =
                        |pair: &[&str]| member_operators.contains(&pair[0]) && pair[1] == it.name;
                    let is_declared = match &locals {
                        Some(locals) => {
                            locals.iter().any(|local| lexicon.same_name(local, &it.name))
                        }
                        None => it.hidden_in.iter().any(|lines| lines.contains(&index)),
                    };
                    words.windows(2).any(names_member)
                        || (is_declared && words.contains(&&*it.name))
                };
                self.hiding(is_hidden, |writer| writer.put(line));
            }
        }
    }

    /// Writes generated code. The compiler reports errors in it at the region's `start` marker.
    pub fn generated(&mut self, text: &str) {
        let spec = self.spec.expect("only a program has generated code");
        self.generated_at(spec.region.start, spec.lines[spec.region.start].number, text);
    }

    /// Writes generated code in place of the line that has this index and this number.
    pub fn generated_at(&mut self, index: usize, number: usize, text: &str) {
        for line in self.front_end.read_lines(text) {
            self.line(index, &Line { number, ..line });
        }
    }

    fn put(&mut self, line: &Line) {
        self.text += &format!("#line {} {}\n", line.number, self.quoted_path);
        self.text += &match line.kind {
            LineKind::Preprocessor => format!("#{}\n", line.text),
            kind => self.front_end.format_line(kind, &line.text),
        };
    }
}
