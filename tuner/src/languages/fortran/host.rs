//! What a Fortran region inherits from its hosts, the procedures or the main program around it.
//!
//! A region keeps the `implicit` rules of its host. Under implicit typing, a variable that the user
//! forgot to list as an argument would compile and hold garbage. So the reference build, and only
//! that build, has `implicit none`, with the region's own temporaries made known to it. A forgotten
//! argument is then a compile error in the reference.

use std::collections::{BTreeSet, HashSet};

use super::declarations::Declaration;
use super::lines::{LEXICON, words};
use super::outline::{Outline, StatementKind, UnitKind};
use crate::frontend::blocks::Block;
use crate::frontend::lines::Line;
use crate::frontend::program::{BuildMode, ProgramSpec};
use crate::frontend::writer::Writer;
use crate::tokens;

/// Names in lower case.
type Names = HashSet<String>;

pub struct Hosts<'a> {
    spec: &'a ProgramSpec<'a>,
    pub outline: Outline,
    /// The units that are hosts, from the inside out.
    pub units: Vec<usize>,
    /// The hosts' own active lines that are in no block.
    lines: Vec<usize>,
    /// The hosts' internal procedures that the blocks call, directly or not.
    pub called: BTreeSet<usize>,
    /// Every name that the blocks and those procedures use.
    pub used: Names,
}

/// The scalars that the blocks write before they read.
#[derive(Default)]
pub struct Temporaries {
    pub declarations: String,
    /// The temporaries that no host declares. They belong to a module, or have an implicit type.
    undeclared: Vec<String>,
}

/// How a statement may set a scalar.
#[derive(Clone, Copy, PartialEq)]
enum WriteKind {
    Assign,
    /// The scalar is the counter of a loop.
    Count,
    /// The scalar is passed to a subroutine, which may only read it.
    Pass,
}

impl<'a> Hosts<'a> {
    pub fn new(spec: &'a ProgramSpec<'a>) -> Self {
        let outline = Outline::new(&spec.lines, |at| spec.active[at]);
        let in_block = spec.in_block();
        let mut units = outline.around(spec.region.start);
        units.retain(|&unit| {
            outline.units[unit].kind != UnitKind::Module
                && (unit != 0 || outline.unit_of[spec.region.start] == 0)
        });
        let is_hosted =
            |&at: &usize| units.contains(&outline.unit_of[at]) && spec.active[at] && !in_block[at];
        let lines = (0..spec.lines.len()).filter(is_hosted).collect();
        let (called, used) = Default::default();
        let mut hosts = Self { spec, outline, units, lines, called, used };
        hosts.follow_calls();
        hosts
    }

    fn names_in(&self, lines: impl IntoIterator<Item = usize>) -> impl Iterator<Item = String> {
        let words = lines.into_iter().flat_map(|at| words(&self.spec.lines[at]));
        words.filter(|word| tokens::is_name(word)).map(str::to_lowercase)
    }

    fn block_lines(&self) -> impl Iterator<Item = usize> {
        self.spec.blocks_to_run().flat_map(Block::inside)
    }

    fn lines_of(&self, statement: StatementKind) -> impl Iterator<Item = usize> {
        self.lines.iter().copied().filter(move |&at| self.outline.kinds[at] == statement)
    }

    pub fn called_lines(&self) -> impl Iterator<Item = usize> {
        self.called.iter().flat_map(|&unit| self.outline.units[unit].lines.clone())
    }

    /// Fills `called` and `used`.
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
                (self.outline.unit_of[at], self.outline.kinds[at])
                    == (unit, StatementKind::Implicit)
                    && self.spec.active[at]
            };
            Some(self.outline.units[unit].lines.clone().filter(is_implicit).collect::<Vec<_>>())
        };
        let units = self.outline.around(self.spec.region.start).into_iter();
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
            let words = words(&self.spec.lines[at]);
            Declaration::parse(&words, self.outline.kinds[at])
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

    /// Repeats the hosts' imports, implicit rules, constants, types, interfaces and global names.
    pub fn write_specification(&self, writer: &mut Writer) {
        let lines = &self.spec.lines;
        let heading = self.lines_of(StatementKind::Use).chain(self.implicit_lines());
        heading.for_each(|at| writer.line(at, &lines[at]));

        let (globals, functions) = (self.global_names(), self.external_functions());
        let first_statement =
            self.lines_of(StatementKind::Executable).next().unwrap_or(lines.len());
        for &at in &self.lines {
            let (line, statement) = (&lines[at], self.outline.kinds[at]);
            let words = words(line);
            match Declaration::parse(&words, statement) {
                Some(it) if it.is_constant() || it.has("common") => writer.line(at, line),
                Some(declaration) => {
                    for entity in &declaration.entities {
                        let name = entity[0].to_lowercase();
                        if globals.contains(&name) || functions.contains(&*name) {
                            writer
                                .line(at, &line.with_text(redeclared(line, &declaration, entity)));
                        }
                    }
                }
                None if statement == StatementKind::Definition => writer.line(at, line),
                None if statement == StatementKind::Include && at < first_statement => {
                    writer.line(at, line)
                }
                None => {}
            }
        }
        let declared = self.declared(self.lines.iter().copied(), |_| true);
        let interfaces: Names = self.names_in(self.lines_of(StatementKind::Definition)).collect();
        for name in functions {
            let is_typed = declared.contains(name) || !self.has_implicit_none();
            if is_typed
                && self.used.contains(name)
                && !globals.contains(name)
                && !interfaces.contains(name)
            {
                writer.generated(&format!("external {name}"));
            }
        }
        writer.generated(&self.unusable_declarations(&declared, &globals));
    }

    /// Declares the hosts' variables that the called internal procedures use, with an empty derived
    /// type. These variables have no value here, and implicit typing would otherwise accept them.
    /// Any use of the empty type is a compile error.
    fn unusable_declarations(&self, declared: &Names, globals: &Names) -> String {
        let heads = self.names_in(self.lines_of(StatementKind::Open(UnitKind::Procedure)));
        let arguments = heads.skip_while(|word| word != "subroutine" && word != "function").skip(2);
        let written = self.lines.iter().flat_map(|&at| self.written_in(at));
        let written = written.filter(|(_, write)| *write != WriteKind::Pass).map(|(name, _)| name);
        let variables: Names = declared.iter().cloned().chain(arguments).chain(written).collect();
        let functions = self.external_functions();
        let has_no_value = |name: &String| {
            variables.contains(name) && !globals.contains(name) && !functions.contains(&**name)
        };
        let lost: BTreeSet<_> = self.names_in(self.called_lines()).filter(has_no_value).collect();
        if lost.is_empty() || self.has_implicit_none() {
            return String::new();
        }
        let lost = Vec::from_iter(lost).join(", ");
        format!("type not_passed_to_region\nend type\ntype(not_passed_to_region) :: {lost}")
    }

    /// For the reference build of a host with implicit typing, returns statements for the outer and
    /// for the inner generated procedure. The first mention each undeclared temporary, which gives
    /// it its implicit type. The second is `implicit none`, which rules out all other names.
    /// Mentioning a variable could slow the region down, so timed builds get neither.
    pub fn implicit_none_check(&self, temporaries: &Temporaries) -> (String, &'static str) {
        if self.spec.mode != BuildMode::Serial || self.has_implicit_none() {
            return Default::default();
        }
        let mention = |name| format!("if (.false.) call wakeline_{name}_({name})\n");
        (temporaries.undeclared.iter().map(mention).collect(), "implicit none")
    }

    /// The scalars that a statement may set, in lower case.
    fn written_in(&self, at: usize) -> Vec<(String, WriteKind)> {
        let lower = self.spec.lines[at].text.to_lowercase();
        let all = tokens::split(&lower, &LEXICON);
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
                written.push((name, WriteKind::Count));
            }
            [name, "=", ref value @ ..] if !value.contains(&name) => {
                written.push((name, WriteKind::Assign))
            }
            ["call", _, ref rest @ ..] => {
                let alone = items(rest).into_iter().filter(|item| item.len() == 1);
                written.extend(alone.map(|item| (item[0], WriteKind::Pass)));
            }
            _ => {}
        }
        // `(i = ..)` names the counter of a `forall`, a `do concurrent` or an implied `do`. After
        // any other name it is a keyword argument.
        let opens_loop = |word| !tokens::is_name(word) || ["forall", "concurrent"].contains(&word);
        for at in (1..words.len()).filter(|&at| opens_loop(words[at - 1])) {
            let counters = items(&words[at..]).into_iter().filter(|item| item.get(1) == Some(&"="));
            written.extend(counters.map(|item| (item[0], WriteKind::Count)));
        }
        written.retain(|(name, _)| tokens::is_name(name) && self.spec.lines[at].is_code());
        written.into_iter().map(|(name, write)| (name.into(), write)).collect()
    }

    /// Finds the scalars that the blocks write before they read them.
    pub fn temporaries(&self) -> Temporaries {
        let mut seen = self.global_names();
        seen.extend(self.declared(self.block_lines(), |_| true));
        seen.extend(self.spec.arguments.iter().map(|it| it.name().to_lowercase()));
        let declared = self.declared(self.lines.iter().copied(), |_| true);
        let mentioned: Names = self.names_in(self.lines.iter().copied()).collect();
        let has_own_rules = !self.implicit_lines().is_empty() && !self.has_implicit_none();
        let mut found = Temporaries::default();
        for at in self.block_lines().filter(|&at| self.spec.lines[at].is_code()) {
            for (name, write) in self.written_in(at) {
                match write {
                    _ if !seen.insert(name.clone()) => {}
                    WriteKind::Pass if mentioned.contains(&name) => {}
                    _ if declared.contains(&name) => {
                        found.declarations.extend(self.scalar_declaration(&name));
                    }
                    WriteKind::Count if !has_own_rules => {
                        found.declarations += &format!("integer :: {name}\n");
                    }
                    _ => found.undeclared.push(name),
                }
            }
            seen.extend(self.names_in([at]));
        }
        found
    }

    /// A host's declaration of `name`, if it is a scalar with no attributes.
    fn scalar_declaration(&self, name: &str) -> Option<String> {
        let (mut found, mut is_array) = (None, false);
        self.declarations(self.lines.iter().copied(), |at, declaration| {
            let mut entities = declaration.entities.iter();
            if let Some(entity) = entities.find(|entity| entity[0].eq_ignore_ascii_case(name)) {
                is_array |= entity.get(1) == Some(&"(");
                let is_plain = tokens::find(declaration.head, ",").is_none();
                let line = &self.spec.lines[at];
                found = is_plain.then(|| redeclared(line, declaration, &entity[..1]) + "\n");
            }
        });
        found.filter(|_| !is_array)
    }
}

/// A declaration of `entity` alone, with the type and attributes of `declaration`.
fn redeclared(line: &Line, declaration: &Declaration, entity: &[&str]) -> String {
    let [head, entity] = [declaration.head, entity].map(|words| tokens::span(&line.text, words));
    format!("{head} :: {entity}")
}
