//! Gives dimensions and parameters their values throughout a file.
//!
//! Each becomes a macro. Where the file declares a variable of that name, the macro is hidden, and
//! where it declares a constant that a region can see, the constant gets the new value.

use std::ops::Range;

use super::file::File;
use crate::syntax::Language;
use crate::syntax::cxx::{self, ScopeKind};
use crate::syntax::fortran::{self, Declaration, UnitKind};
use crate::syntax::lines::{Kind, Line};
use crate::{Config, Error, ErrorKind, Result, tokens};

/// A constant's new value is a macro with this prefix, which is never hidden.
pub const VALUE_PREFIX: &str = "wakeline_value_";

pub struct Override {
    pub name: String,
    pub value: String,
    /// The lines in which the name means a variable or a constant of the file.
    pub hidden_in: Vec<Range<usize>>,
    /// The lines that declare it.
    pub declared_at: Vec<usize>,
}

/// A replacement for some bytes of a line's text.
pub struct Edit {
    pub line: usize,
    pub bytes: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn of_token(lines: &[Line], line: usize, token: &str, text: impl Into<String>) -> Self {
        let start = tokens::offset(&lines[line].text, token);
        Self { line, bytes: start..start + token.len(), text: text.into() }
    }

    /// Applies edits that do not overlap.
    pub fn apply(mut edits: Vec<Self>, lines: &[Line]) -> Vec<Line> {
        let mut lines = lines.to_vec();
        edits.sort_by_key(|edit| std::cmp::Reverse(edit.bytes.start));
        for Self { line, bytes, text } in edits {
            lines[line].text.replace_range(bytes, &text);
        }
        lines
    }
}

/// The file's lines with the new values in its constants, and the macros to define.
pub fn apply(
    file: &File,
    dimensions: &Config,
    parameters: &Config,
) -> Result<(Vec<Line>, Vec<Override>)> {
    let mut overrides: Vec<Override> = Vec::new();
    for (name, value) in dimensions.iter().chain(parameters.iter()) {
        let value = value.to_string();
        let escapes = value.contains(['\n', '\r', '\0'])
            || value.contains("/*")
            || value.trim_end().ends_with('\\');
        if escapes || !tokens::is_name(name) {
            let message = format!("{name:?} with the value {value:?} cannot be a macro");
            return Err(Error::new(ErrorKind::Space, message));
        }
        overrides.retain(|earlier| earlier.name != name);
        overrides.push(Override {
            name: name.into(),
            value,
            hidden_in: vec![],
            declared_at: vec![],
        });
    }
    let markers: Vec<_> =
        (0..file.lines.len()).filter(|&at| file.lines[at].kind == Kind::Tuner).collect();
    let edits = match file.language {
        _ if overrides.is_empty() => Vec::new(),
        Language::Cxx => in_cxx(&file.lines, &markers, &mut overrides),
        Language::Fortran => in_fortran(&file.lines, &markers, &mut overrides),
    };
    Ok((Edit::apply(edits, &file.lines), overrides))
}

fn in_cxx(lines: &[Line], markers: &[usize], overrides: &mut [Override]) -> Vec<Edit> {
    let outline = cxx::Outline::new(lines, |_| true);
    let around_markers: Vec<_> = markers.iter().flat_map(|&at| outline.around(at)).collect();
    let line_after = |token: usize| outline.lines.get(token).map_or(lines.len(), |line| line + 1);
    let mut edits = Vec::new();
    for statement in &outline.statements {
        let words = &outline.tokens[statement.tokens.clone()];
        for Override { name, hidden_in, declared_at, .. } in &mut *overrides {
            if !words.contains(&&**name) || !cxx::declared(words).contains(&&**name) {
                continue;
            }
            let constant = cxx::constants(words).into_iter().find(|constant| constant.name == name);
            let in_prototype = constant.is_none() && tokens::find(words, name).is_none();
            let end = match statement.opens {
                None if in_prototype => statement.tokens.end,
                opened => outline.scopes[opened.unwrap_or(statement.scope)].close,
            };
            let first = outline.lines[statement.tokens.start];
            hidden_in.push(first..line_after(end));
            declared_at.push(first);

            let is_seen = outline.scopes[statement.scope].kind == ScopeKind::Namespace
                || around_markers.contains(&statement.scope);
            let value = constant.filter(|_| is_seen).map_or(&[][..], |constant| constant.value);
            let start = words
                .iter()
                .position(|word| value.first().is_some_and(|first| std::ptr::eq(*word, *first)));
            for (index, token) in value.iter().enumerate() {
                let line = outline.lines[statement.tokens.start + start.unwrap_or(0) + index];
                let text = if index == 0 { format!("{VALUE_PREFIX}{name}") } else { String::new() };
                edits.push(Edit::of_token(lines, line, token, text));
            }
        }
    }
    edits
}

fn in_fortran(lines: &[Line], markers: &[usize], overrides: &mut [Override]) -> Vec<Edit> {
    let outline = fortran::Outline::new(lines, |_| true);
    let around_markers: Vec<_> = markers.iter().flat_map(|&at| outline.around(at)).collect();
    let mut edits = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let words = fortran::words(line);
        let Some(declaration) = Declaration::parse(&words, outline.classes[at]) else { continue };
        let unit = &outline.units[outline.unit_of[at]];
        let is_module = unit.kind == UnitKind::Module;
        for Override { name, hidden_in, declared_at, .. } in &mut *overrides {
            if declaration.entities.iter().any(|entity| entity[0].eq_ignore_ascii_case(name)) {
                hidden_in
                    .push(unit.lines.start..if is_module { lines.len() } else { unit.lines.end });
                declared_at.push(at);
            }
        }
        for (constant, value) in declaration.constants().filter(|(_, value)| !value.is_empty()) {
            if let Some(Override { name, .. }) =
                overrides.iter().find(|of| of.name.eq_ignore_ascii_case(constant))
                && (is_module || around_markers.contains(&outline.unit_of[at]))
            {
                edits.push(Edit::of_token(
                    lines,
                    at,
                    tokens::span(&line.text, value),
                    format!("{VALUE_PREFIX}{name}"),
                ));
            }
        }
    }
    edits
}
