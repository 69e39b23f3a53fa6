//! The steps of writing a configuration's program that all languages share.
//!
//! The program is the user's whole file plus one generated function, `wakeline_region`, which has C
//! linkage and takes a pointer to each argument. That function runs the set-up blocks, the region
//! and the tear-down blocks. It calls the C functions `wakeline_start` and `wakeline_stop` around
//! the region. The driver (`targets/region/driver.c`) supplies those two and `main`, so the front
//! end must remove the file's own main program.
//!
//! The whole file is compiled, and not only the region, because real regions use the file's
//! helpers, types and modules. The linker drops whatever the region does not reach.
//!
//! The generated function does not run the code of the host, so the host's variables have no values
//! there. A front end declares such a variable again only if the blocks write it before they read
//! it. Using any other is a compile error. Otherwise the tuner would silently time code that reads
//! garbage.

use std::collections::HashSet;

use super::blocks::{Block, BlockKind};
use super::lines::LineKind;
use super::program::{AddedDirectives, ProgramSpec};
use super::writer::Writer;

/// Writes the statements of the generated function. `select` picks the lines of each block. `start`
/// and `stop` are the statements that call `wakeline_start` and `wakeline_stop`.
pub fn write_blocks(
    spec: &ProgramSpec,
    writer: &mut Writer,
    [start, stop]: [&str; 2],
    select: impl Fn(&Block) -> Vec<usize>,
) {
    let AddedDirectives { enter_data, present, wait, exit_data } = &spec.added;
    for block in spec.blocks_to_run() {
        if block.kind == BlockKind::Region {
            writer.generated(&format!("{enter_data}{start}\n"));
        }
        for at in select(block) {
            let (line, clauses) = (&spec.lines[at], present.get(&at).map_or("", String::as_str));
            writer.line(at, &line.with_text(line.text.clone() + clauses));
        }
        if block.kind == BlockKind::Region {
            writer.generated(&format!("{wait}{stop}\n{exit_data}"));
        }
    }
}

/// Writes the user's file, and calls `function` to write the generated function before the line
/// with index `place`. Macros, conditionals and system headers are always copied. `keep` is called
/// with each other line, and writes or drops it.
pub fn write_file<'w>(
    spec: &ProgramSpec,
    writer: &mut Writer<'w>,
    place: usize,
    mut keep: impl FnMut(&mut Writer<'w>, usize),
    function: impl FnOnce(&mut Writer<'w>),
) {
    let own = if spec.region.is_balanced(spec.file) { spec.region.inside() } else { 0..0 };
    // The host may `#undef` a macro after the region. The generated function comes later still
    // and needs the macro, so such lines are moved after it.
    let mut undefined = HashSet::new();
    let is_late = |&at: &usize| {
        let line = &spec.lines[at];
        if line.command().is_some_and(|(command, _)| command == "undef") {
            undefined.insert(line.macro_name());
        }
        undefined.contains(&line.macro_name())
    };
    let late: Vec<_> =
        (spec.region.stop..place).filter(|&at| spec.active[at]).filter(is_late).collect();

    let mut write = |writer: &mut Writer<'w>, at: usize| match spec.lines[at].command() {
        Some(("include", header)) if header.starts_with('<') => writer.line(at, &spec.lines[at]),
        Some(_) if own.contains(&at) => {}
        Some(("pragma" | "include", _)) | None => keep(writer, at),
        Some(_) => writer.line(at, &spec.lines[at]),
    };
    (0..place).filter(|at| !late.contains(at)).for_each(|at| write(writer, at));
    function(writer);
    writer.locals = None;
    let rest = late.iter().copied().chain(place..spec.lines.len());
    rest.filter(|&at| spec.lines[at].kind != LineKind::Marker).for_each(|at| write(writer, at));
}
