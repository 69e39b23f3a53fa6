//! The one reader of source text: it joins continuations, drops comments and tells directives
//! from code.

use std::ops::Range;

use super::{Language, Model};
use crate::tokens;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Code,
    /// Fortran behind `!$ `, which counts only under OpenMP.
    Conditional,
    /// The text follows the `#`.
    Preprocessor,
    /// The text follows `tuner`.
    Tuner,
    /// The text follows `acc` or `omp`.
    Parallel(Model),
    /// A Fortran comment that speaks to the compiler, such as `!GCC$ unroll 4`.
    Hint,
}

/// A logical line. Blank lines and comments make none.
#[derive(Debug, Clone)]
pub struct Line {
    pub kind: Kind,
    pub text: String,
    /// The number of its first physical line, from 1.
    pub number: usize,
    /// Its physical lines, with the last line end.
    pub bytes: Range<usize>,
    /// Where its text ends in the file, before any comment.
    pub text_end: usize,
    /// Whether it goes on with a Fortran line that a preprocessor line has interrupted.
    pub resumes: bool,
}

impl Line {
    pub fn is_code(&self) -> bool {
        matches!(self.kind, Kind::Code | Kind::Conditional)
    }

    /// The name of a preprocessor directive, and the rest of it.
    pub fn command(&self) -> Option<(&str, &str)> {
        (self.kind == Kind::Preprocessor).then(|| first_word(&self.text))
    }

    /// For a line of a preprocessor conditional, by how much it changes the nesting.
    pub fn nesting(&self) -> Option<isize> {
        match self.command()?.0 {
            "if" | "ifdef" | "ifndef" => Some(1),
            "elif" | "elifdef" | "elifndef" | "else" => Some(0),
            "endif" => Some(-1),
            _ => None,
        }
    }

    /// The quoted name in an `#include`, or in Fortran's `include`.
    pub fn included_name(&self) -> Option<&str> {
        let (word, rest) = first_word(&self.text);
        let name = rest.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
        word.eq_ignore_ascii_case("include").then_some(name)
    }

    /// The macro that it defines or undefines.
    pub fn macro_name(&self) -> Option<&str> {
        let (_, rest) = self.command().filter(|(name, _)| matches!(*name, "define" | "undef"))?;
        Some(first_word(rest).0)
    }
}

pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let (word, rest) = text.split_at(text.bytes().take_while(|&b| tokens::is_word_byte(b)).count());
    (word, rest.trim_start())
}

/// `text` with LF line ends and no byte-order mark.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches(crate::files::BYTE_ORDER_MARK).replace("\r\n", "\n").replace('\r', "\n")
}

/// `code`, normalised, with a line end after its last line.
pub fn terminated(code: &str) -> String {
    let code = normalise(code);
    if code.is_empty() || code.ends_with('\n') { code } else { code + "\n" }
}

/// The preprocessor lines of `text` as they are written: macros, includes and the conditionals
/// around them, but no pragma and nothing in a comment.
pub fn preprocessor_lines(text: &str, language: Language) -> Vec<String> {
    let text = normalise(text);
    let lines = read(&text, language).into_iter();
    let lines = lines.filter(|line| line.command().is_some_and(|(name, _)| name != "pragma"));
    lines.map(|line| text[line.bytes].trim_end().into()).collect()
}

/// The logical lines of normalised text.
pub fn read(text: &str, language: Language) -> Vec<Line> {
    let mut reader = Reader { text, at: 0, interrupted: false };
    let mut lines = Vec::new();
    let mut number = 1;
    while reader.at < text.len() {
        let start = reader.at;
        let is_c = language == Language::Cxx || starts_like_c(reader.physical());
        let (kind, text_end, resumes, pieces) = if is_c {
            let (joined, text_end) = reader.c_line(language);
            let (kind, text) = classify_c(&joined, language);
            (kind, text_end, false, vec![text.into()])
        } else {
            reader.fortran_line()
        };
        for piece in pieces.iter().map(|piece| piece.trim()) {
            if !piece.is_empty() || matches!(kind, Kind::Tuner | Kind::Parallel(_)) {
                let bytes = start..reader.at;
                lines.push(Line { kind, text: piece.into(), number, bytes, text_end, resumes });
            }
        }
        number += text[start..reader.at].matches('\n').count();
    }
    lines
}

fn starts_like_c(physical: &str) -> bool {
    physical.trim_start().starts_with('#') || physical.trim_start().starts_with("/*")
}

fn classify_c(text: &str, language: Language) -> (Kind, &str) {
    let Some(command) = text.trim_start().strip_prefix('#') else { return (Kind::Code, text) };
    if let ("pragma", rest) = first_word(command)
        && language == Language::Cxx
    {
        let (word, clauses) = first_word(rest);
        if word.eq_ignore_ascii_case("tuner") {
            return (Kind::Tuner, clauses);
        }
        if let Some(model) = Model::ALL.into_iter().find(|model| model.word() == word) {
            return (Kind::Parallel(model), clauses);
        }
    }
    (Kind::Preprocessor, command)
}

/// The kind of a physical Fortran line and what follows its sentinel; `None` for a comment.
fn classify_fortran(physical: &str) -> Option<(Kind, &str)> {
    let text = physical.trim();
    let Some(comment) = text.strip_prefix('!') else {
        return (!text.is_empty()).then_some((Kind::Code, text));
    };
    let Some(sentinel) = comment.strip_prefix('$') else {
        let (vendor, rest) = first_word(comment);
        let is_hint = ["gcc", "dir", "dec"].contains(&&*vendor.to_ascii_lowercase());
        return (is_hint && rest.starts_with('$')).then_some((Kind::Hint, text));
    };
    let (word, rest) = first_word(sentinel);
    if word.eq_ignore_ascii_case("tuner") {
        Some((Kind::Tuner, rest))
    } else if sentinel.starts_with([' ', '\t', '&']) {
        Some((Kind::Conditional, sentinel.trim_start()))
    } else {
        let model = Model::ALL.into_iter().find(|model| word.eq_ignore_ascii_case(model.word()));
        model.map(|model| (Kind::Parallel(model), rest))
    }
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    interrupted: bool,
}

impl<'a> Reader<'a> {
    fn physical(&self) -> &'a str {
        self.text[self.at..].split_inclusive('\n').next().unwrap_or("")
    }

    /// One line by the rules of the C preprocessor, and where its text ends.
    fn c_line(&mut self, language: Language) -> (String, usize) {
        let (mut joined, mut text_end, mut in_comment) = (String::new(), self.at, false);
        let mut quote = None;
        while let Some(next) = self.text[self.at..].chars().next() {
            let rest = &self.text[self.at..];
            let spliced =
                rest.strip_prefix('\\').map(|after| after.trim_start_matches([' ', '\t']));
            if let Some(after) = spliced.and_then(|after| after.strip_prefix('\n')) {
                self.at = self.text.len() - after.len();
            } else if next == '\n' {
                self.at += 1;
                break;
            } else if in_comment
                || (quote.is_none() && language == Language::Cxx && rest.starts_with("//"))
            {
                in_comment = true;
                self.at += next.len_utf8();
            } else if let Some(comment) = rest.strip_prefix("/*").filter(|_| quote.is_none()) {
                self.at += comment.find("*/").map_or(rest.len(), |end| end + 4);
                joined.push(' ');
            } else {
                let length = match (quote, next) {
                    (Some(_), '\\') => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
                    (Some(open), _) => {
                        quote = quote.filter(|_| next != open);
                        next.len_utf8()
                    }
                    (None, '"' | '\'') => {
                        quote = Some(next);
                        1
                    }
                    (None, _) => tokens::token_length(rest, &tokens::CXX),
                };
                joined.push_str(&rest[..length]);
                self.at += length;
                text_end = if next.is_whitespace() { text_end } else { self.at };
            }
        }
        (joined, text_end)
    }

    /// The kind, the end of the text, whether it resumes, and the statements between semicolons.
    fn fortran_line(&mut self) -> (Kind, usize, bool, Vec<String>) {
        let first = self.physical();
        self.at += first.len();
        let Some((kind, mut part)) = classify_fortran(first) else {
            return (Kind::Code, self.at, false, Vec::new());
        };
        if kind == Kind::Hint {
            return (kind, self.at, false, vec![part.into()]);
        }
        let resumes = std::mem::take(&mut self.interrupted);
        let (mut statements, mut current, mut quote) = (Vec::new(), String::new(), None);
        loop {
            let code = without_comment(part, quote).trim_end();
            let text_end = tokens::offset(self.text, code) + code.len();
            for next in code.strip_suffix('&').unwrap_or(code).chars() {
                quote = quote_after(quote, next);
                match (quote, next, kind) {
                    (None, ';', Kind::Code) => statements.push(std::mem::take(&mut current)),
                    _ => current.push(next),
                }
            }
            match code.ends_with('&').then(|| self.continuation(kind)) {
                Some(Some(next)) => {
                    part = next.strip_prefix('&').unwrap_or_else(|| {
                        current.push(' ');
                        next
                    });
                }
                last => {
                    self.interrupted = last.is_some();
                    statements.push(current + if self.interrupted { "&" } else { "" });
                    return (kind, text_end, resumes, statements);
                }
            }
        }
    }

    /// Moves past comments to the next physical line, if that is of the same kind.
    fn continuation(&mut self, kind: Kind) -> Option<&'a str> {
        while let Some(physical) = Some(self.physical()).filter(|next| !next.is_empty())
            && !starts_like_c(physical)
        {
            match classify_fortran(physical) {
                Some((found, _)) if found != kind => return None,
                found => {
                    self.at += physical.len();
                    if let Some((_, part)) = found {
                        return Some(part);
                    }
                }
            }
        }
        None
    }
}

/// The quote of the Fortran string that is open after `next`.
pub fn quote_after(open: Option<char>, next: char) -> Option<char> {
    match open {
        Some(quote) => (quote != next).then_some(quote),
        None => matches!(next, '"' | '\'').then_some(next),
    }
}

fn without_comment(part: &str, mut quote: Option<char>) -> &str {
    let starts_comment = |next| {
        quote = quote_after(quote, next);
        quote.is_none() && next == '!'
    };
    &part[..part.find(starts_comment).unwrap_or(part.len())]
}
