//! Writes the Fortran file of one configuration.
//!
//! The file stays as it is, without its main program. The generated procedure follows the one that
//! held the region, in the same module, and repeats what that host lends. The region itself goes
//! into a procedure inside it, so that its arguments shadow all of that.

use super::blocks::{Block, Role};
use super::fortran_host::Hosts;
use super::parts::Parts;
use super::writer::Writer;
use crate::Result;
use crate::syntax::fortran::{Class, Outline, UnitKind};

const CLOCK: &str = "interface
subroutine wakeline_start() bind(C)
end subroutine
subroutine wakeline_stop() bind(C)
end subroutine
end interface
";

pub fn write<'a>(parts: &Parts<'a>, writer: &mut Writer<'a>) -> Result<()> {
    let hosts = Hosts::new(parts);
    let outline = &hosts.outline;
    let place = hosts.units.last().map_or(parts.block.stop, |&host| outline.units[host].lines.end);

    let mut dummies = [String::new(), String::new()];
    for (index, argument) in parts.region.arguments().iter().enumerate() {
        dummies[0] += &argument.fortran_declaration(&format!("wakeline_{index}"), "")?;
        dummies[1] += &argument.fortran_declaration(argument.name(), "")?;
    }
    let is_called = |block: &&Block| {
        let unit = &outline.units[outline.unit_of[block.start]];
        block.start != parts.block.start && hosts.used.contains(&unit.name)
    };
    // The other regions use parameters that have no value here.
    let removed = parts.source.with_role(Role::Region).filter(|block| !is_called(block));
    let removed: Vec<_> = removed.map(|it| first_statement(outline, it)..it.stop).collect();

    let keep = |writer: &mut Writer, at: usize| {
        let units = outline.around(at);
        let in_main = match units[..] {
            [_] => parts.is_live(at) && parts.lines[at].command().is_none(),
            _ => outline.units[units[units.len() - 2]].kind == UnitKind::Program,
        };
        match removed.iter().find(|lines| lines.contains(&at)) {
            _ if in_main => {}
            Some(lines) if lines.start == at => {
                writer.code(at, &parts.lines[at], "error stop 'this region is not being tuned'")
            }
            Some(_) => {}
            None => writer.line(at, &parts.lines[at]),
        }
    };
    parts.write_around(writer, place, keep, |it| write_procedure(parts, &hosts, it, &dummies));
    Ok(())
}

fn first_statement(outline: &Outline, block: &Block) -> usize {
    block.inside().find(|&at| outline.classes[at] == Class::Executable).unwrap_or(block.stop)
}

/// The lines of a block that belong in one part of a procedure, with the conditionals around them.
fn part_of(parts: &Parts, outline: &Outline, block: &Block, part: Class) -> Vec<usize> {
    let first_statement = first_statement(outline, block);
    let belongs = |&at: &usize| match outline.classes[at] {
        Class::Preprocessor if !matches!(parts.lines[at].command(), Some(("include", _))) => true,
        _ if at >= first_statement => part == Class::Executable,
        Class::Implicit => false,
        Class::Use => part == Class::Use,
        _ => part == Class::Declaration,
    };
    parts.lines_of(block).into_iter().filter(belongs).collect()
}

fn write_procedure<'a>(
    parts: &Parts<'a>,
    hosts: &Hosts,
    writer: &mut Writer<'a>,
    dummies: &[String; 2],
) {
    let arguments = parts.region.arguments();
    let outer: Vec<_> = (0..arguments.len()).map(|index| format!("wakeline_{index}")).collect();
    let inner: Vec<_> = arguments.iter().map(|argument| argument.name()).collect();
    let (outer, inner) = (outer.join(", "), inner.join(", "));
    let copy_part = |writer: &mut Writer, part| {
        let lines = parts.blocks().flat_map(|block| part_of(parts, &hosts.outline, block, part));
        lines.for_each(|at| writer.line(at, &parts.lines[at]));
    };
    let temporaries = hosts.temporaries();
    let (mentions, implicit) = hosts.strictness(&temporaries);

    parts.code(writer, &format!("subroutine wakeline_region({outer}) bind(C)"));
    parts.code(writer, "use, intrinsic :: iso_c_binding");
    hosts.write_specification(writer);
    let first = &dummies[0];
    parts.code(writer, &format!("{CLOCK}{first}{mentions}call wakeline_body({outer})\ncontains"));
    hosts.called_lines().for_each(|at| writer.line(at, &parts.lines[at]));

    writer.locals = Some(parts.locals());
    parts.code(writer, &format!("subroutine wakeline_body({inner})"));
    copy_part(writer, Class::Use);
    parts.code(writer, &format!("{implicit}\n{}", dummies[1]));
    copy_part(writer, Class::Declaration);
    parts.code(writer, &temporaries.declarations);
    parts.write_statements(writer, |it| part_of(parts, &hosts.outline, it, Class::Executable));
    parts.code(writer, "end subroutine\nend subroutine");
}
