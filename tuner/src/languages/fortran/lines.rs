//! Splits free-form Fortran into logical lines and tokens, and wraps long lines again.

use crate::frontend::lines::{self, Cursor, Joined, Line, LineKind, first_word};
use crate::frontend::model::Model;
use crate::frontend::preprocessor;
use crate::tokens::{self, Lexicon};

pub const LEXICON: Lexicon = Lexicon {
    pairs: &["::", "**", "<=", ">=", "==", "/=", "=>"],
    escapes: false,
    ignores_case: true,
    raw_string_length: |_, _| None,
};

/// The longest line of free-form Fortran.
pub const COLUMNS: usize = 132;

/// The tokens of a line.
pub fn words(line: &Line) -> Vec<&str> {
    tokens::split(&line.text, &LEXICON)
}

pub fn read(text: &str) -> Vec<Line> {
    let mut is_interrupted = false;
    lines::read_with(text, |cursor| {
        if is_for_preprocessor(cursor.peek_line()) {
            preprocessor::join_line(cursor, &LEXICON, None)
        } else {
            join_line(cursor, &mut is_interrupted)
        }
    })
}

fn is_for_preprocessor(physical: &str) -> bool {
    physical.trim_start().starts_with('#') || physical.trim_start().starts_with("/*")
}

/// The kind of a physical line, and its text after any sentinel such as `!$omp`. A comment or a
/// blank line gives `None`.
fn classify(physical: &str) -> Option<(LineKind, &str)> {
    let text = physical.trim();
    let Some(comment) = text.strip_prefix('!') else {
        return (!text.is_empty()).then_some((LineKind::Code, text));
    };
    let Some(sentinel) = comment.strip_prefix('$') else {
        let (vendor, rest) = first_word(comment);
        let is_hint = ["gcc", "dir", "dec"].contains(&&*vendor.to_ascii_lowercase());
        return (is_hint && rest.starts_with('$')).then_some((LineKind::Hint, text));
    };
    let (word, rest) = first_word(sentinel);
    if word.eq_ignore_ascii_case("tuner") {
        Some((LineKind::Marker, rest))
    } else if sentinel.starts_with([' ', '\t', '&']) {
        Some((LineKind::OpenMpOnly, sentinel.trim_start()))
    } else {
        let model = Model::ALL.into_iter().find(|model| word.eq_ignore_ascii_case(model.word()));
        model.map(|model| (LineKind::Directive(model), rest))
    }
}

/// Joins a line with its `&` continuations, and splits it at semicolons. `is_interrupted` carries
/// over, from one call to the next, whether a statement was left unfinished.
fn join_line(cursor: &mut Cursor, is_interrupted: &mut bool) -> Joined {
    let first = cursor.peek_line();
    cursor.at += first.len();
    let Some((kind, mut part)) = classify(first) else {
        return Joined::single(LineKind::Code, "", cursor.at);
    };
    if kind == LineKind::Hint {
        return Joined::single(kind, part, cursor.at);
    }
    let resumes = std::mem::take(is_interrupted);
    let (mut statements, mut current, mut quote) = (Vec::new(), String::new(), None);
    loop {
        let code = without_comment(part, quote).trim_end();
        let text_end = tokens::offset(cursor.text, code) + code.len();
        for next in code.strip_suffix('&').unwrap_or(code).chars() {
            quote = quote_after(quote, next);
            match (quote, next, kind) {
                (None, ';', LineKind::Code) => statements.push(std::mem::take(&mut current)),
                _ => current.push(next),
            }
        }
        match code.ends_with('&').then(|| continuation(cursor, kind)) {
            Some(Some(next)) => {
                part = next.strip_prefix('&').unwrap_or_else(|| {
                    current.push(' ');
                    next
                });
            }
            last => {
                *is_interrupted = last.is_some();
                statements.push(current + if *is_interrupted { "&" } else { "" });
                let is_interrupted = *is_interrupted;
                return Joined { kind, statements, text_end, resumes, is_interrupted };
            }
        }
    }
}

/// Moves past comments and past the next physical line, and returns the text of that line. Returns
/// `None` if the line is not of this `kind`, and so cannot be a continuation.
fn continuation<'a>(cursor: &mut Cursor<'a>, kind: LineKind) -> Option<&'a str> {
    while let Some(physical) = Some(cursor.peek_line()).filter(|next| !next.is_empty())
        && !is_for_preprocessor(physical)
    {
        match classify(physical) {
            Some((found, _)) if found != kind => return None,
            found => {
                cursor.at += physical.len();
                if let Some((_, part)) = found {
                    return Some(part);
                }
            }
        }
    }
    None
}

/// The quote of the string that is open after the character `next`, given the one open before it.
fn quote_after(open: Option<char>, next: char) -> Option<char> {
    match open {
        Some(quote) => (quote != next).then_some(quote),
        None => matches!(next, '"' | '\'').then_some(next),
    }
}

/// Cuts off a trailing `!` comment. `quote` is that of a string left open by the line before.
fn without_comment(part: &str, mut quote: Option<char>) -> &str {
    let starts_comment = |next| {
        quote = quote_after(quote, next);
        quote.is_none() && next == '!'
    };
    &part[..part.find(starts_comment).unwrap_or(part.len())]
}

/// Writes one statement as lines that fit [`COLUMNS`], each starting with `prefix`.
pub fn wrap(prefix: &str, mut text: &str) -> String {
    let room = COLUMNS - prefix.len() - "&&".len();
    let (mut wrapped, mut quote) = (String::from(prefix), None);
    while text.len() > room + 1 {
        // A break inside a name would hide a macro from the preprocessor.
        let (mut anywhere, mut between_tokens) = ((0, quote), None);
        for (at, next) in text.char_indices().take_while(|&(at, _)| at < room) {
            anywhere = (at, quote);
            quote = quote_after(quote, next);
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
