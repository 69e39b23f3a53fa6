//! Prints tokens as rustfmt would, so that a failure report can quote a step. Stable Rust does not
//! give a macro its source text.

use proc_macro2::{Delimiter, Spacing, TokenTree};

use crate::tokens::{before, expects_operand, group_contents, is_joint, is_punct};

pub fn text(tokens: &[TokenTree]) -> String {
    let mut out = String::new();
    let (mut angles, mut parameters, mut glued) = (0_usize, false, true);
    let tokens = if is_punct(tokens.last(), ',') { &tokens[..tokens.len() - 1] } else { tokens };
    for (index, token) in tokens.iter().enumerate() {
        let (previous, prefix) = (before(tokens, index), expects_operand(tokens, index));
        let (glue_left, glue_right) = match token {
            TokenTree::Group(group) => {
                (!prefix && !matches!(group.delimiter(), Delimiter::Brace | Delimiter::None), false)
            }
            TokenTree::Punct(punct) => {
                let next = tokens.get(index + 1);
                let second = |first: &str| first.chars().any(|first| is_joint(previous, first));
                let joint = punct.spacing() == Spacing::Joint;
                match punct.as_char() {
                    ',' | ';' => (true, false),
                    '.' => (!is_punct(previous, ',') && !is_punct(previous, ':'), true),
                    ':' => (true, is_punct(next, ':') || second(":")),
                    '=' if second(".") => (true, true),
                    '<' if angles > 0 || second(":") || is_punct(previous, ':') && glued => {
                        angles += 1;
                        (true, true)
                    }
                    '>' if angles > 0 => {
                        angles -= 1;
                        let is_call = matches!(next, Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis);
                        (true, is_call)
                    }
                    '|' if parameters => {
                        parameters = false;
                        (true, false)
                    }
                    '|' | '&' if is_joint(previous, punct.as_char()) => (true, false),
                    '|' if prefix => {
                        parameters = true;
                        (false, true)
                    }
                    '?' | '!' if !prefix && !joint => (true, punct.as_char() == '!'),
                    '?' | '!' | '-' | '*' | '&' if prefix => (false, true),
                    _ => (false, joint),
                }
            }
            _ => (false, false),
        };
        if !glued && !glue_left {
            out.push(' ');
        }
        glued = glue_right;
        match token {
            TokenTree::Group(group) => {
                let inner = text(&group_contents(group));
                out += &match group.delimiter() {
                    Delimiter::Parenthesis => format!("({inner})"),
                    Delimiter::Bracket => format!("[{inner}]"),
                    Delimiter::Brace if inner.is_empty() => "{}".into(),
                    Delimiter::Brace => format!("{{ {inner} }}"),
                    Delimiter::None => inner,
                };
            }
            token => out += &token.to_string(),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn formatted_code_prints_as_it_is_written() {
        for written in [
            r#"a::B { name: regex("^x"), id: ?k, n: -1, .. } if k != 0 && !k.is_zero()"#,
            "A(?x @ 1..=3, 4.., &v[0]) | B::<Vec<u8>, u8>(_)",
            "A { n: |n| *n * 2 > a - 1 || f(n)? <= 3, v: vec![1, 2] }",
        ] {
            let tokens: proc_macro2::TokenStream = written.parse().unwrap();
            assert_eq!(super::text(&Vec::from_iter(tokens)), written);
        }
    }
}
