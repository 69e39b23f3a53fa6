//! Gives dimensions and parameters their values where a macro alone cannot, in Fortran code.

use super::declarations::Declaration;
use super::lines::words;
use super::outline::{Outline, UnitKind};
use crate::frontend::lines::Line;
use crate::frontend::overrides::{Edit, Override, VALUE_PREFIX};
use crate::tokens;

pub fn apply(lines: &[Line], markers: &[usize], overrides: &mut [Override]) -> Vec<Edit> {
    let outline = Outline::new(lines, |_| true);
    let around_markers: Vec<_> = markers.iter().flat_map(|&at| outline.around(at)).collect();
    let mut edits = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let words = words(line);
        let Some(declaration) = Declaration::parse(&words, outline.kinds[at]) else { continue };
        let unit = &outline.units[outline.unit_of[at]];
        let is_module = unit.kind == UnitKind::Module;
        for Override { name, hidden_in, declared_at, .. } in &mut *overrides {
            if declaration.entities.iter().any(|entity| entity[0].eq_ignore_ascii_case(name)) {
                // Any later unit may import the names of a module.
                let end = if is_module { lines.len() } else { unit.lines.end };
                hidden_in.push(unit.lines.start..end);
                declared_at.push(at);
            }
        }
        for (constant, value) in declaration.constants().filter(|(_, value)| !value.is_empty()) {
            if let Some(Override { name, .. }) =
                overrides.iter().find(|it| it.name.eq_ignore_ascii_case(constant))
                && (is_module || around_markers.contains(&outline.unit_of[at]))
            {
                let value = tokens::span(&line.text, value);
                edits.push(Edit::of_token(lines, at, value, format!("{VALUE_PREFIX}{name}")));
            }
        }
    }
    edits
}
