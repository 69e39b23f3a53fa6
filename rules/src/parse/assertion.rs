//! Turns a parsed macro call into an [`Assertion`]. `macros/src/pattern/expand.rs` does the same for rustc.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::{Expr, LitStr};
use wakeline_syntax::ast::{self, Invocation, Macro, TermKind};
use wakeline_syntax::mistakes::reject_reversed_level;
use wakeline_syntax::tokens::{is_word, split_commas, stream};
use wakeline_syntax::{Capture, comparison, source};
use wakeline_trace::__private::{Item, Step, Syntax};
use wakeline_trace::matchers::Matcher;

use super::expression::check_cause;
use super::matcher::{null, text_literal};
use super::scope::{Binding, Scope};
use crate::datum::Datum;
use crate::mistake::{Mistake, Place, Result, leak};
use crate::pattern::{Alternative, Assertion, Field, Form, GuardComparison, Question, Term};

/// Where a term stands, as far as that changes its meaning.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Field,
    UnderKey,
    /// The `message` of a `TracingEvent`.
    Message,
    /// The `cause` of a `BeginFence`.
    Cause,
}

struct Builder<'a> {
    scope: &'a Scope,
    assertion: Assertion,
    steps: usize,
}

impl Scope {
    pub fn assertion(&self, call: &Invocation, captures: &[Capture]) -> Result<Assertion> {
        let question = match call.kind {
            Macro::Exactly => Question::Exactly,
            Macro::None => Question::None,
            Macro::Times => {
                let test = self.matcher(&self.syntax(&call.times)?)?;
                Mistake::caught(|| test.matches(&Datum::Int(0))).map_err(|_| {
                    self.place_of_tokens(&call.times)
                        .mistake("a count is a number, a range or a matcher of numbers")
                })?;
                let words = leak(test.description());
                Question::Times(test, words)
            }
            Macro::PrecededBy => Question::PrecededBy,
            Macro::AtMostOpen => Question::AtMostOpen(self.count(&self.syntax(&call.times)?)?),
            Macro::InSameOrder => Question::InSameOrder,
            Macro::FindAll => Question::FindAll,
            Macro::Order if call.name == "concurrent" => Question::Concurrent,
            Macro::Order => Question::HappensBefore,
            _ => Question::InOrder,
        };
        let (alternatives, guards, counts, durations, comparisons) = Default::default();
        let assertion = Assertion {
            name: leak(&call.name),
            question,
            syntax: &Syntax { trigger: None, is_shared: false, items: &[], steps: 0 },
            alternatives,
            guards,
            counts,
            durations,
            comparisons,
            captures: captures.iter().map(|it| leak(it.name.unraw().to_string())).collect(),
            message: self.message(&call.message)?,
        };
        let mut builder = Builder { scope: self, assertion, steps: 0 };
        let trigger = call.trigger.as_ref().map(|trigger| builder.step(trigger)).transpose()?;
        let items = builder.sequence(&call.items)?;
        if call.kind != Macro::FindAll {
            refuse_misspelt_captures(&builder.assertion)?;
        }
        let syntax = Syntax { trigger, is_shared: call.is_shared, items, steps: builder.steps };
        Ok(Assertion { syntax: Box::leak(syntax.into()), ..builder.assertion })
    }

    /// Fills in a format string, in which `{}` and `{name}` stand for constants.
    fn message(&self, tokens: &[TokenTree]) -> Result<Option<String>> {
        let parts = split_commas(tokens).map_err(|error| self.mistake_of(error))?;
        let Some((format, mut arguments)) = parts.split_first() else { return Ok(None) };
        let (text, at) = (self.syntax::<LitStr>(format)?.value(), self.place_of_tokens(format));
        let (mut message, mut rest) = (String::new(), &*text);
        while let Some(brace) = rest.find(['{', '}']) {
            message += &rest[..brace];
            rest = &rest[brace..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                message += &rest[..1];
                rest = &rest[2..];
                continue;
            }
            let Some((inside, after)) = rest.strip_prefix('{').and_then(|it| it.split_once('}'))
            else {
                return Err(at.mistake("write a brace in a message twice"));
            };
            let (name, style) = inside.split_once(':').unwrap_or((inside, ""));
            let value = match (name, self.get(name)) {
                ("", _) if let Some(next) = arguments.split_off_first() => {
                    self.constant(&self.syntax(next)?)?
                }
                (_, Some(Binding::Constant(value))) => value.clone(),
                _ => {
                    return Err(at.mistake(format!(
                        "there is no constant for `{{{inside}}}` in this message"
                    )));
                }
            };
            message += &if style.ends_with('?') { format!("{value:?}") } else { value.to_string() };
            rest = after;
        }
        match arguments.first() {
            Some(unused) => {
                Err(self.place_of_tokens(unused).mistake("the message has no `{}` for this"))
            }
            None => Ok(Some(message + rest)),
        }
    }
}

impl Builder<'_> {
    fn sequence(&mut self, items: &[ast::Item]) -> Result<&'static [Item]> {
        let scope = self.scope;
        let items = items.iter().map(|item| {
            Ok(match item {
                ast::Item::Step(step) => Item::Step(self.step(step)?),
                ast::Item::Not(_, step) => Item::Not(self.step(step)?),
                ast::Item::Repeat { count, body, fresh } => {
                    self.assertion.counts.push(scope.count(&scope.syntax(count)?)?);
                    let (count, fresh) = (self.assertion.counts.len() - 1, fresh.clone().leak());
                    Item::Repeat { count, fresh, body: self.sequence(body)? }
                }
                ast::Item::Within { keyword, duration, body } => {
                    self.assertion.durations.push((
                        scope.place_of_span(*keyword),
                        scope.duration(&scope.syntax(duration)?)?,
                    ));
                    Item::Within {
                        duration: self.assertion.durations.len() - 1,
                        body: self.sequence(body)?,
                    }
                }
                ast::Item::AnyOrder(members) => Item::AnyOrder(
                    members
                        .iter()
                        .map(|member| self.sequence(member))
                        .collect::<Result<Vec<_>>>()?
                        .leak(),
                ),
            })
        });
        Ok(items.collect::<Result<Vec<_>>>()?.leak())
    }

    fn step(&mut self, step: &ast::Step) -> Result<Step> {
        let (terms, first) = (Terms { scope: self.scope, step }, self.assertion.alternatives.len());
        for alternative in &step.alternatives {
            let process = step
                .process
                .as_ref()
                .map(|process| terms.term(process, Position::Field))
                .transpose()?;
            let process = process.and_then(|it| {
                if let Form::Struct { fields, .. } = it.form { Some(fields) } else { None }
            });
            self.assertion
                .alternatives
                .push(Alternative { term: terms.whole(alternative)?, process });
        }
        let [captures, reads] = [&step.captures, &step.reads]
            .map(|list| &*Vec::from_iter(list.iter().map(|(_, slot)| *slot)).leak());
        let guard = (!step.guard.is_empty()).then_some(self.assertion.guards.len());
        if let Some(guard) = guard {
            let names = Vec::from_iter(step.reads.iter().map(|(name, _)| name.unraw().to_string()));
            self.assertion
                .guards
                .push((self.scope.expression(&self.scope.syntax(&step.guard)?, &names)?, reads));
            let found = comparison::in_guard(step).into_iter();
            self.assertion.comparisons.extend(found.map(|it| GuardComparison {
                guard,
                reads: it.reads,
                is_strict: it.is_strict,
            }));
        }
        self.steps += 1;
        Ok(Step {
            number: self.steps,
            source: leak(&step.source),
            leaves: Vec::from_iter(first..self.assertion.alternatives.len()).leak(),
            captures,
            optional: step.optional.clone().leak(),
            guard,
            is_guard_total: comparison::is_total(step),
            reads,
        })
    }
}

/// Turns the terms of one step.
struct Terms<'a> {
    scope: &'a Scope,
    step: &'a ast::Step,
}

impl Terms<'_> {
    /// A term for a whole event.
    fn whole(&self, term: &ast::Term) -> Result<Term> {
        let path = match (&term.kind, &term.tokens[..]) {
            (TermKind::Any | TermKind::Keys(_) | TermKind::Struct { .. }, _) => {
                return self.term(term, Position::Field);
            }
            (_, [path @ .., method, TokenTree::Group(arguments)])
                if is_word(Some(method), "matcher") && arguments.stream().is_empty() =>
            {
                path
            }
            _ => {
                let message = "a step is `Type { field: value }`, `_`, or for a JSON log `{ key: value }`, as in \
                    `{ status: ge(500), \"x-request-id\": ?id }`";
                return Err(self.scope.place_of_tokens(&term.tokens).mistake(message));
            }
        };
        let kind = TermKind::Struct { path: stream(path), fields: Vec::new() };
        self.term(&ast::Term { kind, tokens: term.tokens.clone() }, Position::Field)
    }

    fn term(&self, term: &ast::Term, position: Position) -> Result<Term> {
        let (scope, place) = (self.scope, self.scope.place_of_tokens(&term.tokens));
        let field = |name: String, place, term, position| {
            Ok(Field { name: leak(name), place, term: self.term(term, position)? })
        };
        let form = match (&term.kind, &term.tokens[..]) {
            (TermKind::Any, _) => Form::Any,
            (_, [TokenTree::Ident(word)])
                if position == Position::UnderKey && (word == "null" || word == "None") =>
            {
                Form::Test(null(place))
            }
            (TermKind::Capture(name, test), _) => {
                let slot = self
                    .step
                    .captures
                    .iter()
                    .find(|(own, _)| own == name)
                    .map_or(0, |(_, slot)| *slot);
                Form::Capture(
                    slot,
                    test.as_ref().map(|test| self.term(test, position)).transpose()?.map(Box::new),
                )
            }
            (TermKind::Either(terms), _) => Form::Either(
                terms.iter().map(|term| self.term(term, position)).collect::<Result<_>>()?,
            ),
            (TermKind::Keys(keys), _) => {
                let fields = keys.iter().map(|(key, term)| {
                    field(key.0.clone(), scope.place_of_span(key.1), term, Position::UnderKey)
                });
                Form::Keys(in_testing_order(fields.collect::<Result<_>>()?))
            }
            (TermKind::Tuple { members, .. }, _) => {
                let fields = members
                    .iter()
                    .enumerate()
                    .map(|(index, term)| field(index.to_string(), place, term, Position::Field));
                Form::Struct {
                    path: Vec::new(),
                    fields: in_testing_order(fields.collect::<Result<_>>()?),
                }
            }
            // A constant with a name of one letter looks like a type.
            (TermKind::Struct { .. }, [TokenTree::Ident(name)])
                if scope.get(&name.to_string()).is_some() =>
            {
                return Err(place.mistake(format!(
                    "this is taken for a type: write `{{ {name} }}` for the constant"
                )));
            }
            (TermKind::Struct { path, fields }, _) => {
                let path = type_names(path);
                if position == Position::Cause || path.contains(&"FenceCause") {
                    check_cause(path.last().unwrap_or(&""), place)?;
                }
                let fields = fields.iter().map(|(name, term)| {
                    let text = name.to_string().replace("r#", "");
                    let position = match (path.last().copied(), &*text) {
                        (Some("TracingEvent"), "message") => Position::Message,
                        (Some("BeginFence"), "cause") => Position::Cause,
                        (Some("TracingEvent" | "TracingSpan"), "level") => {
                            reject_reversed_level(&term.tokens)
                                .map(|()| Position::Field)
                                .map_err(|error| scope.mistake_of(error))?
                        }
                        _ => Position::Field,
                    };
                    field(text, scope.place(name), term, position)
                });
                Form::Struct { fields: in_testing_order(fields.collect::<Result<_>>()?), path }
            }
            (TermKind::Expression, [TokenTree::Punct(sign), ..])
                if let Some(advice) = advice_for_sign(sign.as_char()) =>
            {
                return Err(place.mistake(advice));
            }
            (TermKind::Closure | TermKind::Expression, tokens) => {
                Form::Test(match scope.syntax(tokens)? {
                    Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => {
                        text_literal(place, text.value(), position == Position::Message)
                    }
                    expression => scope.matcher(&expression)?,
                })
            }
        };
        Ok(Term { place, source: leak(source::text(&term.tokens)), binds: term.binds(), form })
    }
}

/// What to write for a value that starts as it would in another query language.
fn advice_for_sign(sign: char) -> Option<&'static str> {
    Some(match sign {
        '>' | '<' | '=' => {
            "to compare, write `gt(n)`, `ge(n)`, `lt(n)`, `le(n)`, `ne(n)`, or just the value"
        }
        '/' | '~' => "for a regular expression, write `regex(r\"..\")`",
        '$' => "a capture is `?` and a name, such as `?id`",
        _ => return None,
    })
}

/// A capture that occurs once ties nothing together. If its name is a letter away from that of another on a field
/// of the same name, it is a misspelling of that.
fn refuse_misspelt_captures(assertion: &Assertion) -> Result<()> {
    fn add<'a>(field: &'a str, term: &'a Term, uses: &mut Vec<(&'a str, usize, Place)>) {
        match &term.form {
            Form::Capture(slot, _) => uses.push((field, *slot, term.place)),
            Form::Keys(fields) | Form::Struct { fields, .. } => {
                fields.iter().for_each(|it| add(it.name, &it.term, uses))
            }
            _ => {}
        }
    }

    let mut uses = Vec::new();
    assertion.alternatives.iter().for_each(|it| add("", &it.term, &mut uses));
    let name = |slot: usize| assertion.captures[slot].trim_end_matches(char::is_numeric);
    for &(field, slot, place) in uses.iter().rev() {
        let is_idle = uses.iter().filter(|it| it.1 == slot).count() == 1
            && assertion.guards.iter().all(|(_, reads)| !reads.contains(&slot));
        let is_near = |other: usize| {
            name(slot).len().max(name(other).len()) > 2
                && strsim::osa_distance(name(slot), name(other)) == 1
        };
        if let Some(other) = uses.iter().find(|it| is_idle && it.0 == field && is_near(it.1)) {
            let [own, other] = [slot, other.1].map(|slot| assertion.captures[slot]);
            return Err(place.mistake(format!(
                "`?{own}` occurs only here, so it takes any value; did you mean `?{other}`? For any value, write `_`"
            )));
        }
    }
    Ok(())
}

fn in_testing_order(mut fields: Vec<Field>) -> Vec<Field> {
    fields.sort_by_key(|field| field.term.binds);
    fields
}

/// The names of the type and the variant in a path, without generic arguments. Of its modules only
/// `events` stays, since that tells a built-in type from a program's of the same name.
fn type_names(path: &TokenStream) -> Vec<&'static str> {
    let tokens = Vec::from_iter(path.clone());
    let words = wakeline_syntax::tokens::outermost(&tokens).into_iter().filter_map(|index| {
        match &tokens[index] {
            TokenTree::Ident(word) => Some(word.unraw().to_string()),
            _ => None,
        }
    });
    let words = Vec::from_iter(words);
    let first = words
        .iter()
        .position(|word| word.starts_with(char::is_uppercase))
        .unwrap_or(words.len().saturating_sub(1));
    let first =
        first - usize::from(first + 1 == words.len() && first > 0 && words[first - 1] == "events");
    words[first..].iter().map(leak).collect()
}
