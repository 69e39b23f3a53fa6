//! Reads one line by the rules of the C preprocessor, through which every language is run.

use super::lines::{Cursor, Joined, LineKind};
use crate::tokens::{self, Lexicon};

/// Joins lines that end in a backslash, and removes `/* */` comments. `comment` is the text that
/// starts a comment to the end of the line, if the language's preprocessor knows one.
pub fn join_line(cursor: &mut Cursor, lexicon: &Lexicon, comment: Option<&str>) -> Joined {
    let (mut joined, mut text_end, mut in_comment) = (String::new(), cursor.at, false);
    let mut quote = None;
    while let Some(next) = cursor.text[cursor.at..].chars().next() {
        let rest = &cursor.text[cursor.at..];
        let spliced = rest.strip_prefix('\\').map(|after| after.trim_start_matches([' ', '\t']));
        if let Some(after) = spliced.and_then(|after| after.strip_prefix('\n')) {
            cursor.at = cursor.text.len() - after.len();
        } else if next == '\n' {
            cursor.at += 1;
            break;
        } else if in_comment || (quote.is_none() && comment.is_some_and(|it| rest.starts_with(it)))
        {
            in_comment = true;
            cursor.at += next.len_utf8();
        } else if let Some(comment) = rest.strip_prefix("/*").filter(|_| quote.is_none()) {
            cursor.at += comment.find("*/").map_or(rest.len(), |end| end + 4);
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
                (None, _) => tokens::token_length(rest, lexicon),
            };
            joined.push_str(&rest[..length]);
            cursor.at += length;
            text_end = if next.is_whitespace() { text_end } else { cursor.at };
        }
    }
    match joined.trim_start().strip_prefix('#') {
        Some(command) => Joined::single(LineKind::Preprocessor, command, text_end),
        None => Joined::single(LineKind::Code, &joined, text_end),
    }
}
