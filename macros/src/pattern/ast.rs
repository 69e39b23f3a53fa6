use proc_macro2::{Ident, Span, TokenStream, TokenTree};

#[derive(Clone, Copy, PartialEq)]
pub enum Macro {
    InOrder,
    Exactly,
    None,
    Times,
    ForEvery,
    /// `happens_before!` and `concurrent!`.
    Order,
    Pattern,
    Step,
}

pub struct Invocation {
    pub kind: Macro,
    pub name: String,
    pub subject: Vec<TokenTree>,
    pub trigger: Option<Step>,
    pub items: Vec<Item>,
    /// The count of `contains_times!`.
    pub times: Vec<TokenTree>,
    pub message: Vec<TokenTree>,
}

pub enum Item {
    Step(Step),
    Not(Span, Step),
    /// `fresh` is filled in by `captures::resolve`.
    Repeat {
        count: Vec<TokenTree>,
        body: Vec<Item>,
        fresh: Vec<usize>,
    },
    AnyOrder(Vec<Vec<Item>>),
}

pub struct Step {
    pub alternatives: Vec<Term>,
    pub guard: Vec<TokenTree>,
    pub source: String,
    /// The captures that it matches, and those that its guard reads, each with its slot. Both are
    /// filled in by `captures::resolve`.
    pub captures: Vec<(Ident, usize)>,
    pub reads: Vec<(Ident, usize)>,
}

/// What an event or a field is tested with.
pub struct Term {
    pub kind: TermKind,
    /// As written; never empty.
    pub tokens: Vec<TokenTree>,
}

pub enum TermKind {
    Any,
    /// `Path { .. }`, `Path(..)` or `Path`. `fields` are named by an identifier or an index.
    Struct {
        path: TokenStream,
        fields: Vec<(TokenTree, Term)>,
    },
    /// `{ key: term }`.
    Keys(Vec<(String, Term)>),
    /// `open` if it ends in `..`.
    Tuple {
        members: Vec<Term>,
        open: bool,
    },
    /// `?name`, or `?name @ term`.
    Capture(Ident, Option<Box<Term>>),
    Either(Vec<Term>),
    Closure,
    Expression,
}
