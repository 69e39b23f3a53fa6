//! What a front end is given to write the program of one configuration.

use std::collections::HashMap;

use super::argument::Argument;
use super::blocks::{Block, BlockKind};
use super::file::SourceFile;
use super::lines::Line;
use super::overrides::Override;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BuildMode {
    Parallel,
    /// Without OpenACC and OpenMP directives, as the reference is built.
    Serial,
}

/// The directives that the tuner adds around and inside a region, as finished source text.
#[derive(Default)]
pub struct AddedDirectives {
    /// Copies the arrays to the device. It is empty for a region that does not offload.
    pub enter_data: String,
    /// The `present` clauses to append to lines of the region, by line index.
    pub present: HashMap<usize, String>,
    /// Waits for asynchronous work.
    pub wait: String,
    /// Copies the arrays back.
    pub exit_data: String,
}

pub struct ProgramSpec<'a> {
    pub file: &'a SourceFile,
    /// The file's lines, with the overrides applied to their constants.
    pub lines: Vec<Line>,
    /// Whether each line is active.
    pub active: &'a [bool],
    /// All blocks of the file.
    pub blocks: &'a [Block],
    /// The region to tune.
    pub region: &'a Block,
    pub arguments: &'a [Argument],
    pub overrides: Vec<Override>,
    pub added: AddedDirectives,
    pub mode: BuildMode,
}

impl<'a> ProgramSpec<'a> {
    /// The lines of `block` to copy into the program.
    pub fn lines_of(&self, block: &Block) -> Vec<usize> {
        block.lines(self.file, self.active)
    }

    pub fn blocks_of(&self, kind: BlockKind) -> impl Iterator<Item = &'a Block> + use<'a> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    /// The blocks that the generated function runs, in order: set-up, the region, tear-down.
    pub fn blocks_to_run(&self) -> impl Iterator<Item = &'a Block> + use<'a> {
        let set_up = self.blocks_of(BlockKind::SetUp);
        set_up.chain([self.region]).chain(self.blocks_of(BlockKind::TearDown))
    }

    /// Whether each line lies inside some block.
    pub fn in_block(&self) -> Vec<bool> {
        let mut inside = vec![false; self.lines.len()];
        self.blocks.iter().for_each(|block| inside[block.inside()].fill(true));
        inside
    }

    /// The names that mean a variable inside the generated function, even if an override has the
    /// same name: the arguments, and what the blocks declare.
    pub fn locals(&self) -> Vec<&str> {
        let is_run = |at: &usize| self.blocks_to_run().any(|block| block.inside().contains(at));
        let declared = self.overrides.iter().filter(|it| it.declared_at.iter().any(is_run));
        self.arguments.iter().map(Argument::name).chain(declared.map(|it| &*it.name)).collect()
    }
}
