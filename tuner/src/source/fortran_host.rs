//! What a Fortran region gets from the procedures around it, its hosts.

use std::collections::{BTreeSet, HashSet};

use super::blocks::Block;
use super::parts::{Build, Parts};
use super::writer::Writer;
use crate::syntax::fortran::{self, Class, Declaration, Outline, UnitKind};
use crate::syntax::lines::Line;
use crate::tokens;

/// Names in lower case.
type Names = HashSet<String>;

pub struct Hosts<'p, 'a> {
    parts: &'p Parts<'a>,
    pub outline: Outline,
    /// The procedures or the main program around the region, from the inside out.
    pub units: Vec<usize>,
    /// Their own statements that are in no block.
    lines: Vec<usize>,
    /// Their internal procedures that the blocks reach.
    pub called: BTreeSet<usize>,
    /// Every name that the blocks and those procedures use.
    pub used: Names,
}

/// The scalars that the blocks write before they read.
#[derive(Default)]
pub struct Temporaries {
    pub declarations: String,
    /// Those that no host declares. They belong to a module, or have an implicit type.
    undeclared: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Write {
    Assign,
    /// As the counter of a loop.
    Count,
    /// As the argument of a call, which may read it instead.
    Pass,
}

impl<'p, 'a> Hosts<'p, 'a> {
    pub fn new(parts: &'p Parts<'a>) -> Self {
        let outline = Outline::new(&parts.lines, |at| parts.is_live(at));
        let block_of = parts.block_of_lines();
        let mut units = outline.around(parts.block.start);
        units.retain(|&unit| {
            outline.units[unit].kind != UnitKind::Module
                && (unit != 0 || outline.unit_of[parts.block.start] == 0)
        });
        let is_hosted = |&at: &usize| {
            units.contains(&outline.unit_of[at]) && parts.is_live(at) && block_of[at].is_none()
        };
        let lines = (0..parts.lines.len()).filter(is_hosted).collect();
        let (called, used) = Default::default();
        let mut hosts = Self { parts, outline, units, lines, called, used };
        hosts.follow_calls();
        hosts
    }

    fn names_in(&self, lines: impl IntoIterator<Item = usize>) -> impl Iterator<Item = String> {
        let words = lines.into_iter().flat_map(|at| fortran::words(&self.parts.lines[at]));
        words.filter(|word| tokens::is_name(word)).map(str::to_lowercase)
    }

    fn block_lines(&self) -> impl Iterator<Item = usize> {
        self.parts.blocks().flat_map(Block::inside)
    }

    fn lines_of(&self, class: Class) -> impl Iterator<Item = usize> {
        self.lines.iter().copied().filter(move |&at| self.outline.classes[at] == class)
    }

    pub fn called_lines(&self) -> impl Iterator<Item = usize> {
        self.called.iter().flat_map(|&unit| self.outline.units[unit].lines.clone())
    }

    fn follow_calls(&mut self) {
        let units = &self.outline.units;
        let mut used: Names = self.names_in(self.block_lines()).collect();
        let mut called = BTreeSet::new();
        let is_internal = |unit: usize| {
            units[unit].parent.is_some_and(|parent| parent != 0 && self.units.contains(&parent))
                && !self.units.contains(&unit)
        };
        while let Some(unit) = (0..units.len()).find(|&unit| {
            is_internal(unit) && used.contains(&units[unit].name) && !called.contains(&unit)
        }) {
            called.insert(unit);
            used.extend(self.names_in(units[unit].lines.clone()));
        }
        (self.called, self.used) = (called, used);
    }

    /// The `implicit` statements of the innermost unit around the region that has any.
    fn implicit_lines(&self) -> Vec<usize> {
        let of_unit = |unit| {
            let is_implicit = |&at: &usize| {
                (self.outline.unit_of[at], self.outline.classes[at]) == (unit, Class::Implicit)
                    && self.parts.is_live(at)
            };
            Some(self.outline.units[unit].lines.clone().filter(is_implicit).collect::<Vec<_>>())
        };
        let units = self.outline.around(self.parts.block.start).into_iter();
        units.filter_map(of_unit).find(|lines| !lines.is_empty()).unwrap_or_default()
    }

    fn has_implicit_none(&self) -> bool {
        self.names_in(self.implicit_lines()).any(|word| word == "none")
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

    /// The names in those declarations among `lines` that `select` picks.
    fn declared(
        &self,
        lines: impl Iterator<Item = usize>,
        select: impl Fn(&Declaration) -> bool,
    ) -> Names {
        let mut names = Names::new();
        self.declarations(lines, |_, declaration| {
            let entities = declaration.entities.iter().filter(|_| select(declaration));
            names.extend(entities.map(|entity| entity[0].to_lowercase()));
        });
        names
    }

    /// The hosts' names that mean the same anywhere: constants, procedures and common variables.
    fn global_names(&self) -> Names {
        let is_global =
            |it: &Declaration| it.is_constant() || it.has("external") || it.has("common");
        self.declared(self.lines.iter().copied(), is_global)
    }

    /// The functions of the file that are in no module, and that the region may call.
    fn external_functions(&self) -> BTreeSet<&str> {
        let units = self.outline.units.iter().enumerate().filter(|(index, unit)| {
            (unit.kind, unit.parent) == (UnitKind::Procedure, Some(0))
                && !self.units.contains(index)
                && self.names_in([unit.lines.start]).any(|word| word == "function")
        });
        units.map(|(_, unit)| &*unit.name).collect()
    }

    /// The hosts' imports, implicit rules, constants, types, interfaces and global names.
    pub fn write_specification(&self, writer: &mut Writer) {
        let lines = &self.parts.lines;
        let heading = self.lines_of(Class::Use).chain(self.implicit_lines());
        heading.for_each(|at| writer.line(at, &lines[at]));

        let (globals, functions) = (self.global_names(), self.external_functions());
        let first_statement = self.lines_of(Class::Executable).next().unwrap_or(lines.len());
        for &at in &self.lines {
            let (line, class) = (&lines[at], self.outline.classes[at]);
            let words = fortran::words(line);
            match Declaration::parse(&words, class) {
                Some(it) if it.is_constant() || it.has("common") => writer.line(at, line),
                Some(declaration) => {
                    for entity in &declaration.entities {
                        let name = entity[0].to_lowercase();
                        if globals.contains(&name) || functions.contains(&*name) {
                            let text = redeclared(line, &declaration, entity);
                            writer.line(at, &Line { text, ..line.clone() });
                        }
                    }
                }
                None if class == Class::Definition => writer.line(at, line),
                None if class == Class::Include && at < first_statement => writer.line(at, line),
                None => {}
            }
        }
        let declared = self.declared(self.lines.iter().copied(), |_| true);
        let interfaces: Names = self.names_in(self.lines_of(Class::Definition)).collect();
        for name in functions {
            let is_typed = declared.contains(name) || !self.has_implicit_none();
            if is_typed
                && self.used.contains(name)
                && !globals.contains(name)
                && !interfaces.contains(name)
            {
                self.parts.code(writer, &format!("external {name}"));
            }
        }
        self.parts.code(writer, &self.traps(&declared, &globals));
    }

    /// A host's variable has lost its value here. Implicit typing would let an internal procedure
    /// use it all the same, so it gets a type with which nothing can be done.
    fn traps(&self, declared: &Names, globals: &Names) -> String {
        let heads = self.names_in(self.lines_of(Class::Open(UnitKind::Procedure)));
        let arguments = heads.skip_while(|word| word != "subroutine" && word != "function").skip(2);
        let written = self.lines.iter().flat_map(|&at| self.written_in(at));
        let written = written.filter(|(_, write)| *write != Write::Pass).map(|(name, _)| name);
        let variables: Names = declared.iter().cloned().chain(arguments).chain(written).collect();
        let functions = self.external_functions();
        let is_lost = |name: &String| {
            variables.contains(name) && !globals.contains(name) && !functions.contains(&**name)
        };
        let lost: BTreeSet<_> = self.names_in(self.called_lines()).filter(is_lost).collect();
        if lost.is_empty() || self.has_implicit_none() {
            return String::new();
        }
        let lost = Vec::from_iter(lost).join(", ");
        format!("type not_passed_to_region\nend type\ntype(not_passed_to_region) :: {lost}")
    }

    /// Statements for the outer procedure and for the inner one, which make it an error to use a
    /// host's variable under implicit typing. The first give each temporary its type, and the second
    /// rules out all other names. That could slow the region down, so only the reference has them.
    pub fn strictness(&self, temporaries: &Temporaries) -> (String, &'static str) {
        if self.parts.build != Build::Serial || self.has_implicit_none() {
            return Default::default();
        }
        let mention = |name| format!("if (.false.) call wakeline_{name}_({name})\n");
        (temporaries.undeclared.iter().map(mention).collect(), "implicit none")
    }

    /// The scalars that a statement may set, in lower case.
    fn written_in(&self, at: usize) -> Vec<(String, Write)> {
        let lower = self.parts.lines[at].text.to_lowercase();
        let all = tokens::split(&lower, &tokens::FORTRAN);
        let mut words = match &all[..] {
            [label, rest @ ..] if !tokens::is_name(label) => rest,
            all => all,
        };
        if let ["if", rest @ ..] = words {
            words = tokens::parenthesised(rest).unwrap_or_default().1;
        }
        let items = |words| tokens::items(tokens::parenthesised(words).unwrap_or_default().0);
        let mut written = Vec::new();
        match *words {
            ["do", name, "=", ..] | ["do", _, name, "=", ..] | [_, ":", "do", name, "=", ..] => {
                written.push((name, Write::Count));
            }
            [name, "=", ref value @ ..] if !value.contains(&name) => {
                written.push((name, Write::Assign))
            }
            ["call", _, ref rest @ ..] => {
                let alone = items(rest).into_iter().filter(|item| item.len() == 1);
                written.extend(alone.map(|item| (item[0], Write::Pass)));
            }
            _ => {}
        }
        // After any other name, `(name = ..)` is a keyword argument.
        let opens_loop = |word| !tokens::is_name(word) || ["forall", "concurrent"].contains(&word);
        for at in (1..words.len()).filter(|&at| opens_loop(words[at - 1])) {
            let counters = items(&words[at..]).into_iter().filter(|item| item.get(1) == Some(&"="));
            written.extend(counters.map(|item| (item[0], Write::Count)));
        }
        written.retain(|(name, _)| tokens::is_name(name) && self.parts.lines[at].is_code());
        written.into_iter().map(|(name, write)| (name.into(), write)).collect()
    }

    /// Any other variable of a host has a value that is lost here, so using it stays an error.
    pub fn temporaries(&self) -> Temporaries {
        let mut seen = self.global_names();
        seen.extend(self.declared(self.block_lines(), |_| true));
        seen.extend(self.parts.region.arguments().iter().map(|it| it.name().to_lowercase()));
        let declared = self.declared(self.lines.iter().copied(), |_| true);
        let mentioned: Names = self.names_in(self.lines.iter().copied()).collect();
        let has_own_rules = !self.implicit_lines().is_empty() && !self.has_implicit_none();
        let mut found = Temporaries::default();
        for at in self.block_lines().filter(|&at| self.parts.lines[at].is_code()) {
            for (name, write) in self.written_in(at) {
                match write {
                    _ if !seen.insert(name.clone()) => {}
                    Write::Pass if mentioned.contains(&name) => {}
                    _ if declared.contains(&name) => {
                        found.declarations.extend(self.scalar_declaration(&name));
                    }
                    Write::Count if !has_own_rules => {
                        found.declarations += &format!("integer :: {name}\n");
                    }
                    _ => found.undeclared.push(name),
                }
            }
            seen.extend(self.names_in([at]));
        }
        found
    }

    fn scalar_declaration(&self, name: &str) -> Option<String> {
        let (mut found, mut is_array) = (None, false);
        self.declarations(self.lines.iter().copied(), |at, declaration| {
            let mut entities = declaration.entities.iter();
            if let Some(entity) = entities.find(|entity| entity[0].eq_ignore_ascii_case(name)) {
                is_array |= entity.get(1) == Some(&"(");
                let is_plain = tokens::find(declaration.head, ",").is_none();
                let line = &self.parts.lines[at];
                found = is_plain.then(|| redeclared(line, declaration, &entity[..1]) + "\n");
            }
        });
        found.filter(|_| !is_array)
    }
}

fn redeclared(line: &Line, declaration: &Declaration, entity: &[&str]) -> String {
    let [head, entity] = [declaration.head, entity].map(|words| tokens::span(&line.text, words));
    format!("{head} :: {entity}")
}
