//! Splits the text of rules into statements, and goes through them.

use std::sync::Arc;

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, RangeLimits};
use wakeline_core::internal::clipped;
use wakeline_syntax::source;
use wakeline_syntax::tokens::{enclosed, group_contents, is_punct, is_word};

use super::expression::bare;
use super::scope::{Binding, Scope};
use crate::datum::Datum;
use crate::mistake::{Mistake, Place, Result, Source, leak, suggestion};
use crate::parallel::on_threads;
use crate::pattern::Assertion;
use crate::rule::{Choice, Derivation, Rule, Rules, Subject};
use crate::tuning::{MAX_RULES, MAX_RULES_BYTES};

const ASSERTIONS: [&str; 11] = [
    "contains_in_order",
    "contains_exactly",
    "contains_none",
    "contains_times",
    "for_every",
    "preceded_by",
    "at_most_open",
    "in_same_order",
    "find_all",
    "happens_before",
    "concurrent",
];

struct Parser {
    scope: Scope,
    rules: Vec<Rule>,
    declared: Vec<&'static str>,
    mistakes: Vec<Mistake>,
    /// How many rounds of loops over lists and ranges have been unrolled.
    rounds: usize,
}

impl Rules {
    /// The longest text that should be read for a [`Source`].
    pub const MAX_BYTES: usize = MAX_RULES_BYTES;

    /// Parses the sources as if they were one text. With `is_for_each_process`, `trace` stands for each process
    /// of the input in turn.
    ///
    /// # Errors
    ///
    /// A message for each mistake, with its line and column.
    pub fn parse(
        sources: Vec<Source>,
        is_for_each_process: bool,
    ) -> std::result::Result<Self, String> {
        let parsed = on_threads(1, || Parser::run(&sources, is_for_each_process)).remove(0);
        let Parser { scope, rules, declared, mistakes, .. } = parsed;
        if !mistakes.is_empty() {
            let mut messages =
                Vec::from_iter(mistakes.iter().map(|mistake| mistake.render(&sources)));
            // A loop repeats its mistakes.
            let mut seen = std::collections::HashSet::new();
            messages.retain(|message| seen.insert(message.clone()));
            return Err(messages.join("\n\nerror: "));
        } else if rules.is_empty() {
            return Err("there are no rules, so nothing would be checked".into());
        }
        Ok(Self { sources, all: rules, declared, subjects: scope.subjects })
    }
}

impl Parser {
    fn run(sources: &[Source], is_for_each_process: bool) -> Self {
        let start = Place { line: 1, ..Place::default() };
        let mut scope = Scope { source: 0, statement: start, bindings: Vec::new(), subjects: 1 };
        let mut trace = Arc::new(Subject { number: 0, origin: None });
        if is_for_each_process {
            trace = scope.derive(trace, start, Derivation::Processes(Choice::ALL));
        }
        scope.bindings.push(("trace".into(), Binding::Subject(trace)));
        let mut parser = Self {
            scope,
            rules: Vec::new(),
            declared: Vec::new(),
            mistakes: Vec::new(),
            rounds: 0,
        };
        for (source, Source { text, .. }) in sources.iter().enumerate() {
            (parser.scope.source, parser.scope.statement) = (source, Place { source, ..start });
            match parser.tokens(text) {
                Ok(tokens) => parser.block(&tokens),
                Err(mistake) => parser.mistakes.push(mistake),
            }
        }
        parser
    }

    fn tokens(&self, text: &str) -> Result<Vec<TokenTree>> {
        let tokens = Vec::from_iter(text.parse::<TokenStream>().map_err(|error| {
            let place = self.scope.place_of_span(error.span());
            let at = text.lines().nth(place.line - 1).and_then(|line| line.chars().nth(place.column));
            Place { width: 1, ..place }.mistake(match at {
                Some('(' | '[' | '{') => "this bracket is never closed",
                Some(')' | ']' | '}') => "this bracket does not close the one that is open",
                Some('"') => "this string is never closed, or has a `\\` that is no escape; for a regex, write `r\"..\"`",
                Some('\'' | '\u{201c}' | '\u{201d}' | '`') => "text goes in plain double quotes",
                _ => "this is no Rust; comments start with `//`",
            })
        })?);
        wakeline_syntax::check_depth(&tokens, 0).map_err(|error| self.scope.mistake_of(error))?;
        Ok(tokens)
    }

    /// Goes on after a mistake, so that one run shows them all.
    fn block(&mut self, mut tokens: &[TokenTree]) {
        while let Some(first) = tokens.first() {
            let length = statement_length(tokens);
            self.scope.statement = self.scope.place(first);
            if let Err(mistake) = self.statement(&tokens[..length]) {
                self.mistakes.push(mistake);
            }
            tokens = &tokens[length..];
        }
    }

    fn statement(&mut self, tokens: &[TokenTree]) -> Result<()> {
        let tokens =
            if is_punct(tokens.last(), ';') { &tokens[..tokens.len() - 1] } else { tokens };
        let starts_with = |word| is_word(tokens.first(), word);
        match tokens {
            [] => Ok(()),
            _ if attribute_length(tokens).is_some() => Ok(()),
            [_, path @ ..] if starts_with("use") => self.declare(path),
            [_, rest @ ..] if starts_with("let") || starts_with("const") => self.binding(rest),
            [_, TokenTree::Ident(name), keyword, list @ .., TokenTree::Group(body)]
                if starts_with("for") && is_word(Some(keyword), "in") =>
            {
                self.for_loop(name, list, &group_contents(body))
            }
            _ if starts_with("for") => Err(self
                .scope
                .statement
                .mistake("write `for step in trace.regions(\"step\") { .. }`")),
            [.., TokenTree::Ident(name), bang, TokenTree::Group(arguments)]
                if is_punct(Some(bang), '!') && macro_length(tokens).is_some() =>
            {
                self.assertion(name, &group_contents(arguments), tokens)
            }
            _ => self.check_call(tokens),
        }
    }

    /// Notes the names that a `use` brings in.
    fn declare(&mut self, path: &[TokenTree]) -> Result<()> {
        for (index, token) in path.iter().enumerate() {
            match token {
                TokenTree::Ident(word) if word == "as" && !is_word(path.get(index + 1), "_") => {
                    return self.scope.refuse(
                        word,
                        "a rule finds events by the names of their types, so it cannot rename one",
                    );
                }
                TokenTree::Ident(name) => self.declared.push(leak(name.to_string())),
                TokenTree::Group(group) => self.declare(&group_contents(group))?,
                _ => {}
            }
        }
        Ok(())
    }

    /// What follows `let` or `const`.
    fn binding(&mut self, tokens: &[TokenTree]) -> Result<()> {
        let equals = tokens.iter().position(|token| is_punct(Some(token), '='));
        let (Some(TokenTree::Ident(name)), Some(equals)) = (tokens.first(), equals) else {
            return Err(self.scope.statement.mistake("write `let name = value;`"));
        };
        let value = &tokens[equals + 1..];
        if macro_length(value).is_some() && !is_word(value.first(), "vec") {
            let message = "each rule stands alone, and gives no value: tie the steps together with a capture in one pattern";
            return Err(self.scope.place_of_tokens(value).mistake(message));
        }
        let value: Expr = self.scope.syntax(value)?;
        let binding = if self.scope.is_about_subject(&value) {
            Binding::Subject(self.scope.subject(&value)?)
        } else {
            self.scope
                .constant(&value)
                .map(Binding::Constant)
                .or_else(|_| self.scope.matcher(&value).map(Binding::Matcher))?
        };
        self.scope.bindings.push((name.to_string(), binding));
        Ok(())
    }

    fn for_loop(&mut self, name: &Ident, list: &[TokenTree], body: &[TokenTree]) -> Result<()> {
        let list: Expr = self.scope.syntax(list)?;
        let values = match bare(&list) {
            Expr::Range(range)
                if let Some((start, end)) = range.start.as_ref().zip(range.end.as_ref()) =>
            {
                let end = self
                    .scope
                    .count(end)?
                    .saturating_add(matches!(range.limits, RangeLimits::Closed(_)).into());
                let numbers = (self.scope.count(start)?..end).take(MAX_RULES + 1);
                numbers.map(|number| Binding::Constant(Datum::Int(number as i128))).collect()
            }
            Expr::Array(_) | Expr::Macro(_) => self
                .scope
                .list(&list)?
                .iter()
                .map(|item| self.scope.constant(item).map(Binding::Constant))
                .collect::<Result<_>>()?,
            _ => vec![Binding::Subject(self.scope.each_of(&list)?)],
        };
        self.rounds += values.len();
        if values.is_empty() {
            return self
                .scope
                .refuse(&list, "this loop has no rounds, so nothing would be checked");
        } else if self.rounds.max(self.rules.len()) > MAX_RULES {
            return self
                .scope
                .refuse(&list, format!("the loops may have {MAX_RULES} rounds in all, at most"));
        }
        let (outer, mistakes) = (self.scope.bindings.len(), self.mistakes.len());
        for value in values {
            self.scope.bindings.push((name.to_string(), value));
            self.block(body);
            self.scope.bindings.truncate(outer);
            if self.mistakes.len() > mistakes {
                break;
            }
        }
        Ok(())
    }

    fn assertion(
        &mut self,
        name: &Ident,
        arguments: &[TokenTree],
        whole: &[TokenTree],
    ) -> Result<()> {
        let text = name.to_string();
        if text.starts_with("eventually") {
            return self.scope.refuse(name, "the input is finished, so there is nothing to wait for: write `contains_in_order!`");
        } else if text == "contains" {
            return self.scope.refuse(
                name,
                "write `contains_in_order!(trace, [step])`, or `contains_none!` for the opposite",
            );
        } else if !ASSERTIONS.contains(&&*text) {
            return self.scope.refuse(
                name,
                format!("there is no assertion `{text}!`; {}", suggestion(&text, &ASSERTIONS)),
            );
        }
        let (call, captures) = wakeline_syntax::invocation(name, arguments)
            .map_err(|error| self.scope.mistake_of(error))
            .map_err(|it| it.place.mistake(it.message.replace("!(events,", "!(trace,")))?;
        let subject = self.scope.syntax(&call.subject)?;
        let subject = self.scope.subject(&subject)?;
        let assertion = self.scope.assertion(&call, &captures)?;
        self.add(whole, subject, Some(assertion))
    }

    /// `trace.check()`, with `?` or `.unwrap()` after it.
    fn check_call(&mut self, tokens: &[TokenTree]) -> Result<()> {
        let statement = self.scope.syntax(tokens);
        let call = match &statement {
            Ok(Expr::Try(tried)) => Some(&*tried.expr),
            Ok(Expr::MethodCall(call)) if call.method == "unwrap" || call.method == "expect" => {
                Some(&*call.receiver)
            }
            other => other.as_ref().ok(),
        };
        let message = match (call, tokens) {
            (Some(Expr::MethodCall(call)), _) if call.method == "check" => {
                let subject = self.scope.subject(&call.receiver)?;
                return self.add(&Vec::from_iter(call.to_token_stream()), subject, None);
            }
            (_, [TokenTree::Ident(name), TokenTree::Group(_), ..]) if ASSERTIONS.iter().any(|it| name == it) => format!("write `{name}!`"),
            (_, [hash, ..]) if is_punct(Some(hash), '#') => "comments start with `//`".into(),
            (_, [first, ..]) if enclosed(std::slice::from_ref(first), Delimiter::Brace).is_some() => {
                "expected a rule; if this file is the input, the rules go before it, or after `-e`".into()
            }
            _ => "expected an assertion such as `contains_none!(trace, ..);`, a `for`, a `let` or a `use`".into(),
        };
        Err(self.scope.statement.mistake(message))
    }

    fn add(
        &mut self,
        tokens: &[TokenTree],
        subject: Arc<Subject>,
        assertion: Option<Assertion>,
    ) -> Result<()> {
        if self.rules.len() == MAX_RULES {
            return Err(self
                .scope
                .statement
                .mistake(format!("there may be {MAX_RULES} rules at most")));
        }
        let mut text = clipped(&source::text(tokens));
        // The rounds of a loop would otherwise look alike.
        for (name, binding) in &self.scope.bindings {
            if let (Binding::Constant(value), true) = (binding, mentions(tokens, name)) {
                text += &clipped(&format_args!(", with {name} = {value:?}"));
            }
        }
        self.rules.push(Rule { place: self.scope.statement, text, subject, assertion });
        Ok(())
    }
}

fn mentions(tokens: &[TokenTree], name: &str) -> bool {
    tokens.iter().enumerate().any(|(index, token)| match token {
        TokenTree::Group(group) => mentions(&group_contents(group), name),
        _ => is_word(Some(token), name) && !is_punct(tokens.get(index + 1), ':'),
    })
}

/// The number of tokens in the first statement.
fn statement_length(tokens: &[TokenTree]) -> usize {
    let is_body = |token: &TokenTree| matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace);
    let is_last = |token: &TokenTree| {
        is_punct(Some(token), ';') || is_word(tokens.first(), "for") && is_body(token)
    };
    let until_end = || tokens.iter().position(is_last).map_or(tokens.len(), |last| last + 1);
    // A macro call needs no `;`, so that one that is forgotten is no mistake.
    let call = macro_length(tokens).filter(
        |&length| !matches!(tokens.get(length), Some(TokenTree::Punct(it)) if it.as_char() != '#'),
    );
    attribute_length(tokens).or(call).unwrap_or_else(until_end)
}

/// The number of tokens in the attribute or the doc comment that `tokens` start with.
fn attribute_length(tokens: &[TokenTree]) -> Option<usize> {
    let length = if is_punct(tokens.get(1), '!') { 3 } else { 2 };
    enclosed(tokens.get(length - 1..length)?, Delimiter::Bracket)
        .filter(|_| is_punct(tokens.first(), '#'))
        .map(|_| length)
}

/// The number of tokens in the `path::name!(..)` that `tokens` start with.
fn macro_length(tokens: &[TokenTree]) -> Option<usize> {
    let is_in_path =
        |token: &TokenTree| is_punct(Some(token), ':') || matches!(token, TokenTree::Ident(_));
    let bang = tokens.iter().position(|token| !is_in_path(token))?;
    let is_call = bang % 3 == 1
        && is_punct(tokens.get(bang), '!')
        && matches!(tokens.get(bang + 1), Some(TokenTree::Group(_)));
    is_call.then_some(bang + 2)
}
