//! The outline of C++ code: its statements and the scopes that they lie in.

use std::ops::Range;

use super::Scalar;
use super::lines::Line;
use crate::tokens;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ScopeKind {
    /// The file, a namespace or `extern "C"`.
    Namespace,
    Class,
    Function,
    Block,
}

#[derive(Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<usize>,
    /// The tokens before its opening brace.
    pub head: Range<usize>,
    /// The index of its closing brace, or the number of tokens if it has none.
    pub close: usize,
}

#[derive(Debug)]
pub struct Statement {
    /// Without the `;` or brace that ends it.
    pub tokens: Range<usize>,
    pub scope: usize,
    /// The scope of which it is the head.
    pub opens: Option<usize>,
}

pub struct Outline<'a> {
    pub tokens: Vec<&'a str>,
    /// The index of each token's line.
    pub lines: Vec<usize>,
    /// The first is the file.
    pub scopes: Vec<Scope>,
    pub statements: Vec<Statement>,
}

impl<'a> Outline<'a> {
    pub fn new(lines: &'a [Line], include: impl Fn(usize) -> bool) -> Self {
        let mut outline =
            Self { tokens: vec![], lines: vec![], scopes: vec![], statements: vec![] };
        for (index, line) in
            lines.iter().enumerate().filter(|&(at, line)| line.is_code() && include(at))
        {
            outline.tokens.extend(tokens::split(&line.text, &tokens::CXX));
            outline.lines.resize(outline.tokens.len(), index);
        }
        let count = outline.tokens.len();
        outline.scopes.push(Scope {
            kind: ScopeKind::Namespace,
            parent: None,
            head: 0..0,
            close: count,
        });

        let (mut start, mut scope, mut brackets, mut assigns) = (0, 0, 0_usize, false);
        for at in 0..count {
            let head = &outline.tokens[start..at];
            match outline.tokens[at] {
                "(" | "[" => brackets += 1,
                "{" if brackets > 0 || holds_values(head, assigns) => brackets += 1,
                ")" | "]" | "}" if brackets > 0 => brackets -= 1,
                "=" if brackets == 0 => assigns = true,
                end @ (";" | "{" | "}") if brackets == 0 => {
                    let opens = (end == "{").then_some(outline.scopes.len());
                    outline.statements.push(Statement { tokens: start..at, scope, opens });
                    if let Some(inner) = opens {
                        let kind = scope_kind(head, outline.scopes[scope].kind);
                        outline.scopes.push(Scope {
                            kind,
                            parent: Some(scope),
                            head: start..at,
                            close: count,
                        });
                        scope = inner;
                    } else if let Some(parent) = outline.scopes[scope].parent.filter(|_| end == "}")
                    {
                        outline.scopes[scope].close = at;
                        scope = parent;
                    }
                    (start, assigns) = (at + 1, false);
                }
                _ => {}
            }
        }
        outline.statements.push(Statement { tokens: start..count, scope, opens: None });
        outline
    }

    /// The index of the first token on or after a line.
    pub fn token_at(&self, line: usize) -> usize {
        self.lines.partition_point(|&other| other < line)
    }

    /// The statement that holds a token, or that the token ends.
    pub fn statement_at(&self, token: usize) -> &Statement {
        &self.statements[self.statements.partition_point(|statement| statement.tokens.end < token)]
    }

    /// A scope and those around it, from the inside out.
    pub fn enclosing(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    /// The scopes around a line, from the inside out.
    pub fn around(&self, line: usize) -> Vec<usize> {
        self.enclosing(self.statement_at(self.token_at(line)).scope).collect()
    }

    /// The name of a namespace, class or function.
    pub fn name(&self, scope: usize) -> &'a str {
        let Scope { kind, head, .. } = &self.scopes[scope];
        let head = &self.tokens[head.clone()];
        let end = tokens::find(head, if *kind == ScopeKind::Function { "(" } else { ":" });
        let last = head[..end.unwrap_or(head.len())].last().copied();
        last.filter(|&name| tokens::is_name(name) && name != "namespace").unwrap_or("")
    }
}

/// Whether a brace after `head` opens an initialiser or an enumeration, not a scope.
fn holds_values(head: &[&str], assigns: bool) -> bool {
    if assigns {
        return head.first() != Some(&"template") && !head.contains(&"operator");
    }
    let is_constant = head.iter().any(|word| matches!(*word, "const" | "constexpr" | "enum"));
    is_constant && !head.iter().any(|word| matches!(*word, "(" | "template"))
}

fn scope_kind(head: &[&str], parent: ScopeKind) -> ScopeKind {
    let has = |words: &[&str]| tokens::outer(head).any(|(_, word)| words.contains(&word));
    let is_call_like = has(&["("]) && !has(&["alignas", "__attribute__"]);
    if has(&["namespace"]) || matches!(head, ["extern", _]) {
        ScopeKind::Namespace
    } else if has(&["struct", "class", "union"]) && !is_call_like && head.last() != Some(&")") {
        ScopeKind::Class
    } else if matches!(parent, ScopeKind::Namespace | ScopeKind::Class) {
        ScopeKind::Function
    } else {
        ScopeKind::Block
    }
}

/// A named constant of a statement.
pub struct Constant<'t, 'a> {
    pub name: &'a str,
    pub ty: Option<Scalar>,
    /// Empty for an enumerator that follows on from the last.
    pub value: &'t [&'a str],
}

/// The constants that a statement defines: `const`, `constexpr` or enumerators.
pub fn constants<'t, 'a>(statement: &'t [&'a str]) -> Vec<Constant<'t, 'a>> {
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
        | [name, "{", value @ .., "}"] => Some(Constant { name, ty, value }),
        [name] => Some(Constant { name, ty, value: &[] }),
        _ => None,
    };
    tokens::items(declarators).into_iter().filter_map(constant).collect()
}

/// The names that a statement declares.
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
