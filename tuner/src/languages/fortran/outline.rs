//! Finds the kind of each Fortran statement, and the program unit that it lies in.
//!
//! A program unit is a main program, a module or a procedure. This is not a full parser: it looks
//! at the first few tokens of each statement.

use std::ops::Range;

use self::StatementKind::*;
use super::lines::{LEXICON, words};
use crate::frontend::lines::{Line, LineKind};
use crate::tokens;

/// The keywords that start a type declaration.
const TYPES: &str = "integer real double doubleprecision complex logical character type class";
/// The keywords that start any other statement which comes before the executable ones.
const SPECIFICATIONS: &str = "allocatable common contiguous data dimension equivalence external \
    import intent intrinsic namelist optional parameter pointer private procedure public save \
    target value volatile";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum UnitKind {
    Program,
    Module,
    Procedure,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StatementKind {
    /// The first line of a program unit.
    Open(UnitKind),
    /// The `end` of a program unit.
    Close,
    Contains,
    Use,
    Implicit,
    /// An `include` line whose file the tuner has not found. It is assumed to hold declarations.
    Include,
    /// A type declaration, such as `real :: x`.
    Declaration,
    /// Any other statement that comes before the executable ones.
    Specification,
    /// The first line of an interface, a derived type or an enumeration.
    OpenDefinition,
    CloseDefinition,
    /// An [`Outline`] gives this kind to every line from an `OpenDefinition` to its end.
    Definition,
    Executable,
    Preprocessor,
}

fn classify(line: &Line) -> StatementKind {
    let text = line.text.to_ascii_lowercase();
    let words = tokens::split(&text, &LEXICON);
    match (line.kind, &words[..]) {
        (LineKind::Preprocessor, _) => return Preprocessor,
        (LineKind::Directive(_), ["declare" | "routine" | "threadprivate", ..]) => {
            return Specification;
        }
        _ if !line.is_code() => return Executable,
        _ => {}
    }
    let has = |wanted| tokens::find(&words, wanted).is_some();
    if has("=") && !has("::") {
        return Executable;
    }
    let ended = match words[..] {
        ["end"] => Some("program"),
        ["end", what, ..] => Some(what),
        [word, ..] => word.strip_prefix("end"),
        [] => None,
    };
    match (ended, &words[..]) {
        (Some("program" | "module" | "submodule" | "subroutine" | "function"), _) => Close,
        (Some("interface" | "type" | "enum"), _) => CloseDefinition,
        (Some(_), _) => Executable,
        (_, ["program", _]) => Open(UnitKind::Program),
        (_, ["module", _] | ["submodule", "(", ..]) => Open(UnitKind::Module),
        _ if !has("::") && procedure_name(&words).is_some() => Open(UnitKind::Procedure),
        (_, ["contains"]) => Contains,
        (_, ["use", ..]) => Use,
        (_, ["include", _]) => Include,
        (_, ["implicit", ..]) => Implicit,
        (_, ["type" | "class", "is" | "default", ..]) => Executable,
        (_, ["interface" | "enum", ..] | ["abstract", "interface"]) => OpenDefinition,
        (_, ["type", next, ..]) if *next != "(" => OpenDefinition,
        (_, [first, ..]) if TYPES.split(' ').any(|it| it == *first) => Declaration,
        (_, [first, ..]) if SPECIFICATIONS.split(' ').any(|it| it == *first) => Specification,
        _ => Executable,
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
    /// Its name in lower case.
    pub name: String,
    pub parent: Option<usize>,
    /// The indices of its lines, from its first to past its `end`.
    pub lines: Range<usize>,
}

pub struct Outline {
    pub kinds: Vec<StatementKind>,
    /// The innermost unit of each line.
    pub unit_of: Vec<usize>,
    /// The first unit is the whole file. It stands for a main program without a `program` line.
    pub units: Vec<Unit>,
}

impl Outline {
    /// Outlines `lines`. Only those whose index `active` accepts can open or close a unit.
    pub fn new(lines: &[Line], active: impl Fn(usize) -> bool) -> Self {
        let (kind, name) = (UnitKind::Program, String::new());
        let file = Unit { kind, name, parent: None, lines: 0..lines.len() };
        let mut outline = Self { kinds: Vec::new(), unit_of: Vec::new(), units: vec![file] };
        let (mut unit, mut definitions, mut last) = (0, 0_usize, Executable);
        for (index, line) in lines.iter().enumerate() {
            let mut statement = match (line.resumes, last) {
                (true, Open(_)) => Specification,
                (true, _) => last,
                (false, _) => classify(line),
            };
            if statement != Preprocessor && (definitions > 0 || statement == OpenDefinition) {
                definitions += usize::from(statement == OpenDefinition);
                definitions -= usize::from(statement == CloseDefinition);
                statement = Definition;
            }
            if let Open(kind) = statement
                && active(index)
            {
                let words = words(line);
                let name =
                    procedure_name(&words).unwrap_or(words[words.len() - 1]).to_ascii_lowercase();
                let (parent, lines) = (Some(unit), index..lines.len());
                outline.units.push(Unit { kind, name, parent, lines });
                unit = outline.units.len() - 1;
            }
            outline.kinds.push(statement);
            outline.unit_of.push(unit);
            if statement == Close
                && active(index)
                && let Some(parent) = outline.units[unit].parent
            {
                outline.units[unit].lines.end = index + 1;
                unit = parent;
            }
            last = if statement == Preprocessor { last } else { statement };
        }
        outline
    }

    /// The units around a line, from the inside out.
    pub fn around(&self, line: usize) -> Vec<usize> {
        std::iter::successors(Some(self.unit_of[line]), |&unit| self.units[unit].parent).collect()
    }
}
