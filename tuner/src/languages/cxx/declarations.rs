//! Finds the names that a C++ statement declares.

use crate::frontend::types::Scalar;
use crate::tokens;

/// One constant that a statement defines.
pub struct ConstantDefinition<'t, 'a> {
    pub name: &'a str,
    pub ty: Option<Scalar>,
    /// The tokens of its value. An enumerator without `=` has none.
    pub value: &'t [&'a str],
}

/// The constants that a statement defines: `const`, `constexpr` or enumerators.
pub fn constants<'t, 'a>(statement: &'t [&'a str]) -> Vec<ConstantDefinition<'t, 'a>> {
    let Some((at, _)) = tokens::outer(statement).find(|(_, token)| matches!(*token, "=" | "{"))
    else {
        return Vec::new();
    };
    let head = &statement[..at];
    let (ty, declarators) = if head.contains(&"enum") {
        (None, &statement[at + 1..tokens::find(statement, "}").unwrap_or(statement.len())])
    } else if let [ty @ .., _] = head
        && ty.iter().any(|word| matches!(*word, "const" | "constexpr"))
        && !ty.iter().any(|word| matches!(*word, "*" | "&" | "(" | "[" | "template"))
    {
        (Scalar::named(ty), &statement[at - 1..])
    } else {
        return Vec::new();
    };
    let constant = |declarator: &'t [&'a str]| match declarator {
        [name, "=", "{", value @ .., "}"]
        | [name, "=", value @ ..]
        | [name, "{", value @ .., "}"] => Some(ConstantDefinition { name, ty, value }),
        [name] => Some(ConstantDefinition { name, ty, value: &[] }),
        _ => None,
    };
    tokens::items(declarators).into_iter().filter_map(constant).collect()
}

/// The variables, function parameters and constants that a statement declares.
pub fn declared<'a>(statement: &[&'a str]) -> Vec<&'a str> {
    const BEFORE_EXPRESSIONS: &[&str] =
        &["return", "else", "case", "do", "new", "throw", "sizeof", "not", "and", "or"];
    let is_type = |word: &str| Scalar::named(&[word]).is_some();
    let lists_variables = statement.iter().take(3).any(|word| is_type(word));
    let outer: Vec<_> = tokens::outer(statement).map(|(at, _)| at).collect();
    let follows_type = |at: usize| match statement[..at] {
        [.., word] if tokens::is_name(word) => !BEFORE_EXPRESSIONS.contains(&word),
        [.., word, "*" | "&"] => is_type(word),
        [.., ","] => lists_variables && outer.binary_search(&at).is_ok(),
        _ => false,
    };
    let variables =
        (0..statement.len()).filter(|&at| tokens::is_name(statement[at]) && follows_type(at));
    let constants = constants(statement).into_iter().map(|constant| constant.name);
    variables.map(|at| statement[at]).filter(|name| !is_type(name)).chain(constants).collect()
}
