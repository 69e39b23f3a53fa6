//! Writes the C++ file of one configuration.
//!
//! The file stays as it is, except that `main` and the hosts (the functions that hold blocks) lose
//! their bodies. The generated function follows the region's host, in the same namespace.

use std::collections::{BTreeSet, HashSet};

use super::host;
use super::lines::LEXICON;
use super::outline::{Outline, ScopeKind};
use crate::frontend::blocks::BlockKind;
use crate::frontend::harness;
use crate::frontend::lines::{Line, LineKind};
use crate::frontend::overrides::Edit;
use crate::frontend::program::ProgramSpec;
use crate::frontend::writer::Writer;
use crate::tokens;

const PRELUDE: &str = "extern \"C\" void wakeline_start(), wakeline_stop();
#define main wakeline_unused_main
#define restrict __restrict
";
const LAYOUT_MAIN: &str = "#undef main
extern \"C\" void wakeline_layouts();
int main() { wakeline_layouts(); }
";

/// What the generated function does.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    RunRegion,
    /// Prints the layout of each argument's type with the templates of `layout.hpp`.
    PrintLayouts,
}

pub fn write<'a>(spec: &'a ProgramSpec, mut writer: Writer<'a>, purpose: Purpose) -> String {
    let mut in_block = spec.in_block();
    let outline = Outline::new(&spec.lines, |at| spec.active[at] && !in_block[at]);
    let called = called_hosts(spec, &outline);
    for block in spec.blocks {
        if function_around(&outline, block.start).is_some_and(|scope| called.contains(&scope)) {
            in_block[block.inside()].fill(false);
        }
    }
    let (context, dropped) = without_bodies(spec, &outline, &called);
    writer.text += PRELUDE;
    if purpose == Purpose::PrintLayouts {
        writer.hiding(|_| true, |writer| writer.text += include_str!("layout.hpp"));
    }

    // The function goes between two lines, so the line on which its host ends is cut in two.
    let (place, tail) = insertion_point(spec, &outline);
    let cut = &context[place - 1];
    let (before, after) = cut.text.split_at(cut.text.len().saturating_sub(tail));
    let half = |text| Line { kind: LineKind::Code, ..cut.with_text(text) };
    let keep = |writer: &mut Writer, at: usize| match at {
        _ if in_block[at] || dropped[at] => {}
        _ if at + 1 == place && tail > 0 => writer.line(at, &half(before)),
        _ => writer.line(at, &context[at]),
    };
    harness::write_file(spec, &mut writer, place, keep, |writer| {
        write_headers(spec, writer);
        write_function(spec, &outline, writer, purpose);
        writer.locals = None;
        writer.line(place - 1, &half(after));
    });
    writer.text + if purpose == Purpose::PrintLayouts { LAYOUT_MAIN } else { "" }
}

/// Where the generated function goes: after the outermost function or class around the region.
/// Returns the index of the next line, and how many bytes of the line before it follow that scope.
fn insertion_point(spec: &ProgramSpec, outline: &Outline) -> (usize, usize) {
    let around = outline.around(spec.region.start).into_iter().map(|it| &outline.scopes[it]);
    let Some(scope) = around.rev().find(|scope| scope.kind != ScopeKind::Namespace) else {
        return (spec.region.stop, 0);
    };
    let last = if scope.kind == ScopeKind::Class && scope.close < outline.tokens.len() {
        outline.statement_at(scope.close + 1).tokens.end
    } else {
        scope.close
    };
    let Some(&line) = outline.lines.get(last) else { return (spec.lines.len(), 0) };
    let (text, token) = (&spec.lines[line].text, outline.tokens[last]);
    (line + 1, text.len() - tokens::offset(text, token) - token.len())
}

/// The outermost function around a line.
fn function_around(outline: &Outline, line: usize) -> Option<usize> {
    let mut scopes = outline.around(line).into_iter();
    scopes.rfind(|&scope| outline.scopes[scope].kind == ScopeKind::Function)
}

/// The tokens of the blocks that the generated function runs.
fn used_words<'a>(spec: &'a ProgramSpec) -> Vec<&'a str> {
    let lines = spec.blocks_to_run().flat_map(|block| &spec.lines[block.inside()]);
    let code = lines.filter(|line| line.is_code());
    code.flat_map(|line| tokens::split(&line.text, &LEXICON)).collect()
}

/// The hosts of other regions that the generated function calls. They keep their bodies.
fn called_hosts(spec: &ProgramSpec, outline: &Outline) -> HashSet<usize> {
    let used: HashSet<_> = used_words(spec).into_iter().collect();
    let regions = spec.blocks_of(BlockKind::Region);
    let hosts = regions.filter_map(|block| function_around(outline, block.start));
    let own = function_around(outline, spec.region.start);
    hosts.filter(|&scope| Some(scope) != own && used.contains(outline.name(scope))).collect()
}

/// Empties `main` and each host that is not `called`. Returns the edited lines, and whether each
/// line lies wholly inside an emptied body.
fn without_bodies(
    spec: &ProgramSpec,
    outline: &Outline,
    called: &HashSet<usize>,
) -> (Vec<Line>, Vec<bool>) {
    let hosts = spec.blocks.iter().filter_map(|block| function_around(outline, block.start));
    let hosts = hosts.filter(|scope| !called.contains(scope));
    let is_main = |&scope: &usize| {
        outline.scopes[scope].kind == ScopeKind::Function && outline.name(scope) == "main"
    };
    let emptied: BTreeSet<_> = hosts.chain((0..outline.scopes.len()).filter(is_main)).collect();

    let (mut edits, mut dropped) = (Vec::new(), vec![false; spec.lines.len()]);
    for scope in emptied {
        let (open, close) = (outline.scopes[scope].head.end, outline.scopes[scope].close);
        for at in open..outline.tokens.len().min(close + 1) {
            let text = if at == open { "{ __builtin_trap(); }" } else { "" };
            edits.push(Edit::of_token(&spec.lines, outline.lines[at], outline.tokens[at], text));
        }
        let (first, last) = (outline.lines[open] + 1, outline.lines.get(close).copied());
        dropped[first..last.unwrap_or(spec.lines.len()).max(first)].fill(true);
    }
    (Edit::apply(edits, &spec.lines), dropped)
}

/// Includes the headers of the blocks ahead of the generated function. A header is not valid inside
/// a function, but its include guard then makes the second `#include` empty.
fn write_headers(spec: &ProgramSpec, writer: &mut Writer) {
    let is_header =
        |name: &str| name.starts_with('<') || name.ends_with(".h\"") || name.ends_with(".hpp\"");
    for at in spec.blocks_to_run().flat_map(|block| spec.lines_of(block)) {
        let line = &spec.lines[at];
        if line.nesting().is_some()
            || line.command().is_some_and(|(command, name)| command == "include" && is_header(name))
        {
            writer.line(at, line);
        }
    }
}

fn write_function<'a>(
    spec: &'a ProgramSpec,
    outline: &Outline,
    writer: &mut Writer<'a>,
    purpose: Purpose,
) {
    let used = used_words(spec);
    // A block may hold a `return` statement of its host, which must still compile here.
    let returns_value = !used.windows(2).any(|pair| pair == ["return", ";"]);
    let (result, last_statement) = if returns_value { ("int", "return 0;") } else { ("void", "") };
    let pointers = (0..spec.arguments.len()).map(|index| format!("void *wakeline_{index}"));
    let pointers = Vec::from_iter(pointers).join(", ");
    writer.generated(&match purpose {
        Purpose::RunRegion => format!("extern \"C\" {result} wakeline_region({pointers}) {{"),
        Purpose::PrintLayouts => "extern \"C\" void wakeline_layouts() {".into(),
    });

    // The host's nested scopes are opened again, so that its declarations shadow as they did.
    let (around, end) = (outline.around(spec.region.start), outline.token_at(spec.region.start));
    let (mut depth, mut last_scope) = (1, None);
    for (statement, text) in host::local_definitions(outline, &around, end, &used) {
        let at = outline.lines[statement.tokens.start];
        let opens = last_scope.replace(statement.scope).is_some_and(|last| last != statement.scope);
        depth += usize::from(opens);
        writer.line(at, &spec.lines[at].with_text(if opens { format!("{{ {text}") } else { text }));
    }

    writer.locals = Some(spec.locals());
    writer.generated("{");
    let mut copy_back = String::new();
    for (index, argument) in spec.arguments.iter().enumerate() {
        let (name, ty) = (argument.name(), &argument.ty().base);
        writer.generated(&match (purpose, argument.ty().is_array()) {
            (Purpose::PrintLayouts, _) => format!("wakeline_layout::describe<{ty}>();"),
            (_, true) => format!("{ty} *{name} = ({ty} *)wakeline_{index};"),
            (_, false) => format!("{ty} {name} = *({ty} *)wakeline_{index};"),
        });
        if !argument.ty().is_array() {
            copy_back += &format!("__builtin_memcpy(wakeline_{index}, &{name}, sizeof {name});\n");
        }
    }
    if purpose == Purpose::RunRegion {
        let clock = ["wakeline_start();", "wakeline_stop();"];
        harness::write_blocks(spec, writer, clock, |block| spec.lines_of(block));
        writer.generated(&(copy_back + last_statement));
    }
    writer.generated(&"}".repeat(depth + 1));
}
