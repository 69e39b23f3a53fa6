//! Puts the text of included Fortran files in place of the lines that include them.
//!
//! They may declare a procedure's constants and variables, which the tuner must see as its own.

use std::path::PathBuf;

use super::file::File;
use crate::syntax::Language;
use crate::syntax::lines::{self, Kind, Line};
use crate::{ErrorKind, Result, files};

const MOST_LINES: usize = 1 << 20;

impl File {
    /// A file that is in none of `folders`, as the compiler's own are, is left to the compiler.
    pub fn expand_includes(&mut self, folders: &[PathBuf]) -> Result<()> {
        if self.language != Language::Fortran {
            return Ok(());
        }
        let mut expanded = Vec::new();
        for (at, place) in self.lines.iter().enumerate() {
            // Each line still to do, with the files that it lies in.
            let mut pending = vec![(place.clone(), Vec::new())];
            while let Some((line, mut around)) = pending.pop() {
                let Some((path, inside)) =
                    included(&line, folders).filter(|it| !around.contains(&it.0))
                else {
                    expanded.push(Line {
                        number: place.number,
                        bytes: place.bytes.clone(),
                        ..line
                    });
                    continue;
                };
                if expanded.len() > MOST_LINES {
                    let message =
                        format!("with its includes, the file has over {MOST_LINES} lines");
                    return Err(self.error(ErrorKind::Source, at, message));
                }
                self.included.insert(path.clone());
                around.push(path);
                let inside = inside.into_iter().filter(|line| line.kind != Kind::Tuner);
                pending.extend(inside.rev().map(|line| (line, around.clone())));
            }
        }
        self.lines = expanded;
        Ok(())
    }
}

/// The file that `line` includes, and its lines. A header of mere macros is the preprocessor's.
fn included(line: &Line, folders: &[PathBuf]) -> Option<(PathBuf, Vec<Line>)> {
    let name = line.included_name()?;
    let path = folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())?;
    let inside = lines::read(&lines::normalise(&files::read_text(&path).ok()?), Language::Fortran);
    (line.is_code() || inside.iter().any(Line::is_code)).then_some((path, inside))
}
