//! Finds the statements of C++ code and the scopes that they lie in.
//!
//! This is not a full parser. It follows brackets and semicolons, and guesses the kind of each
//! scope from the tokens before its opening brace.

use std::ops::Range;

use super::lines::LEXICON;
use crate::frontend::lines::Line;
use crate::tokens;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ScopeKind {
    /// The file, a namespace or `extern "C"`.
    Namespace,
    Class,
    Function,
    /// Braces inside a function, such as the body of a loop.
    Compound,
}

impl ScopeKind {
    /// Whether the scope is a function or lies inside one.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Function | Self::Compound)
    }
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
    /// The indices of its tokens, without the `;` or brace that ends it.
    pub tokens: Range<usize>,
    pub scope: usize,
    /// If it ends in a `{`, the scope which that brace opens.
    pub opens: Option<usize>,
}

pub struct Outline<'a> {
    pub tokens: Vec<&'a str>,
    /// For each token, the index of its line.
    pub lines: Vec<usize>,
    /// The first scope is the whole file.
    pub scopes: Vec<Scope>,
    pub statements: Vec<Statement>,
}

impl<'a> Outline<'a> {
    /// Outlines the lines of code whose index `include` accepts.
    pub fn new(lines: &'a [Line], include: impl Fn(usize) -> bool) -> Self {
        let mut outline =
            Self { tokens: vec![], lines: vec![], scopes: vec![], statements: vec![] };
        for (index, line) in
            lines.iter().enumerate().filter(|&(at, line)| line.is_code() && include(at))
        {
            outline.tokens.extend(tokens::split(&line.text, &LEXICON));
            outline.lines.resize(outline.tokens.len(), index);
        }
        let count = outline.tokens.len();
        let file = Scope { kind: ScopeKind::Namespace, parent: None, head: 0..0, close: count };
        outline.scopes.push(file);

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
                        let (parent, head) = (Some(scope), start..at);
                        outline.scopes.push(Scope { kind, parent, head, close: count });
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

/// Whether a brace after `head` opens an initialiser or an enumeration, and not a scope. `assigns`
/// says whether `head` has an `=` outside brackets.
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
        ScopeKind::Compound
    }
}
