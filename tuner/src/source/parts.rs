//! What the C++ and Fortran programs have in common.

use std::collections::HashSet;

use super::blocks::{Block, Role};
use super::overrides::Override;
use super::writer::Writer;
use super::{Region, Source};
use crate::syntax::lines::{Kind, Line};
use crate::syntax::{Dialect, Language, Shape};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Build {
    Parallel,
    /// Without its OpenACC and OpenMP directives.
    Serial,
    /// C++ that reports the layout of each argument's type, and does not run the region.
    Layout,
}

pub struct Parts<'a> {
    pub source: &'a Source,
    pub region: &'a Region,
    pub block: &'a Block,
    /// The file's lines, with dimensions and parameters in place.
    pub lines: Vec<Line>,
    pub overrides: &'a [Override],
    /// The arrays to move. A region that runs on the host has none.
    pub moved: Vec<(&'a str, Shape)>,
    pub build: Build,
}

impl<'a> Parts<'a> {
    pub fn is_live(&self, line: usize) -> bool {
        self.source.probe.live[line]
    }

    pub fn lines_of(&self, block: &Block) -> Vec<usize> {
        block.lines(&self.source.file, &self.source.probe.live)
    }

    /// The blocks of the generated function, in order.
    pub fn blocks(&self) -> impl Iterator<Item = &'a Block> + use<'a> {
        let source = self.source;
        source.with_role(Role::SetUp).chain([self.block]).chain(source.with_role(Role::TearDown))
    }

    /// The block that each line lies in.
    pub fn block_of_lines(&self) -> Vec<Option<&'a Block>> {
        let mut blocks = vec![None; self.lines.len()];
        self.source.blocks.iter().for_each(|block| blocks[block.inside()].fill(Some(block)));
        blocks
    }

    /// The names that mean a variable inside the generated function, even if a macro has them too.
    pub fn locals(&self) -> Vec<&'a str> {
        let is_local = |of: &&Override| {
            self.blocks().any(|block| of.declared_at.iter().any(|at| block.inside().contains(at)))
        };
        let declared = self.overrides.iter().filter(is_local).map(|of| &*of.name);
        self.region.arguments().iter().map(|argument| argument.name()).chain(declared).collect()
    }

    /// Writes generated code. A compiler blames the `start` directive for errors in it.
    pub fn code(&self, writer: &mut Writer, text: &str) {
        writer.code(self.block.start, &self.lines[self.block.start], text);
    }

    /// Writes those lines of the blocks that `select` picks, with the clock around the region.
    pub fn write_statements(&self, writer: &mut Writer, select: impl Fn(&Block) -> Vec<usize>) {
        let language = self.source.language();
        let call = |name| match language {
            Language::Cxx => format!("wakeline_{name}();\n"),
            Language::Fortran => format!("call wakeline_{name}()\n"),
        };
        let moves = |write: fn(Dialect, &str, &Shape) -> String| -> String {
            let dialect = self.region.dialect();
            self.moved
                .iter()
                .filter_map(|(name, shape)| Some(write(dialect?, name, shape)))
                .collect()
        };
        for block in self.blocks() {
            let is_region = block.role == Role::Region;
            if is_region {
                self.code(writer, &(moves(Dialect::enter_data) + &call("start")));
            }
            for at in select(block) {
                let line = &self.lines[at];
                let present =
                    line.present_clauses(language, if is_region { &self.moved } else { &[] });
                writer.line(at, &Line { text: line.text.clone() + &present, ..line.clone() });
            }
            if is_region {
                let wait = self.region.dialect().map(Dialect::wait).unwrap_or_default();
                self.code(writer, &(wait + &call("stop") + &moves(Dialect::exit_data)));
            }
        }
    }

    /// Writes the rest of the file, and calls `function` before the line with index `place`.
    /// `keep` writes or drops each line that is not the preprocessor's.
    pub fn write_around<'w>(
        &self,
        writer: &mut Writer<'w>,
        place: usize,
        mut keep: impl FnMut(&mut Writer<'w>, usize),
        function: impl FnOnce(&mut Writer<'w>),
    ) {
        let own =
            if self.block.is_balanced(&self.source.file) { self.block.inside() } else { 0..0 };
        // A macro that is undefined after the region must outlive the generated function.
        let mut undefined = HashSet::new();
        let is_late = |&at: &usize| {
            let line = &self.lines[at];
            if line.command().is_some_and(|(command, _)| command == "undef") {
                undefined.insert(line.macro_name());
            }
            undefined.contains(&line.macro_name())
        };
        let late: Vec<_> =
            (self.block.stop..place).filter(|&at| self.is_live(at)).filter(is_late).collect();

        let mut write = |writer: &mut Writer<'w>, at: usize| match self.lines[at].command() {
            Some(("include", header)) if header.starts_with('<') => {
                writer.line(at, &self.lines[at])
            }
            Some(_) if own.contains(&at) => {}
            Some(("pragma" | "include", _)) | None => keep(writer, at),
            Some(_) => writer.line(at, &self.lines[at]),
        };
        (0..place).filter(|at| !late.contains(at)).for_each(|at| write(writer, at));
        function(writer);
        writer.locals = None;
        let rest = late.iter().copied().chain(place..self.lines.len());
        rest.filter(|&at| self.lines[at].kind != Kind::Tuner).for_each(|at| write(writer, at));
    }
}
