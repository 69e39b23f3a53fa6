//! Logical lines: source lines with continuations joined and comments removed.

use std::ops::Range;

use super::model::Model;
use crate::{files, tokens};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Code,
    /// Code that is compiled only when OpenMP is on, such as Fortran behind `!$ `.
    OpenMpOnly,
    /// A preprocessor line. Its text is what follows the `#`.
    Preprocessor,
    /// A `tuner` directive. Its text is what follows `tuner`.
    Marker,
    /// An OpenACC or OpenMP directive. Its text is what follows `acc` or `omp`.
    Directive(Model),
    /// A comment that the compiler reads, such as `!GCC$ unroll 4`. Its text is the whole comment.
    Hint,
}

/// One logical line. Blank lines and comments do not become lines.
#[derive(Debug, Clone)]
pub struct Line {
    pub kind: LineKind,
    pub text: String,
    /// The number of its first physical line, from 1.
    pub number: usize,
    /// The bytes of its physical lines in the file, with the last line end.
    pub bytes: Range<usize>,
    /// The byte offset in the file at which its text ends, before any comment.
    pub text_end: usize,
    /// Whether it continues a statement that a preprocessor line has interrupted.
    pub resumes: bool,
    /// Whether its statement goes on after a preprocessor line.
    pub is_interrupted: bool,
}

impl Line {
    pub fn is_code(&self) -> bool {
        matches!(self.kind, LineKind::Code | LineKind::OpenMpOnly)
    }

    /// A copy of this line with other text.
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..self.clone() }
    }

    /// For a preprocessor line, its command (such as `define`) and the rest of the line.
    pub fn command(&self) -> Option<(&str, &str)> {
        (self.kind == LineKind::Preprocessor).then(|| first_word(&self.text))
    }

    /// For a line of a preprocessor conditional, the change in nesting depth: 1, 0 or -1.
    pub fn nesting(&self) -> Option<isize> {
        match self.command()?.0 {
            "if" | "ifdef" | "ifndef" => Some(1),
            "elif" | "elifdef" | "elifndef" | "else" => Some(0),
            "endif" => Some(-1),
            _ => None,
        }
    }

    /// The file name in an `include "name"` line, with or without a `#`.
    pub fn included_name(&self) -> Option<&str> {
        let (word, rest) = first_word(&self.text);
        let name = rest.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
        word.eq_ignore_ascii_case("include").then_some(name)
    }

    /// Whether it includes a system header that has no folder and no extension, such as `<vector>`.
    pub fn includes_standard_header(&self) -> bool {
        let Some(("include", header)) = self.command() else { return false };
        header.starts_with('<') && !header.contains(['.', '/'])
    }

    /// The name of the macro that this line defines or undefines.
    pub fn macro_name(&self) -> Option<&str> {
        let (_, rest) = self.command().filter(|(name, _)| matches!(*name, "define" | "undef"))?;
        Some(first_word(rest).0)
    }
}

/// Splits `text` into its first word, which may be empty, and the rest.
pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let (word, rest) = text.split_at(text.bytes().take_while(|&b| tokens::is_word_byte(b)).count());
    (word, rest.trim_start())
}

/// `text` with LF line ends and no byte-order mark.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches(files::BYTE_ORDER_MARK).replace("\r\n", "\n").replace('\r', "\n")
}

/// Normalises `code`, and ends its last line if that has no line end.
pub fn terminated(code: &str) -> String {
    let code = normalise(code);
    if code.is_empty() || code.ends_with('\n') { code } else { code + "\n" }
}

/// A position in the text that is being read.
pub struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
}

impl<'a> Cursor<'a> {
    /// The next physical line, with its line end. It is empty at the end of the text.
    pub fn peek_line(&self) -> &'a str {
        self.text[self.at..].split_inclusive('\n').next().unwrap_or("")
    }
}

/// One physical line joined with its continuations. Each statement becomes a [`Line`], which
/// explains the other fields.
pub struct Joined {
    pub kind: LineKind,
    pub statements: Vec<String>,
    pub text_end: usize,
    pub resumes: bool,
    pub is_interrupted: bool,
}

impl Joined {
    /// A line that holds one whole statement.
    pub fn single(kind: LineKind, text: &str, text_end: usize) -> Self {
        let statements = vec![text.into()];
        Self { kind, statements, text_end, resumes: false, is_interrupted: false }
    }
}

/// Splits `text` into logical lines. Each call of `join` must move the cursor past one physical
/// line and its continuations.
pub fn read_with(text: &str, mut join: impl FnMut(&mut Cursor) -> Joined) -> Vec<Line> {
    let (mut cursor, mut lines, mut number) = (Cursor { text, at: 0 }, Vec::new(), 1);
    while cursor.at < text.len() {
        let start = cursor.at;
        let Joined { kind, statements, text_end, resumes, is_interrupted } = join(&mut cursor);
        for statement in statements.iter().map(|statement| statement.trim()) {
            if !statement.is_empty() || matches!(kind, LineKind::Marker | LineKind::Directive(_)) {
                let (text, bytes) = (statement.into(), start..cursor.at);
                lines.push(Line { kind, text, number, bytes, text_end, resumes, is_interrupted });
            }
        }
        number += text[start..cursor.at].matches('\n').count();
    }
    lines
}
