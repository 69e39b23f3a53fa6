//! Puts the lines of included Fortran files in place of the lines that include them.
//!
//! An included file may declare a procedure's constants and variables, which the tuner must treat
//! as the procedure's own.

use std::path::PathBuf;

use super::lines::read;
use crate::frontend::file::SourceFile;
use crate::frontend::lines::{self, Line, LineKind};
use crate::limits::MAX_EXPANDED_LINES;
use crate::{ErrorKind, Result, files};

/// Expands the includes that are found in `folders`. Any other, such as the compiler's own
/// `omp_lib.h`, is left to the compiler.
pub fn expand(file: &mut SourceFile, folders: &[PathBuf]) -> Result<()> {
    let mut expanded = Vec::new();
    for (at, place) in file.lines.iter().enumerate() {
        // The lines still to expand, each with the chain of files that included it.
        let mut pending = vec![(place.clone(), Vec::new())];
        while let Some((line, mut around)) = pending.pop() {
            let Some((path, inside)) =
                included(&line, folders).filter(|it| !around.contains(&it.0))
            else {
                let (number, bytes) = (place.number, place.bytes.clone());
                expanded.push(Line { number, bytes, ..line });
                continue;
            };
            if expanded.len() > MAX_EXPANDED_LINES {
                let message =
                    format!("with its includes, the file has over {MAX_EXPANDED_LINES} lines");
                return Err(file.error(ErrorKind::Source, at, message));
            }
            file.included.insert(path.clone());
            around.push(path);
            let inside = inside.into_iter().filter(|line| line.kind != LineKind::Marker);
            pending.extend(inside.rev().map(|line| (line, around.clone())));
        }
    }
    file.lines = expanded;
    Ok(())
}

/// The file that `line` includes, and its lines. An `#include` of a file that holds only macros is
/// left to the preprocessor.
fn included(line: &Line, folders: &[PathBuf]) -> Option<(PathBuf, Vec<Line>)> {
    let name = line.included_name()?;
    let path = folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())?;
    let inside = read(&lines::normalise(&files::read_text(&path).ok()?));
    (line.is_code() || inside.iter().any(Line::is_code)).then_some((path, inside))
}
