//! Writes the Fortran file of one configuration.
//!
//! The file stays as it is, without its main program. The generated procedure `wakeline_region`
//! follows the region's host, in the same module, and repeats the declarations that the region
//! inherits. The blocks go into an internal procedure of it, `wakeline_body`, so that the arguments
//! shadow those declarations.

use super::host::Hosts;
use super::outline::StatementKind::{self, *};
use super::outline::{Outline, UnitKind};
use super::types;
use crate::Result;
use crate::frontend::blocks::{Block, BlockKind};
use crate::frontend::harness;
use crate::frontend::program::ProgramSpec;
use crate::frontend::writer::Writer;

const NOT_TUNED: &str = "error stop 'this region is not being tuned'";
const CLOCK: &str = "interface
subroutine wakeline_start() bind(C)
end subroutine
subroutine wakeline_stop() bind(C)
end subroutine
end interface
";

pub fn write<'a>(spec: &'a ProgramSpec, mut writer: Writer<'a>) -> Result<String> {
    let hosts = Hosts::new(spec);
    let outline = &hosts.outline;
    let place = hosts.units.last().map_or(spec.region.stop, |&host| outline.units[host].lines.end);

    // The declarations of the dummy arguments of the outer and of the inner procedure.
    let mut dummies = [String::new(), String::new()];
    for (index, argument) in spec.arguments.iter().enumerate() {
        // A signature may keep a size that is not resolved, but a program may not.
        argument.element().and(argument.size())?;
        dummies[0] += &types::declaration(argument, &format!("wakeline_{index}"), "")?;
        dummies[1] += &types::declaration(argument, argument.name(), "")?;
    }
    let is_called = |block: &&Block| {
        let unit = &outline.units[outline.unit_of[block.start]];
        block.start != spec.region.start && hosts.used.contains(&unit.name)
    };
    // Other regions may use parameters that have no value in this search, so their statements are
    // removed, unless this region calls their procedure.
    let removed = spec.blocks_of(BlockKind::Region).filter(|block| !is_called(block));
    let removed: Vec<_> = removed.map(|it| first_statement(outline, it)..it.stop).collect();

    let keep = |writer: &mut Writer, at: usize| {
        let (line, units) = (&spec.lines[at], outline.around(at));
        let in_main = match units[..] {
            [_] => spec.active[at] && line.command().is_none(),
            _ => outline.units[units[units.len() - 2]].kind == UnitKind::Program,
        };
        match removed.iter().find(|lines| lines.contains(&at)) {
            _ if in_main => {}
            Some(lines) if lines.start == at => writer.generated_at(at, line.number, NOT_TUNED),
            Some(_) => {}
            None => writer.line(at, line),
        }
    };
    let procedure = |writer: &mut _| write_procedure(spec, &hosts, writer, &dummies);
    harness::write_file(spec, &mut writer, place, keep, procedure);
    Ok(writer.text)
}

fn first_statement(outline: &Outline, block: &Block) -> usize {
    block.inside().find(|&at| outline.kinds[at] == Executable).unwrap_or(block.stop)
}

/// The lines of a block that belong in one part of a procedure, with the conditionals around them.
/// Fortran requires the parts in this order: `Use`, `Declaration`, `Executable`.
fn part_of(
    spec: &ProgramSpec,
    outline: &Outline,
    block: &Block,
    part: StatementKind,
) -> Vec<usize> {
    let first_statement = first_statement(outline, block);
    let belongs = |&at: &usize| match outline.kinds[at] {
        Preprocessor if !matches!(spec.lines[at].command(), Some(("include", _))) => true,
        _ if at >= first_statement => part == Executable,
        Implicit => false,
        Use => part == Use,
        _ => part == Declaration,
    };
    spec.lines_of(block).into_iter().filter(belongs).collect()
}

fn write_procedure<'a>(
    spec: &'a ProgramSpec,
    hosts: &Hosts,
    writer: &mut Writer<'a>,
    dummies: &[String; 2],
) {
    let arguments = spec.arguments;
    let outer: Vec<_> = (0..arguments.len()).map(|index| format!("wakeline_{index}")).collect();
    let inner: Vec<_> = arguments.iter().map(|argument| argument.name()).collect();
    let (outer, inner) = (outer.join(", "), inner.join(", "));
    let copy_part = |writer: &mut Writer, part| {
        let lines =
            spec.blocks_to_run().flat_map(|block| part_of(spec, &hosts.outline, block, part));
        lines.for_each(|at| writer.line(at, &spec.lines[at]));
    };
    let temporaries = hosts.temporaries();
    let (mentions, implicit) = hosts.implicit_none_check(&temporaries);

    writer.generated(&format!("subroutine wakeline_region({outer}) bind(C)"));
    writer.generated("use, intrinsic :: iso_c_binding");
    hosts.write_specification(writer);
    let first = &dummies[0];
    writer.generated(&format!("{CLOCK}{first}{mentions}call wakeline_body({outer})\ncontains"));
    hosts.called_lines().for_each(|at| writer.line(at, &spec.lines[at]));

    writer.locals = Some(spec.locals());
    writer.generated(&format!("subroutine wakeline_body({inner})"));
    copy_part(writer, Use);
    writer.generated(&format!("{implicit}\n{}", dummies[1]));
    copy_part(writer, Declaration);
    writer.generated(&temporaries.declarations);
    let clock = ["call wakeline_start()", "call wakeline_stop()"];
    let statements = |block: &_| part_of(spec, &hosts.outline, block, Executable);
    harness::write_blocks(spec, writer, clock, statements);
    writer.generated("end subroutine\nend subroutine");
}
