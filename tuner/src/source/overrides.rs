//! Applies the values of dimensions and parameters to the lines of a file.

use crate::frontend::lines::{Line, LineKind};
use crate::frontend::overrides::{Edit, Override};
use crate::languages::Language;
use crate::{Config, Result};

/// Returns `lines` with the new values in their constants, and the macros to define.
pub fn apply(
    lines: &[Line],
    language: Language,
    dimensions: &Config,
    parameters: &Config,
) -> Result<(Vec<Line>, Vec<Override>)> {
    let mut overrides = Override::list(dimensions, parameters)?;
    if overrides.is_empty() {
        return Ok((lines.to_vec(), overrides));
    }
    let markers = Vec::from_iter((0..lines.len()).filter(|&at| lines[at].kind == LineKind::Marker));
    let edits = language.front_end().apply_overrides(lines, &markers, &mut overrides);
    Ok((Edit::apply(edits, lines), overrides))
}
