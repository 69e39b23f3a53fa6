//! Finds the blocks of a file by pairing each opening marker with its `stop`.

use std::collections::HashMap;
use std::ops::Range;

use super::file::SourceFile;
use super::lines::LineKind;
use super::marker::{self, Marker};
use super::properties::Properties;
use crate::{ErrorKind, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BlockKind {
    Region,
    SetUp,
    TearDown,
}

/// The lines between an opening marker and its `stop`.
#[derive(Debug)]
pub struct Block {
    pub kind: BlockKind,
    pub marker: Marker,
    /// The indices of the lines of its two markers.
    pub start: usize,
    pub stop: usize,
}

impl Block {
    pub fn inside(&self) -> Range<usize> {
        self.start + 1..self.stop
    }

    pub fn text<'a>(&self, file: &'a SourceFile) -> &'a str {
        &file.text[file.lines[self.start].bytes.end..file.lines[self.stop].bytes.start]
    }

    /// Whether each preprocessor conditional in the block both starts and ends there.
    pub fn is_balanced(&self, file: &SourceFile) -> bool {
        let mut steps = file.lines[self.inside()].iter().filter_map(|line| line.nesting());
        steps.try_fold(0, |depth, step| (depth > 0 || step > 0).then_some(depth + step)) == Some(0)
    }

    /// The lines to copy into a program. Half of a conditional cannot be copied, so a block that is
    /// not balanced gives only its active lines, without the conditionals.
    pub fn lines(&self, file: &SourceFile, active: &[bool]) -> Vec<usize> {
        let is_balanced = self.is_balanced(file);
        let is_copied =
            |&at: &usize| is_balanced || (active[at] && file.lines[at].nesting().is_none());
        self.inside().filter(is_copied).collect()
    }
}

/// The blocks among the active lines, in order.
pub fn pair(file: &SourceFile, active: &[bool], language: &Properties) -> Result<Vec<Block>> {
    let error = |line, message: String| file.error(ErrorKind::Source, line, message);
    let mut blocks = Vec::new();
    let mut names = HashMap::new();
    let mut open: Option<Block> = None;
    for (at, line) in file
        .lines
        .iter()
        .enumerate()
        .filter(|&(at, line)| line.kind == LineKind::Marker && active[at])
    {
        let marker = marker::parse(&line.text, language).map_err(|cause| error(at, cause))?;
        let kind = match (&marker, open.take()) {
            (Marker::Stop, Some(block)) => {
                blocks.push(Block { stop: at, ..block });
                continue;
            }
            (Marker::Stop, None) => return Err(error(at, "this `stop` closes nothing".into())),
            (_, Some(block)) => {
                let next = line.number;
                let message =
                    format!("this block has no `stop` before the next one, at line {next}");
                return Err(error(block.start, message));
            }
            (Marker::Initialize, None) => BlockKind::SetUp,
            (Marker::Deinitialize, None) => BlockKind::TearDown,
            (Marker::Start { name, .. }, None) => {
                if let Some(first) = names.insert(language.lexicon.key(name), line.number) {
                    let message = format!("line {first} already starts a region `{name}`");
                    return Err(error(at, message));
                }
                BlockKind::Region
            }
        };
        open = Some(Block { kind, marker, start: at, stop: at });
    }
    open.map_or(Ok(blocks), |block| Err(error(block.start, "this block has no `stop`".into())))
}
