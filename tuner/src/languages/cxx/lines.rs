//! Splits C++ text into logical lines and tokens.

use crate::frontend::lines::{self, Joined, Line, LineKind, first_word};
use crate::frontend::model::Model;
use crate::frontend::preprocessor;
use crate::tokens::Lexicon;

pub const LEXICON: Lexicon = Lexicon {
    pairs: &[
        "::", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->", "++", "--", "+=", "-=", "*=",
        "/=", "|=", "&=", "^=",
    ],
    escapes: true,
    ignores_case: false,
    raw_string_length,
};

/// The length of `"tag( .. )tag"` after the prefix of a raw C++ string.
fn raw_string_length(prefix: &str, text: &str) -> Option<usize> {
    let rest =
        text.strip_prefix('"').filter(|_| matches!(prefix, "R" | "LR" | "uR" | "UR" | "u8R"))?;
    let tag = &rest[..rest.bytes().take(17).position(|byte| byte == b'(')?];
    let close = format!("){tag}\"");
    Some(text.find(&close).map_or(text.len(), |at| at + close.len()))
}

pub fn read(text: &str) -> Vec<Line> {
    lines::read_with(text, |cursor| {
        let line = preprocessor::join_line(cursor, &LEXICON, Some("//"));
        known_pragma(&line).unwrap_or(line)
    })
}

/// The line as a marker or a directive, if it is a `#pragma tuner`, `acc` or `omp`.
fn known_pragma(line: &Joined) -> Option<Joined> {
    let (LineKind::Preprocessor, ("pragma", rest)) = (line.kind, first_word(&line.statements[0]))
    else {
        return None;
    };
    let (word, text) = first_word(rest);
    let model = Model::ALL.into_iter().find(|model| model.word() == word);
    let marker = word.eq_ignore_ascii_case("tuner").then_some(LineKind::Marker);
    Some(Joined::single(marker.or(model.map(LineKind::Directive))?, text, line.text_end))
}
