//! What a C++ region inherits from its host, the function around it.

use std::collections::HashSet;

use super::declarations;
use super::outline::{Outline, Statement};
use crate::frontend::types::Scalar;
use crate::tokens;

/// The host's declarations that the generated function repeats, each with its new text: aliases,
/// constants that depend on no variable, and temporaries.
///
/// `around` holds the scopes around the region, `end` is the index of its first token, and `used`
/// holds the tokens of the blocks that run.
pub fn local_definitions<'o>(
    outline: &'o Outline,
    around: &[usize],
    end: usize,
    used: &[&str],
) -> Vec<(&'o Statement, String)> {
    let is_local = |scope: usize| outline.scopes[scope].kind.is_local();
    let heads = around
        .iter()
        .filter(|&&scope| is_local(scope))
        .map(|&scope| &outline.tokens[outline.scopes[scope].head.clone()]);
    let mut variables: HashSet<_> = heads.flat_map(declarations::declared).collect();
    let mut definitions = Vec::new();
    for statement in outline.statements.iter().take_while(|statement| statement.tokens.end < end) {
        if !is_local(statement.scope) || !around.contains(&statement.scope) {
            continue;
        }
        let words = &outline.tokens[statement.tokens.clone()];
        let calls = words
            .windows(2)
            .any(|pair| pair[1] == "(" && tokens::is_name(pair[0]) && pair[0] != "sizeof");
        let constants = declarations::constants(words);
        let is_fixed = !constants.is_empty()
            && (words.contains(&"constexpr")
                || !(calls || words.iter().any(|word| matches!(*word, "." | "->" | "["))))
            && !constants
                .iter()
                .any(|constant| constant.value.iter().any(|word| variables.contains(word)));
        if statement.opens.is_none() && (is_fixed || matches!(words, ["using" | "typedef", ..])) {
            definitions.push((statement, words.join(" ") + ";"));
        } else {
            variables.extend(declarations::declared(words));
            definitions.push((statement, temporaries(words, used)));
        }
    }
    definitions.retain(|(_, text)| !text.is_empty());
    definitions
}

/// Declares again those variables of a statement such as `int i, j = 0` that the blocks write
/// before they read them.
fn temporaries(statement: &[&str], used: &[&str]) -> String {
    let names = declarations::declared(statement);
    let Some(first) = statement.iter().position(|word| names.contains(word)) else {
        return String::new();
    };
    let is_temporary = |name: &str| {
        let mut after = used.iter().skip_while(|&&word| word != name).skip(1);
        after.next() == Some(&"=")
            && !after.take_while(|&&word| word != ";").any(|&word| word == name)
    };
    let declare = |declarator: &[&str]| match declarator {
        [name] | [name, "=", ..]
            if Scalar::named(&statement[..first]).is_some() && is_temporary(name) =>
        {
            format!("{} {name};", statement[..first].join(" "))
        }
        _ => String::new(),
    };
    tokens::items(&statement[first..]).into_iter().map(declare).collect()
}
