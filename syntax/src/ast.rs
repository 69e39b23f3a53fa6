//! A parsed invocation of a pattern macro.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};

/// Which macro was invoked.
#[derive(Clone, Copy, PartialEq)]
pub enum Macro {
    InOrder,
    Exactly,
    None,
    Times,
    ForEvery,
    PrecededBy,
    AtMostOpen,
    InSameOrder,
    FindAll,
    /// `happens_before!` and `concurrent!`.
    Order,
    /// `eventually!` and `eventually_async!`.
    Wait,
    ForceOrder,
    Pattern,
    Step,
}

pub struct Invocation {
    pub kind: Macro,
    pub name: String,
    pub subject: Vec<TokenTree>,
    /// The step before `=>`, or the first step of `preceded_by!`.
    pub trigger: Option<Step>,
    /// Whether `shared` follows the `=>`.
    pub is_shared: bool,
    pub items: Vec<Item>,
    /// The count of `contains_times!`, or the limit of `at_most_open!`.
    pub times: Vec<TokenTree>,
    /// What follows `timeout =`, if the user gave that.
    pub timeout: Vec<TokenTree>,
    /// The format string and its arguments, if the user gave any.
    pub message: Vec<TokenTree>,
}

/// One item of a sequence.
pub enum Item {
    Step(Step),
    Not(Span, Step),
    /// `repeat(count, [body])`. `fresh` lists the slots of the captures that get a new value in
    /// each round, and is filled in by `captures::resolve`.
    Repeat {
        count: Vec<TokenTree>,
        body: Vec<Item>,
        fresh: Vec<usize>,
    },
    /// `within(duration, [body])`.
    Within {
        keyword: Span,
        duration: Vec<TokenTree>,
        body: Vec<Item>,
    },
    /// `any_order([..])`. Each member is a sequence, so that two Begin/End pairs can come in either
    /// order or overlap, as they do with two queues.
    AnyOrder(Vec<Vec<Item>>),
}

pub struct Step {
    pub alternatives: Vec<Term>,
    /// What follows `in`: a struct pattern for the event's `Process`.
    pub process: Option<Term>,
    pub guard: Vec<TokenTree>,
    /// The step as written, for failure reports.
    pub source: String,
    /// The captures in the step's fields, each with its slot. `captures::resolve` fills this in.
    pub captures: Vec<(Ident, usize)>,
    /// Likewise, the slots of those that only some alternatives have.
    pub optional: Vec<usize>,
    /// Likewise, the captures that the guard reads.
    pub reads: Vec<(Ident, usize)>,
}

/// What an event or a field is tested with.
#[derive(Clone)]
pub struct Term {
    pub kind: TermKind,
    /// The term as written. It is never empty.
    pub tokens: Vec<TokenTree>,
}

#[derive(Clone)]
pub enum TermKind {
    Any,
    /// `Path { .. }`, `Path(..)` or `Path`. Each field is named by an identifier or a number.
    Struct {
        path: TokenStream,
        fields: Vec<(TokenTree, Term)>,
    },
    /// `{ key: term }`, for events whose fields are looked up at run time. Each key has its span.
    Keys(Vec<((String, Span), Term)>),
    /// `(a, b)`. `open` tells whether it ends in `..`.
    Tuple {
        members: Vec<Term>,
        open: bool,
    },
    /// `?name`, or `?name @ term`.
    Capture(Ident, Option<Box<Term>>),
    /// `a | b` within a field.
    Either(Vec<Term>),
    Closure,
    Expression,
}

impl Term {
    /// Whether testing it stores a captured value. Such fields are tested last, so that only
    /// events that pass the rest have their values stored.
    pub fn binds(&self) -> bool {
        match &self.kind {
            TermKind::Keys(keys) => keys.iter().any(|(_, term)| term.binds()),
            kind => matches!(kind, TermKind::Capture(..)),
        }
    }
}
