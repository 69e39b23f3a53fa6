//! Writes the C++ file of one configuration.
//!
//! The file stays as it is, so that the region finds its headers, types and helpers. Only `main`
//! and the functions that hold blocks lose their bodies. The generated function follows the one
//! that held the region, in the same namespace.

use std::collections::{BTreeSet, HashSet};

use super::blocks::Role;
use super::overrides::Edit;
use super::parts::{Build, Parts};
use super::writer::Writer;
use crate::syntax::Scalar;
use crate::syntax::cxx::{self, Outline, ScopeKind, Statement};
use crate::syntax::lines::{Kind, Line};
use crate::tokens;

const PRELUDE: &str = "extern \"C\" void wakeline_start(), wakeline_stop();\n#define main wakeline_unused_main\n#define restrict __restrict\n";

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
        Some(_) => {}
        None if dropped[at] => {}
        _ if at + 1 == place && tail > 0 => writer.line(at, &with_text(before)),
        _ => writer.line(at, &context[at]),
    };
    parts.write_around(writer, place, keep, |writer| {
        write_headers(parts, writer);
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

/// The code of the blocks that go into the generated function.
fn used_words<'p>(parts: &'p Parts) -> Vec<&'p str> {
    let lines = parts.blocks().flat_map(|block| &parts.lines[block.inside()]);
    lines
        .filter(|line| line.is_code())
        .flat_map(|line| tokens::split(&line.text, &tokens::CXX))
        .collect()
}

/// The functions that hold other regions and that the generated function calls. They stay whole.
fn called_holders(parts: &Parts, outline: &Outline) -> HashSet<usize> {
    let used: HashSet<_> = used_words(parts).into_iter().collect();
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

/// The variables of a statement such as `int i, j = 0` that the blocks write before they read.
/// Any other has a value that is lost here, so using it stays an error.
fn temporaries(statement: &[&str], used: &[&str]) -> String {
    let names = cxx::declared(statement);
    let Some(first) = statement.iter().position(|word| names.contains(word)) else {
        return String::new();
    };
    let is_temporary = |name: &str| {
        let mut after = used.iter().skip_while(|&&word| word != name).skip(1);
        after.next() == Some(&"=")
            && !after.take_while(|&&word| word != ";").any(|&word| word == name)
    };
    let declare = |declarator: &[&str]| match declarator {
        [name] | [name, "=", ..]
            if Scalar::named(&statement[..first]).is_some() && is_temporary(name) =>
        {
            format!("{} {name};", statement[..first].join(" "))
        }
        _ => String::new(),
    };
    tokens::items(&statement[first..]).into_iter().map(declare).collect()
}

/// What the host declares before the region and can be declared again: aliases, constants that
/// need no variable, and temporaries. `used` is the code of the blocks.
fn local_definitions<'o>(
    outline: &'o Outline,
    around: &[usize],
    end: usize,
    used: &[&str],
) -> Vec<(&'o Statement, String)> {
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
            definitions.push((statement, words.join(" ") + ";"));
        } else {
            variables.extend(cxx::declared(words));
            definitions.push((statement, temporaries(words, used)));
        }
    }
    definitions.retain(|(_, text)| !text.is_empty());
    definitions
}

/// A header cannot be included inside a function, unless its guard has already been met outside.
fn write_headers(parts: &Parts, writer: &mut Writer) {
    let is_header =
        |name: &str| name.starts_with('<') || name.ends_with(".h\"") || name.ends_with(".hpp\"");
    for at in parts.blocks().flat_map(|block| parts.lines_of(block)) {
        let line = &parts.lines[at];
        if line.nesting().is_some()
            || line.command().is_some_and(|(command, name)| command == "include" && is_header(name))
        {
            writer.line(at, line);
        }
    }
}

fn write_function<'a>(
    parts: &Parts<'a>,
    outline: &Outline,
    around: &[usize],
    writer: &mut Writer<'a>,
) {
    let arguments = parts.region.arguments();
    let used = used_words(parts);
    // A block returns what the function that held it returns.
    let returns_value = !used.windows(2).any(|pair| pair == ["return", ";"]);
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
    for (statement, text) in
        local_definitions(outline, around, outline.token_at(parts.block.start), &used)
    {
        let at = outline.lines[statement.tokens.start];
        let opens = last_scope.replace(statement.scope).is_some_and(|last| last != statement.scope);
        depth += usize::from(opens);
        let text = if opens { format!("{{ {text}") } else { text };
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
