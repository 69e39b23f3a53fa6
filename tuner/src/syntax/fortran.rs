//! The outline of Fortran code: the class of each statement and the units that they lie in.

use std::ops::Range;

use super::lines::{self, Kind, Line};
use crate::tokens;

/// The longest line of free-form Fortran.
pub const COLUMNS: usize = 132;

const TYPES: &[&str] = &[
    "integer",
    "real",
    "double",
    "doubleprecision",
    "complex",
    "logical",
    "character",
    "type",
    "class",
];
const SPECIFICATIONS: &[&str] = &[
    "allocatable",
    "common",
    "contiguous",
    "data",
    "dimension",
    "equivalence",
    "external",
    "import",
    "intent",
    "intrinsic",
    "namelist",
    "optional",
    "parameter",
    "pointer",
    "private",
    "procedure",
    "public",
    "save",
    "target",
    "value",
    "volatile",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum UnitKind {
    Program,
    Module,
    Procedure,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Class {
    Open(UnitKind),
    Close,
    Contains,
    Use,
    Implicit,
    /// An `include` line whose file the tuner has not found. Such a file holds declarations.
    Include,
    /// `real :: x`
    Declaration,
    /// Any other statement that comes before the executable ones.
    Specification,
    /// The first line of an interface, a derived type or an enumeration.
    OpenDefinition,
    CloseDefinition,
    /// Any line of such a definition, in an [`Outline`].
    Definition,
    Executable,
    Preprocessor,
}

pub fn words(line: &Line) -> Vec<&str> {
    tokens::split(&line.text, &tokens::FORTRAN)
}

fn classify(line: &Line) -> Class {
    let text = line.text.to_ascii_lowercase();
    let words = tokens::split(&text, &tokens::FORTRAN);
    match (line.kind, &words[..]) {
        (Kind::Preprocessor, _) => return Class::Preprocessor,
        (Kind::Parallel(_), ["declare" | "routine" | "threadprivate", ..]) => {
            return Class::Specification;
        }
        _ if !line.is_code() => return Class::Executable,
        _ => {}
    }
    let has = |wanted| tokens::find(&words, wanted).is_some();
    if has("=") && !has("::") {
        return Class::Executable;
    }
    let ended = match words[..] {
        ["end"] => Some("program"),
        ["end", what, ..] => Some(what),
        [word, ..] => word.strip_prefix("end"),
        [] => None,
    };
    match (ended, &words[..]) {
        (Some("program" | "module" | "submodule" | "subroutine" | "function"), _) => Class::Close,
        (Some("interface" | "type" | "enum"), _) => Class::CloseDefinition,
        (Some(_), _) => Class::Executable,
        (_, ["program", _]) => Class::Open(UnitKind::Program),
        (_, ["module", _] | ["submodule", "(", ..]) => Class::Open(UnitKind::Module),
        _ if !has("::") && procedure_name(&words).is_some() => Class::Open(UnitKind::Procedure),
        (_, ["contains"]) => Class::Contains,
        (_, ["use", ..]) => Class::Use,
        (_, ["include", _]) => Class::Include,
        (_, ["implicit", ..]) => Class::Implicit,
        (_, ["type" | "class", "is" | "default", ..]) => Class::Executable,
        (_, ["interface" | "enum", ..] | ["abstract", "interface"]) => Class::OpenDefinition,
        (_, ["type", next, ..]) if *next != "(" => Class::OpenDefinition,
        (_, [first, ..]) if TYPES.contains(first) => Class::Declaration,
        (_, [first, ..]) if SPECIFICATIONS.contains(first) => Class::Specification,
        _ => Class::Executable,
    }
}

fn procedure_name<'a>(words: &[&'a str]) -> Option<&'a str> {
    let is_keyword =
        |word: &str| ["subroutine", "function"].iter().any(|k| word.eq_ignore_ascii_case(k));
    let (at, _) = tokens::outer(words).find(|(_, word)| is_keyword(word))?;
    words.get(at + 1).copied().filter(|name| tokens::is_name(name))
}

#[derive(Debug)]
pub struct Unit {
    pub kind: UnitKind,
    /// In lower case.
    pub name: String,
    pub parent: Option<usize>,
    /// The indices of its lines, from its first to past its `end`.
    pub lines: Range<usize>,
}

pub struct Outline {
    pub classes: Vec<Class>,
    /// The innermost unit of each line.
    pub unit_of: Vec<usize>,
    /// The first holds what lies outside all others, as a main program with no `program` does.
    pub units: Vec<Unit>,
}

impl Outline {
    /// Only the lines that are `live` open and close units.
    pub fn new(lines: &[Line], live: impl Fn(usize) -> bool) -> Self {
        let file = Unit {
            kind: UnitKind::Program,
            name: String::new(),
            parent: None,
            lines: 0..lines.len(),
        };
        let mut outline = Self { classes: Vec::new(), unit_of: Vec::new(), units: vec![file] };
        let (mut unit, mut definitions, mut last) = (0, 0_usize, Class::Executable);
        for (index, line) in lines.iter().enumerate() {
            let mut class = match (line.resumes, last) {
                (true, Class::Open(_)) => Class::Specification,
                (true, _) => last,
                (false, _) => classify(line),
            };
            if class != Class::Preprocessor && (definitions > 0 || class == Class::OpenDefinition) {
                definitions += usize::from(class == Class::OpenDefinition);
                definitions -= usize::from(class == Class::CloseDefinition);
                class = Class::Definition;
            }
            if let Class::Open(kind) = class
                && live(index)
            {
                let words = words(line);
                let name =
                    procedure_name(&words).unwrap_or(words[words.len() - 1]).to_ascii_lowercase();
                outline.units.push(Unit {
                    kind,
                    name,
                    parent: Some(unit),
                    lines: index..lines.len(),
                });
                unit = outline.units.len() - 1;
            }
            outline.classes.push(class);
            outline.unit_of.push(unit);
            if class == Class::Close
                && live(index)
                && let Some(parent) = outline.units[unit].parent
            {
                outline.units[unit].lines.end = index + 1;
                unit = parent;
            }
            last = if class == Class::Preprocessor { last } else { class };
        }
        outline
    }

    /// The units around a line, from the inside out.
    pub fn around(&self, line: usize) -> Vec<usize> {
        std::iter::successors(Some(self.unit_of[line]), |&unit| self.units[unit].parent).collect()
    }
}

/// A type declaration, or a `parameter`, `dimension`, `external` or `common` statement.
pub struct Declaration<'t, 'a> {
    /// The type and its attributes; empty for a `parameter` statement.
    pub head: &'t [&'a str],
    /// Each starts with its name.
    pub entities: Vec<&'t [&'a str]>,
}

impl<'t, 'a> Declaration<'t, 'a> {
    pub fn parse(words: &'t [&'a str], class: Class) -> Option<Self> {
        let is = |keyword| words.first().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
        let (head, list) = match (class, tokens::find(words, "::")) {
            (Class::Declaration, Some(at)) => (&words[..at], &words[at + 1..]),
            (Class::Specification, colons) if is("dimension") || is("external") => {
                (&words[..1], &words[colons.unwrap_or(0) + 1..])
            }
            (Class::Specification, _) if is("common") => {
                // The names of blocks stand between slashes.
                let lists = words[1..].split(|&word| word == "/").step_by(2);
                let entities = lists.flat_map(tokens::items).filter(|entity| !entity.is_empty());
                return Some(Self { head: &words[..1], entities: entities.collect() });
            }
            (Class::Declaration, None) => {
                let skipped = usize::from(is("double"));
                let mut names = tokens::outer(words)
                    .skip(1 + skipped)
                    .filter(|(_, word)| tokens::is_name(word));
                words.split_at(names.next()?.0)
            }
            (Class::Specification, _) if is("parameter") => {
                (&words[..0], tokens::parenthesised(&words[1..])?.0)
            }
            _ => return None,
        };
        let entities = tokens::items(list).into_iter().filter(|entity| !entity.is_empty());
        Some(Self { head, entities: entities.collect() })
    }

    pub fn has(&self, attribute: &str) -> bool {
        tokens::outer(self.head).any(|(_, word)| word.eq_ignore_ascii_case(attribute))
    }

    pub fn is_constant(&self) -> bool {
        self.head.is_empty() || self.has("parameter")
    }

    /// The name and the value of each scalar constant.
    pub fn constants(&self) -> impl Iterator<Item = (&'a str, &'t [&'a str])> {
        let entities = self.entities.iter().filter(|_| self.is_constant());
        entities.filter_map(|entity| Some((entity[0], entity[1..].strip_prefix(&["="])?)))
    }
}

/// One statement as lines that fit [`COLUMNS`], each starting with `prefix`.
pub fn wrap(prefix: &str, mut text: &str) -> String {
    let room = COLUMNS - prefix.len() - "&&".len();
    let (mut wrapped, mut quote) = (String::from(prefix), None);
    while text.len() > room + 1 {
        // A break inside a name would hide a macro from the preprocessor.
        let (mut anywhere, mut between_tokens) = ((0, quote), None);
        for (at, next) in text.char_indices().take_while(|&(at, _)| at < room) {
            anywhere = (at, quote);
            quote = lines::quote_after(quote, next);
            if quote.is_none() && matches!(next, ' ' | ',' | '(' | '+') {
                between_tokens = Some((at + 1, None));
            }
        }
        let cut;
        (cut, quote) = between_tokens.unwrap_or(anywhere);
        wrapped += &format!("{}&\n{prefix}&", &text[..cut]);
        text = &text[cut..];
    }
    wrapped + text + "\n"
}
