//! Evaluates the constants of Fortran code, and from them the types and sizes of arguments.

use super::declarations::Declaration;
use super::lines::{LEXICON, words};
use super::outline::{Outline, StatementKind, UnitKind};
use super::types;
use crate::Value::{self, Int};
use crate::frontend::argument::ResolvedArguments;
use crate::frontend::constants::{ConstantTable, not_constant};
use crate::frontend::expression::{self, Extensions};
use crate::frontend::lines::Line;
use crate::frontend::types::{Element, Scalar};
use crate::{Config, tokens};

const EXTENSIONS: Extensions = Extensions { literal, cast: |_| None, call, predefined: named_kind };

/// Reads `.true.`, `.false.` or a number, whose exponent may be written with `d`.
fn literal(words: &[&str]) -> Option<(Value, usize)> {
    match words {
        [".", truth, ".", ..] => Some((Int(truth.eq_ignore_ascii_case("true").into()), 3)),
        [word, ..] if !tokens::is_name(word) && !word.contains(['x', 'X']) => {
            Some((expression::number(&word.replace(['d', 'D'], "e"))?, 1))
        }
        _ => None,
    }
}

fn call(name: &str, words: &[&str], values: &[Value]) -> Option<Value> {
    let kind = |is_wide| Some(Int(if is_wide { 8 } else { 4 }));
    match (name, words, values) {
        ("kind", [word], _) if !word.contains('_') && !tokens::is_name(word) => {
            kind(word.contains(['d', 'D']))
        }
        ("selected_real_kind", _, [Int(digits @ ..=15), ..]) => kind(*digits > 6),
        ("selected_int_kind", _, [Int(digits @ 5..=18)]) => kind(*digits > 9),
        ("dble", _, [value, ..]) => Some(expression::convert(value, Scalar::F64)),
        _ => None,
    }
}

/// The kinds that `iso_fortran_env` and `iso_c_binding` define.
fn named_kind(name: &str) -> Option<Value> {
    Some(Int(match name {
        "int8" | "c_bool" => 1,
        "int16" => 2,
        "int32" | "real32" => 4,
        "int64" | "real64" | "c_long_long" => 8,
        _ => Scalar::named(&[name.strip_prefix("c_")?])?.size() as i64,
    }))
}

pub fn resolve_arguments(lines: &[Line], parameters: &Config) -> ResolvedArguments {
    let mut table = ConstantTable::new(&LEXICON, &EXTENSIONS, parameters);
    let outline = Outline::new(lines, |_| true);
    for (at, line) in lines.iter().enumerate() {
        let (words, unit, scopes) = (words(line), outline.unit_of[at], outline.around(at));
        table.answer(&words, &scopes, |table, ty| element(table, ty, &scopes));
        if outline.kinds[at] == StatementKind::Use {
            for rename in words.windows(3).filter(|words| words[1] == "=>") {
                table.define(unit, rename[0], table.lookup(rename[2], &[]));
            }
        }
        let Some(declaration) = Declaration::parse(&words, outline.kinds[at]) else { continue };
        let ty = declaration.head.first().map(|word| match &*word.to_lowercase() {
            "real" | "double" => Scalar::F64,
            _ => Scalar::Signed(8),
        });
        for entity in declaration.entities.iter().filter(|_| !declaration.is_constant()) {
            table.define(unit, entity[0], Err(not_constant(entity[0])));
        }
        for (name, value) in declaration.constants() {
            let value = table.evaluate(value, &scopes, ty);
            if outline.units[unit].kind == UnitKind::Module {
                table.export(name, &value);
            }
            table.define(unit, name, value);
        }
    }
    table.answers
}

/// Evaluates the type of an argument, such as `real(dp)`, `complex*16` or C's `float`.
fn element(table: &ConstantTable, words: &[&str], scopes: &[usize]) -> Result<Element, String> {
    let lower: Vec<_> = words.iter().map(|word| word.to_lowercase()).collect();
    let lower: Vec<_> = lower.iter().map(String::as_str).collect();
    let kind = |kind: &[&str]| table.evaluate(kind, scopes, None).map(|kind| kind.as_int());
    let element = match lower[..] {
        ["double", "precision"] => types::intrinsic("real", Some(8)),
        ["complex", "*", bytes] => types::intrinsic("complex", kind(&[bytes, "/", "2"])?),
        [name, "*", bytes] => types::intrinsic(name, kind(&[bytes])?),
        [name, "(", "kind", "=", ref inside @ .., ")"] | [name, "(", ref inside @ .., ")"]
            if name != "type" =>
        {
            types::intrinsic(name, kind(inside)?)
        }
        [name] if let Some(element) = types::intrinsic(name, None) => Some(element),
        _ => Scalar::named(&lower).map(Element::Scalar),
    };
    element.ok_or_else(|| {
        let name = words.concat();
        format!("`{name}` is not a number type; declare other types in an `initialize` block")
    })
}
