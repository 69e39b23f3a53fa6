//! Writes the Fortran file of one configuration.
//!
//! The file stays as it is, without its main program. The generated procedure follows the one that
//! held the region, in the same module, and repeats that host's imports, constants, types and the
//! internal procedures that are called. The region itself goes into a procedure inside it, so that
//! its arguments shadow all of those.

use std::collections::{BTreeSet, HashSet};

use super::assemble::Parts;
use super::blocks::Block;
use super::writer::Writer;
use crate::syntax::fortran::{self, Class, Declaration, Outline, UnitKind};
use crate::syntax::lines::Line;
use crate::{Result, tokens};

const CLOCK: &str = "interface
subroutine wakeline_start() bind(C)
end subroutine
subroutine wakeline_stop() bind(C)
end subroutine
end interface
";

struct Program<'p, 'a> {
    parts: &'p Parts<'a>,
    outline: Outline,
    /// The procedures or the main program around the region, from the inside out.
    hosts: Vec<usize>,
    /// Their own statements that are in no block.
    host_lines: Vec<usize>,
}

pub fn write<'a>(parts: &Parts<'a>, writer: &mut Writer<'a>) -> Result<()> {
    let outline = Outline::new(&parts.lines, |at| parts.is_live(at));
    let block_of = parts.block_of_lines();
    let mut hosts = outline.around(parts.block.start);
    hosts.retain(|&unit| {
        outline.units[unit].kind != UnitKind::Module
            && (unit != 0 || outline.unit_of[parts.block.start] == 0)
    });
    let place = hosts.last().map_or(parts.block.stop, |&host| outline.units[host].lines.end);
    let is_hosted = |&at: &usize| {
        hosts.contains(&outline.unit_of[at]) && parts.is_live(at) && block_of[at].is_none()
    };
    let host_lines = (0..parts.lines.len()).filter(is_hosted).collect();
    let program = Program { parts, outline, hosts, host_lines };

    let mut dummies = [String::new(), String::new()];
    for (index, argument) in parts.region.arguments().iter().enumerate() {
        dummies[0] += &argument.fortran_declaration(&format!("wakeline_{index}"), "")?;
        dummies[1] += &argument.fortran_declaration(argument.name(), "")?;
    }
    let (called, used) = program.called_procedures();
    let regions = parts.source.with_role(super::Role::Region);
    let is_called = |block: &&Block| {
        let unit = program.outline.unit_of[block.start];
        block.start != parts.block.start && used.contains(&program.outline.units[unit].name)
    };
    // The other regions use parameters that have no value here.
    let removed: Vec<_> = regions
        .filter(|block| !is_called(block))
        .map(|block| program.first_statement(block)..block.stop)
        .collect();

    let keep = |writer: &mut Writer, at: usize| {
        let units = program.outline.around(at);
        let in_main = match units[..] {
            [_] => parts.is_live(at) && parts.lines[at].command().is_none(),
            _ => program.outline.units[units[units.len() - 2]].kind == UnitKind::Program,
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
    parts.write_around(writer, place, keep, |writer| {
        program.write_procedure(writer, &dummies, &called)
    });
    Ok(())
}

impl<'a> Program<'_, 'a> {
    fn names_in(&self, at: usize) -> impl Iterator<Item = String> {
        fortran::words(&self.parts.lines[at])
            .into_iter()
            .filter(|word| tokens::is_name(word))
            .map(str::to_lowercase)
    }

    fn block_lines(&self) -> impl Iterator<Item = usize> {
        self.parts.blocks().flat_map(Block::inside)
    }

    /// The hosts' internal procedures that the blocks reach, and every name that they all use.
    fn called_procedures(&self) -> (BTreeSet<usize>, HashSet<String>) {
        let units = &self.outline.units;
        let mut used: HashSet<_> = self.block_lines().flat_map(|at| self.names_in(at)).collect();
        let mut called = BTreeSet::new();
        let is_internal = |unit: usize| {
            units[unit].parent.is_some_and(|parent| parent != 0 && self.hosts.contains(&parent))
                && !self.hosts.contains(&unit)
        };
        while let Some(unit) = (0..units.len()).find(|&unit| {
            is_internal(unit) && used.contains(&units[unit].name) && !called.contains(&unit)
        }) {
            called.insert(unit);
            used.extend(units[unit].lines.clone().flat_map(|at| self.names_in(at)));
        }
        (called, used)
    }

    fn first_statement(&self, block: &Block) -> usize {
        block
            .inside()
            .find(|&at| self.outline.classes[at] == Class::Executable)
            .unwrap_or(block.stop)
    }

    /// The lines of a block that belong in one part of a procedure, with the conditionals around them.
    fn part_of(&self, block: &Block, part: Class) -> Vec<usize> {
        let first_statement = self.first_statement(block);
        let belongs = |&at: &usize| match self.outline.classes[at] {
            Class::Preprocessor
                if !matches!(self.parts.lines[at].command(), Some(("include", _))) =>
            {
                true
            }
            _ if at >= first_statement => part == Class::Executable,
            Class::Implicit => false,
            Class::Use => part == Class::Use,
            _ => part == Class::Declaration,
        };
        self.parts.lines_of(block).into_iter().filter(belongs).collect()
    }

    fn write_procedure(
        &self,
        writer: &mut Writer<'a>,
        dummies: &[String; 2],
        called: &BTreeSet<usize>,
    ) {
        let parts = self.parts;
        let arguments = parts.region.arguments();
        let outer = (0..arguments.len())
            .map(|index| format!("wakeline_{index}"))
            .collect::<Vec<_>>()
            .join(", ");
        let inner = arguments.iter().map(|argument| argument.name()).collect::<Vec<_>>().join(", ");
        let copy = |writer: &mut Writer, at: usize| writer.line(at, &parts.lines[at]);

        parts.code(
            writer,
            &format!(
                "subroutine wakeline_region({outer}) bind(C)\nuse, intrinsic :: iso_c_binding"
            ),
        );
        self.host_lines
            .iter()
            .filter(|&&at| self.outline.classes[at] == Class::Use)
            .for_each(|&at| copy(writer, at));
        parts.code(writer, &format!("implicit none\n{CLOCK}{}", dummies[0]));
        self.write_host_definitions(writer);
        parts.code(writer, &format!("call wakeline_body({outer})\ncontains"));
        called
            .iter()
            .flat_map(|&unit| self.outline.units[unit].lines.clone())
            .for_each(|at| copy(writer, at));

        writer.locals = Some(parts.locals());
        parts.code(writer, &format!("subroutine wakeline_body({inner})"));
        parts
            .blocks()
            .flat_map(|block| self.part_of(block, Class::Use))
            .for_each(|at| copy(writer, at));
        parts.code(writer, &dummies[1]);
        parts
            .blocks()
            .flat_map(|block| self.part_of(block, Class::Declaration))
            .for_each(|at| copy(writer, at));
        parts.code(writer, &self.temporaries());
        parts.write_statements(writer, |block| self.part_of(block, Class::Executable));
        parts.code(writer, "end subroutine\nend subroutine");
    }

    /// Calls `visit` with each declaration among `lines`.
    fn declarations(
        &self,
        lines: impl Iterator<Item = usize>,
        mut visit: impl FnMut(usize, &Declaration),
    ) {
        for at in lines {
            let words = fortran::words(&self.parts.lines[at]);
            Declaration::parse(&words, self.outline.classes[at])
                .inspect(|declaration| visit(at, declaration));
        }
    }

    /// The hosts' constants, types, interfaces and external functions.
    fn write_host_definitions(&self, writer: &mut Writer) {
        let is_function =
            |unit: &&fortran::Unit| unit.kind == UnitKind::Procedure && unit.parent == Some(0);
        let mut functions: HashSet<_> =
            self.outline.units.iter().filter(is_function).map(|unit| unit.name.clone()).collect();
        self.hosts.iter().for_each(|&host| _ = functions.remove(&self.outline.units[host].name));
        let mut constants = HashSet::new();
        self.declarations(self.host_lines.iter().copied(), |_, declaration| {
            constants.extend(declaration.constants().map(|(name, _)| name.to_lowercase()));
        });
        for &at in &self.host_lines {
            let line = &self.parts.lines[at];
            let words = fortran::words(line);
            match (self.outline.classes[at], Declaration::parse(&words, self.outline.classes[at])) {
                (Class::Declaration, Some(declaration)) if !declaration.is_constant() => {
                    for entity in &declaration.entities {
                        let (name, is_external) =
                            (entity[0].to_lowercase(), declaration.has("external"));
                        if is_external || functions.contains(&name) || constants.contains(&name) {
                            writer.line(
                                at,
                                &Line {
                                    text: redeclared(line, &declaration, entity),
                                    ..line.clone()
                                },
                            );
                        }
                        if !is_external && functions.contains(&name) {
                            writer.code(at, line, &format!("external {name}"));
                        }
                    }
                }
                (Class::Definition, _) | (_, Some(_)) => writer.line(at, line),
                _ => {}
            }
        }
    }

    /// Declares the loop counters, and the hosts' scalars that the blocks write before they read.
    /// Any other variable of a host has a value that is lost here, so using it stays an error.
    fn temporaries(&self) -> String {
        let mut seen: HashSet<_> = self
            .parts
            .region
            .arguments()
            .iter()
            .map(|argument| argument.name().to_lowercase())
            .collect();
        self.declarations(self.block_lines(), |_, declaration| {
            seen.extend(declaration.entities.iter().map(|entity| entity[0].to_lowercase()));
        });
        let mut text = String::new();
        for at in self.block_lines().filter(|&at| self.parts.lines[at].is_code()) {
            let lower = self.parts.lines[at].text.to_lowercase();
            let words = tokens::split(&lower, &tokens::FORTRAN);
            let written = match words[..] {
                ["do", name, "=", ..]
                | ["do", _, name, "=", ..]
                | [_, ":", "do", name, "=", ..] => Some((name, true)),
                [name, "=", ref value @ ..] if !value.contains(&name) => Some((name, false)),
                _ => None,
            };
            if let Some((name, is_counter)) = written.filter(|(name, _)| !seen.contains(*name)) {
                let implied = is_counter.then(|| format!("integer :: {name}"));
                text.extend(
                    self.scalar_declaration(name).or(implied).map(|declaration| declaration + "\n"),
                );
            }
            seen.extend(self.names_in(at));
        }
        text
    }

    fn scalar_declaration(&self, name: &str) -> Option<String> {
        let mut found = None;
        self.declarations(self.host_lines.iter().copied(), |at, declaration| {
            let is_plain =
                tokens::find(declaration.head, ",").is_none() && !declaration.is_constant();
            if let Some(entity) =
                declaration.entities.iter().find(|entity| entity[0].eq_ignore_ascii_case(name))
            {
                let is_scalar = is_plain && entity.get(1) != Some(&"(");
                found =
                    is_scalar.then(|| redeclared(&self.parts.lines[at], declaration, &entity[..1]));
            }
        });
        found
    }
}

fn redeclared(line: &Line, declaration: &Declaration, entity: &[&str]) -> String {
    format!(
        "{} :: {}",
        tokens::span(&line.text, declaration.head),
        tokens::span(&line.text, entity)
    )
}
