//! Pairs each opening directive with its `stop`.

use std::collections::HashMap;
use std::ops::Range;

use super::file::File;
use crate::syntax::Language;
use crate::syntax::lines::Kind;
use crate::syntax::marker::{self, Marker};
use crate::{ErrorKind, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Region,
    SetUp,
    TearDown,
}

#[derive(Debug)]
pub struct Block {
    pub role: Role,
    pub marker: Marker,
    /// The indices of its two directives.
    pub start: usize,
    pub stop: usize,
}

impl Block {
    pub fn inside(&self) -> Range<usize> {
        self.start + 1..self.stop
    }

    pub fn text<'a>(&self, file: &'a File) -> &'a str {
        &file.text[file.lines[self.start].bytes.end..file.lines[self.stop].bytes.start]
    }

    /// Whether each of its conditionals starts and ends inside it.
    pub fn is_balanced(&self, file: &File) -> bool {
        let mut steps = file.lines[self.inside()].iter().filter_map(|line| line.nesting());
        steps.try_fold(0, |depth, step| (depth > 0 || step > 0).then_some(depth + step)) == Some(0)
    }

    /// The lines to copy. A conditional that crosses its edge cannot be copied, so in such a block
    /// the conditionals are resolved.
    pub fn lines(&self, file: &File, live: &[bool]) -> Vec<usize> {
        let is_balanced = self.is_balanced(file);
        let is_copied =
            |&at: &usize| is_balanced || (live[at] && file.lines[at].nesting().is_none());
        self.inside().filter(is_copied).collect()
    }
}

pub fn pair(file: &File, live: &[bool]) -> Result<Vec<Block>> {
    let error = |line, message: String| file.error(ErrorKind::Source, line, message);
    let mut blocks = Vec::new();
    let mut names = HashMap::new();
    let mut open: Option<Block> = None;
    for (at, line) in
        file.lines.iter().enumerate().filter(|&(at, line)| line.kind == Kind::Tuner && live[at])
    {
        let marker = marker::parse(&line.text, file.language).map_err(|cause| error(at, cause))?;
        let role = match (&marker, open.take()) {
            (Marker::Stop, Some(block)) => {
                blocks.push(Block { stop: at, ..block });
                continue;
            }
            (Marker::Stop, None) => return Err(error(at, "this `stop` closes nothing".into())),
            (_, Some(block)) => {
                let message = format!(
                    "this block has no `stop` before the next one, at line {}",
                    line.number
                );
                return Err(error(block.start, message));
            }
            (Marker::Initialize, None) => Role::SetUp,
            (Marker::Deinitialize, None) => Role::TearDown,
            (Marker::Start { name, .. }, None) => {
                let key = if file.language == Language::Fortran {
                    name.to_lowercase()
                } else {
                    name.clone()
                };
                if let Some(first) = names.insert(key, line.number) {
                    return Err(error(
                        at,
                        format!("line {first} already starts a region `{name}`"),
                    ));
                }
                Role::Region
            }
        };
        open = Some(Block { role, marker, start: at, stop: at });
    }
    open.map_or(Ok(blocks), |block| Err(error(block.start, "this block has no `stop`".into())))
}
