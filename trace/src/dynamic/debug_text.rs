//! Parses the text that `Debug` prints.
//!
//! `WAKELINE_TRACE` must work on a program whose events derive only `Event`, `Debug` and `Clone`.
//! So a field that is not a number, a boolean, text or a nested event is stored as its `Debug`
//! text, and only the program that reads the file needs serde. A `tracing` field that is logged with `?` is
//! such text too.
#![cfg_attr(
    not(feature = "files"),
    allow(dead_code, reason = "only trace files are parsed in depth")
)]

use std::borrow::Cow;
use std::time::Duration;

use super::debug_string::unescape;

/// How deeply a value may nest. Reading it recurses, and must not overflow the stack.
pub const MAX_DEPTH: usize = 64;

/// A value as `Debug` shows it. A struct and an enum's variant look alike here, and the type that
/// is deserialized decides which it is.
pub enum ParsedValue<'a> {
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(Cow<'a, str>),
    /// What was printed with no quotes or brackets: `12`, `None`, `1.5ms`, `127.0.0.1`.
    Word(&'a str),
    /// `Name { key: value }`, `Name(value)`, a list, a set or a map.
    Group {
        name: &'a str,
        keys: Vec<Self>,
        values: Vec<Self>,
    },
}

/// `None` unless the text has the form that derived `Debug` and the standard collections print.
pub fn parse(text: &str) -> Option<ParsedValue<'_>> {
    let mut rest = Parser(text);
    rest.value(0).filter(|_| rest.0.is_empty())
}

/// The keys and the values inside the outermost brackets, as they are printed. A list has no keys.
pub fn split(text: &str) -> Option<(Vec<&str>, Vec<&str>)> {
    let mut rest = Parser(text);
    let name = rest.word();
    let (_, closing) = BRACKETS.into_iter().find(|pair| rest.take(pair.0))?;
    // Prose such as "see [1]" is no list.
    if !name.is_empty() && (closing == ']' || !name.starts_with(char::is_uppercase)) {
        return None;
    }
    let parts = rest.members(closing, |rest| {
        let start = rest.0.trim_start();
        rest.value(1).map(|_| start[..start.len() - rest.0.len()].trim_end())
    });
    parts.filter(|_| rest.0.is_empty())
}

/// Reads `1.5ms` and the like, exactly.
pub fn duration(word: &str) -> Option<Duration> {
    let units = [("ns", 0), ("µs", 3), ("ms", 6), ("s", 9)];
    let (number, places) = units.iter().find_map(|it| Some((word.strip_suffix(it.0)?, it.1)))?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let nanoseconds: u128 = format!("{whole}{fraction:0<places$}").parse().ok()?;
    let is_valid = fraction.len() <= places && nanoseconds <= Duration::MAX.as_nanos();
    is_valid.then(|| Duration::from_nanos_u128(nanoseconds))
}

const BRACKETS: [(char, char); 3] = [('(', ')'), ('[', ']'), ('{', '}')];

/// Holds the text that is not parsed yet.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn take(&mut self, expected: char) -> bool {
        self.0.trim_start().strip_prefix(expected).map(|rest| self.0 = rest).is_some()
    }

    fn value(&mut self, depth: usize) -> Option<ParsedValue<'a>> {
        if let Some(quote) = ['"', '\''].into_iter().find(|&quote| self.take(quote)) {
            let text;
            (text, self.0) = unescape(self.0, quote)?;
            return Some(ParsedValue::Text(text.into()));
        }
        if let Some(address) = self.bracketed_address() {
            return Some(ParsedValue::Word(address));
        }
        let name = self.word();
        match BRACKETS.into_iter().find(|pair| self.take(pair.0)) {
            Some((_, closing)) if depth < MAX_DEPTH => {
                let (keys, values) = self.members(closing, |rest| rest.value(depth + 1))?;
                Some(ParsedValue::Group { name, keys, values })
            }
            None if !name.is_empty() => Some(ParsedValue::Word(name)),
            _ => None,
        }
    }

    /// An IPv6 address with a port, such as `[::1]:80`, which starts like a list.
    fn bracketed_address(&mut self) -> Option<&'a str> {
        let text = self.0.trim_start();
        let is_part = |char: char| char.is_ascii_hexdigit() || ":.%".contains(char);
        let port = text.strip_prefix('[')?.trim_start_matches(is_part).strip_prefix("]:")?;
        let rest = port.trim_start_matches(|char: char| char.is_ascii_digit());
        (rest.len() < port.len()).then(|| {
            self.0 = rest;
            &text[..text.len() - rest.len()]
        })
    }

    fn word(&mut self) -> &'a str {
        let text = self.0.trim_start();
        let end = text.find([' ', ',', '(', ')', '[', ']', '{', '}']).unwrap_or(text.len());
        // A colon ends a key, but `127.0.0.1:80` is one word, and so is the address `fe80::`.
        let word = &text[..end];
        let is_address = word.ends_with("::") && !word.ends_with(":::");
        let word = word.strip_suffix(':').filter(|_| !is_address).unwrap_or(word);
        self.0 = &text[word.len()..];
        word
    }

    /// The keys and the values up to a closing bracket.
    fn members<T>(
        &mut self,
        closing: char,
        read: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<(Vec<T>, Vec<T>)> {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        while !self.take(closing) {
            let mut value = read(self)?;
            if self.take(':') {
                keys.push(std::mem::replace(&mut value, read(self)?));
            }
            values.push(value);
            if !self.take(',') && !self.0.trim_start().starts_with(closing) {
                return None;
            }
        }
        let is_uniform = keys.is_empty() || keys.len() == values.len();
        is_uniform.then_some((keys, values))
    }
}
