//! Writes the C++ file of one configuration.
//!
//! The file stays as it is, so that the region finds its headers, types and helpers. Only `main`
//! and the functions that hold blocks lose their bodies. The generated function follows the one
//! that held the region, in the same namespace.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::assemble::{Build, Parts};
use super::blocks::Role;
use super::overrides::Edit;
use super::writer::Writer;
use crate::syntax::cxx::{self, Outline, ScopeKind};
use crate::syntax::lines::{Kind, Line};
use crate::tokens;

const PRELUDE: &str =
    "extern \"C\" void wakeline_start(), wakeline_stop();\n#define main wakeline_unused_main\n";

pub fn write<'a>(parts: &Parts<'a>, writer: &mut Writer<'a>) {
    let mut block_of = parts.block_of_lines();
    let outline = Outline::new(&parts.lines, |at| parts.is_live(at) && block_of[at].is_none());
    let called = called_holders(parts, &outline);
    for block in &parts.source.blocks {
        if function_around(&outline, block.start).is_some_and(|scope| called.contains(&scope)) {
            block_of[block.inside()].fill(None);
        }
    }
    let (context, dropped) = without_bodies(parts, &outline, &called);
    writer.text += PRELUDE;
    if parts.build == Build::Layout {
        writer.hiding(|_| true, |writer| writer.text += include_str!("layout.hpp"));
    }

    // The function goes between two lines, so the line on which its host ends is cut in two.
    let around = outline.around(parts.block.start);
    let host =
        around.iter().rev().find(|&&scope| outline.scopes[scope].kind != ScopeKind::Namespace);
    let last_token = host.map(|&host| match &outline.scopes[host] {
        scope if scope.kind == ScopeKind::Class && scope.close < outline.tokens.len() => {
            outline.statement_at(scope.close + 1).tokens.end
        }
        scope => scope.close,
    });
    let (place, tail) =
        match last_token.map(|at| outline.lines.get(at).map(|&line| (line, outline.tokens[at]))) {
            None => (parts.block.stop, 0),
            Some(None) => (parts.lines.len(), 0),
            Some(Some((line, token))) => {
                let text = &parts.lines[line].text;
                (line + 1, text.len() - tokens::offset(text, token) - token.len())
            }
        };
    let cut = &context[place - 1];
    let (before, after) = cut.text.split_at(cut.text.len().saturating_sub(tail));
    let with_text = |text: &str| Line { text: text.into(), kind: Kind::Code, ..cut.clone() };

    let keep = |writer: &mut Writer, at: usize| match block_of[at] {
        // A header that a block includes at file scope is one that the file needs.
        Some(block)
            if block.role == Role::Region
                || !matches!(context[at].command(), Some(("include", _))) => {}
        _ if dropped[at] => {}
        _ if at + 1 == place && tail > 0 => writer.line(at, &with_text(before)),
        _ => writer.line(at, &context[at]),
    };
    parts.write_around(writer, place, keep, |writer| {
        write_function(parts, &outline, &around, writer);
        writer.locals = None;
        writer.line(place - 1, &with_text(after));
    });
    if parts.build == Build::Layout {
        writer.text += "#undef main\nextern \"C\" void wakeline_layouts();\nint main() { wakeline_layouts(); }\n";
    }
}

fn function_around(outline: &Outline, line: usize) -> Option<usize> {
    outline
        .around(line)
        .into_iter()
        .rfind(|&scope| outline.scopes[scope].kind == ScopeKind::Function)
}

/// The functions that hold other regions and that the generated function calls. They stay whole.
fn called_holders(parts: &Parts, outline: &Outline) -> HashSet<usize> {
    let words = |at: usize| tokens::split(&parts.lines[at].text, &tokens::CXX);
    let used: HashSet<_> =
        parts.blocks().flat_map(|block| block.inside()).flat_map(words).collect();
    let holders = parts
        .source
        .with_role(Role::Region)
        .filter_map(|block| function_around(outline, block.start));
    let own = function_around(outline, parts.block.start);
    holders.filter(|&scope| Some(scope) != own && used.contains(outline.name(scope))).collect()
}

/// The lines with some bodies emptied, and which lines lie wholly inside those.
fn without_bodies(
    parts: &Parts,
    outline: &Outline,
    called: &HashSet<usize>,
) -> (Vec<Line>, Vec<bool>) {
    let holders =
        parts.source.blocks.iter().filter_map(|block| function_around(outline, block.start));
    let holders = holders.filter(|scope| !called.contains(scope));
    let is_main = |&scope: &usize| {
        outline.scopes[scope].kind == ScopeKind::Function && outline.name(scope) == "main"
    };
    let emptied: BTreeSet<_> = holders.chain((0..outline.scopes.len()).filter(is_main)).collect();

    let (mut edits, mut dropped) = (Vec::new(), vec![false; parts.lines.len()]);
    for scope in emptied {
        let (open, close) = (outline.scopes[scope].head.end, outline.scopes[scope].close);
        for at in open..outline.tokens.len().min(close + 1) {
            let text = if at == open { "{ __builtin_trap(); }" } else { "" };
            edits.push(Edit::of_token(&parts.lines, outline.lines[at], outline.tokens[at], text));
        }
        let (first, last) = (outline.lines[open] + 1, outline.lines.get(close).copied());
        dropped[first..last.unwrap_or(parts.lines.len()).max(first)].fill(true);
    }
    (Edit::apply(edits, &parts.lines), dropped)
}

/// The constants and aliases that the host declares before the region, and that need no variable.
fn local_definitions(
    outline: &Outline,
    around: &[usize],
    end: usize,
) -> Vec<(Range<usize>, usize)> {
    let is_local =
        |scope: usize| matches!(outline.scopes[scope].kind, ScopeKind::Function | ScopeKind::Block);
    let heads = around
        .iter()
        .filter(|&&scope| is_local(scope))
        .map(|&scope| &outline.tokens[outline.scopes[scope].head.clone()]);
    let mut variables: HashSet<_> = heads.flat_map(cxx::declared).collect();
    let mut definitions = Vec::new();
    for statement in outline.statements.iter().take_while(|statement| statement.tokens.end < end) {
        if !is_local(statement.scope) || !around.contains(&statement.scope) {
            continue;
        }
        let words = &outline.tokens[statement.tokens.clone()];
        let calls = words
            .windows(2)
            .any(|pair| pair[1] == "(" && tokens::is_name(pair[0]) && pair[0] != "sizeof");
        let constants = cxx::constants(words);
        let is_fixed = !constants.is_empty()
            && (words.contains(&"constexpr")
                || !(calls || words.iter().any(|word| matches!(*word, "." | "->" | "["))))
            && !constants
                .iter()
                .any(|constant| constant.value.iter().any(|word| variables.contains(word)));
        if statement.opens.is_none() && (is_fixed || matches!(words, ["using" | "typedef", ..])) {
            definitions.push((statement.tokens.clone(), statement.scope));
        } else {
            variables.extend(cxx::declared(words));
        }
    }
    definitions
}

fn write_function<'a>(
    parts: &Parts<'a>,
    outline: &Outline,
    around: &[usize],
    writer: &mut Writer<'a>,
) {
    let arguments = parts.region.arguments();
    // A block returns what the function that held it returns.
    let returns_value = !parts.blocks().flat_map(|block| block.inside()).any(|at| {
        tokens::split(&parts.lines[at].text, &tokens::CXX)
            .windows(2)
            .any(|pair| pair == ["return", ";"])
    });
    let pointers: Vec<_> =
        (0..arguments.len()).map(|index| format!("void *wakeline_{index}")).collect();
    parts.code(
        writer,
        &match parts.build {
            Build::Layout => "extern \"C\" void wakeline_layouts() {".into(),
            _ => format!(
                "extern \"C\" {} wakeline_region({}) {{",
                if returns_value { "int" } else { "void" },
                pointers.join(", ")
            ),
        },
    );

    let (mut depth, mut last_scope) = (1, None);
    for (words, scope) in local_definitions(outline, around, outline.token_at(parts.block.start)) {
        let at = outline.lines[words.start];
        let opens = last_scope.replace(scope).is_some_and(|last| last != scope);
        depth += usize::from(opens);
        let text = format!("{}{};", if opens { "{ " } else { "" }, outline.tokens[words].join(" "));
        writer.line(at, &Line { text, ..parts.lines[at].clone() });
    }

    writer.locals = Some(parts.locals());
    parts.code(writer, "{");
    let mut results = String::new();
    for (index, argument) in arguments.iter().enumerate() {
        let (name, ty) = (argument.name(), &argument.ty().base);
        parts.code(
            writer,
            &match (parts.build, argument.ty().is_array()) {
                (Build::Layout, _) => format!("wakeline_layout::describe<{ty}>();"),
                (_, true) => format!("{ty} *{name} = ({ty} *)wakeline_{index};"),
                (_, false) => format!("{ty} {name} = *({ty} *)wakeline_{index};"),
            },
        );
        if !argument.ty().is_array() {
            results += &format!("__builtin_memcpy(wakeline_{index}, &{name}, sizeof {name});\n");
        }
    }
    if parts.build != Build::Layout {
        parts.write_statements(writer, |block| parts.lines_of(block));
        parts.code(writer, &(results + if returns_value { "return 0;" } else { "" }));
    }
    parts.code(writer, &"}".repeat(depth + 1));
}
