//! Splits text into tokens, and finds brackets and commas among tokens.
//!
//! The readers of source files and of Python expressions share this module. The text must be free
//! of comments. Each token is a slice of the text, so [`offset`] and [`span`] can find it there
//! again.

/// The rules for tokens and names that differ from one language to another.
pub struct Lexicon {
    /// The operators that are two characters long.
    pub pairs: &'static [&'static str],
    /// Whether a backslash in a string escapes the next character.
    pub escapes: bool,
    /// Whether names that differ only in letter case are the same name.
    pub ignores_case: bool,
    /// Given a word and the text after it, the length of the raw string that the word introduces.
    pub raw_string_length: fn(&str, &str) -> Option<usize>,
}

impl Lexicon {
    pub fn same_name(&self, a: &str, b: &str) -> bool {
        a == b || (self.ignores_case && a.eq_ignore_ascii_case(b))
    }

    /// The one spelling under which `name` is stored in a map.
    pub fn key(&self, name: &str) -> String {
        if self.ignores_case { name.to_lowercase() } else { name.into() }
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

pub fn is_name(token: &str) -> bool {
    token.bytes().all(is_word_byte) && token.starts_with(|first: char| !first.is_ascii_digit())
}

/// The tokens of `text`, as slices of it.
pub fn split<'a>(text: &'a str, lexicon: &Lexicon) -> Vec<&'a str> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest, lexicon));
        tokens.push(token);
        rest = after.trim_start();
    }
    tokens
}

/// The length of the token with which `text` starts. An unclosed string ends with its line.
pub fn token_length(text: &str, lexicon: &Lexicon) -> usize {
    let bytes = text.as_bytes();
    match bytes {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number_length(bytes),
        [quote @ (b'"' | b'\''), ..] => {
            let mut end = 1;
            while let Some(byte) = bytes.get(end).filter(|&&byte| byte != b'\n') {
                end += if *byte == b'\\' && lexicon.escapes { 2 } else { 1 };
                if byte == quote {
                    break;
                }
            }
            end.min(bytes.len())
        }
        [first, ..] if is_word_byte(*first) => {
            let word = bytes.iter().take_while(|&&byte| is_word_byte(byte)).count();
            word + (lexicon.raw_string_length)(&text[..word], &text[word..]).unwrap_or(0)
        }
        _ if lexicon.pairs.iter().any(|pair| text.starts_with(pair)) => 2,
        _ => 1,
    }
}

fn number_length(bytes: &[u8]) -> usize {
    let hexadecimal = matches!(bytes, [b'0', b'x' | b'X', ..]);
    let belongs = |at: usize| match bytes[at] {
        b'+' | b'-' => !hexadecimal && b"eEdD".contains(&bytes[at - 1]),
        b'\'' => bytes.get(at + 1).is_some_and(u8::is_ascii_hexdigit),
        byte => byte == b'.' || is_word_byte(byte),
    };
    (1..bytes.len()).find(|&at| !belongs(at)).unwrap_or(bytes.len())
}

/// Removes the first token if it is `wanted`, and returns whether it was.
pub fn eat(tokens: &mut &[&str], wanted: &str) -> bool {
    let found = tokens.first() == Some(&wanted);
    *tokens = &tokens[usize::from(found)..];
    found
}

/// The byte offset of `token` in `text`. The token must be a slice of that text.
pub fn offset(text: &str, token: &str) -> usize {
    token.as_ptr().addr() - text.as_ptr().addr()
}

/// The part of `text` from the first to the last of its `tokens`.
pub fn span<'a>(text: &'a str, tokens: &[&str]) -> &'a str {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => &text[offset(text, first)..offset(text, last) + last.len()],
        _ => "",
    }
}

/// The tokens outside all brackets, with their indices. The outermost brackets are among them.
pub fn outer<'a>(tokens: &[&'a str]) -> impl Iterator<Item = (usize, &'a str)> {
    let mut depth = 0_usize;
    tokens.iter().copied().enumerate().filter(move |&(_, token)| {
        depth = depth.saturating_sub(usize::from(matches!(token, ")" | "]" | "}")));
        let outside = depth == 0;
        depth += usize::from(matches!(token, "(" | "[" | "{"));
        outside
    })
}

/// The index of the first `wanted` outside all brackets.
pub fn find(tokens: &[&str], wanted: &str) -> Option<usize> {
    outer(tokens).find(|&(_, token)| token == wanted).map(|(index, _)| index)
}

/// Splits `tokens` at each comma that is outside all brackets.
pub fn items<'t, 'a>(mut tokens: &'t [&'a str]) -> Vec<&'t [&'a str]> {
    let mut items = Vec::new();
    while let Some(comma) = find(tokens, ",") {
        items.push(&tokens[..comma]);
        tokens = &tokens[comma + 1..];
    }
    items.push(tokens);
    items
}

/// If `tokens` start with `(`: what is inside the parentheses, and what follows them.
pub fn parenthesised<'t, 'a>(tokens: &'t [&'a str]) -> Option<(&'t [&'a str], &'t [&'a str])> {
    let close = (tokens.first() == Some(&"(")).then(|| find(tokens, ")"))??;
    Some((&tokens[1..close], &tokens[close + 1..]))
}
