//! Writes logical lines back as text that keeps their file name and line numbers.

use super::file::File;
use super::overrides::{Override, VALUE_PREFIX};
use crate::syntax::lines::{Kind, Line};
use crate::syntax::{Dialect, Language, fortran};
use crate::tokens;

pub struct Writer<'a> {
    pub text: String,
    /// Whether to leave out OpenACC and OpenMP directives.
    pub serial: bool,
    /// Inside the generated function: the names that it declares.
    pub locals: Option<Vec<&'a str>>,
    language: Language,
    quoted_path: String,
    overrides: &'a [Override],
}

impl<'a> Writer<'a> {
    pub fn new(file: &File, overrides: &'a [Override]) -> Self {
        let path = file.path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        let quoted_path = format!("\"{}\"", path.replace(char::is_control, "?"));
        let text = "#define kernel_tuner 1\n#define wakeline_tuner 1\n".into();
        let mut writer = Self {
            text,
            serial: false,
            locals: None,
            language: file.language,
            quoted_path,
            overrides,
        };
        for of in overrides {
            writer.text += &format!("#define {VALUE_PREFIX}{} {}\n", of.name, of.value);
            writer.define(of);
        }
        writer
    }

    fn define(&mut self, Override { name, value, .. }: &Override) {
        self.text += &format!("#undef {name}\n#define {name} {value}\n");
    }

    /// Runs `write` with the macros that `is_hidden` picks undefined.
    pub fn hiding(&mut self, is_hidden: impl Fn(&Override) -> bool, write: impl FnOnce(&mut Self)) {
        let hidden: Vec<_> = self.overrides.iter().filter(|of| is_hidden(of)).collect();
        hidden.iter().for_each(|of| self.text += &format!("#undef {}\n", of.name));
        write(self);
        hidden.iter().for_each(|of| self.define(of));
    }

    /// Writes the line that has this index in the file.
    pub fn line(&mut self, index: usize, line: &Line) {
        let is_overridden = |name| self.overrides.iter().any(|of| of.name == name);
        match (line.kind, line.command()) {
            (Kind::Tuner, _) => {}
            (Kind::Parallel(_), _) if self.serial => {}
            _ if line.macro_name().is_some_and(is_overridden) => {}
            // A parameter named `size` must not reach the standard library.
            (_, Some(("include", header)))
                if header.starts_with('<') && !header.contains(['.', '/']) =>
            {
                self.hiding(|_| true, |writer| writer.put(line.number, line.kind, &line.text));
            }
            // GCC expands no macro in this pragma.
            (_, Some(("pragma", rest)))
                if let ["GCC", "unroll", factor @ ..] = &tokens::split(rest, &tokens::CXX)[..] =>
            {
                let value = |word| self.overrides.iter().find(|of| of.name == word);
                let factor: Vec<_> =
                    factor.iter().map(|&word| value(word).map_or(word, |of| &of.value)).collect();
                let text = format!("pragma GCC unroll {}", factor.join(" "));
                self.put(line.number, line.kind, &text);
            }
            (_, Some((command, _))) => {
                self.put(line.number, line.kind, &line.text);
                if command == "include" {
                    self.overrides.iter().for_each(|of| self.define(of));
                }
            }
            _ => {
                let words = tokens::split(&line.text, self.language.syntax());
                let locals = self.locals.clone();
                let language = self.language;
                let is_hidden = |of: &Override| {
                    let is_member = words.windows(2).any(|pair| {
                        pair[1] == of.name
                            && (matches!(pair[0], "." | "->")
                                || (pair[0], language) == ("%", Language::Fortran))
                    });
                    let is_declared = match &locals {
                        Some(locals) => locals.iter().any(|local| language.same(local, &of.name)),
                        None => of.hidden_in.iter().any(|lines| lines.contains(&index)),
                    };
                    is_member || (is_declared && words.contains(&&*of.name))
                };
                self.hiding(is_hidden, |writer| writer.put(line.number, line.kind, &line.text));
            }
        }
    }

    /// Writes generated lines, which take the number of the line with this index.
    pub fn code(&mut self, index: usize, near: &Line, text: &str) {
        let text = crate::syntax::lines::read(text, self.language);
        text.into_iter().for_each(|line| self.line(index, &Line { number: near.number, ..line }));
    }

    fn put(&mut self, number: usize, kind: Kind, text: &str) {
        self.text += &format!("#line {number} {}\n", self.quoted_path);
        self.text += &match (kind, self.language) {
            (Kind::Preprocessor, _) => format!("#{text}\n"),
            (Kind::Parallel(model), language) => Dialect { language, model }.line(text),
            (Kind::Conditional, _) => fortran::wrap("!$ ", text),
            (Kind::Code, Language::Fortran) => fortran::wrap("", text),
            _ => format!("{text}\n"),
        };
    }
}
