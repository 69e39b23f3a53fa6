//! Gives each capture `?name` a number, called its *slot*, and rejects the uses of captures that
//! would be ambiguous.
//!
//! A capture cannot go inside a matcher, as in `gt(?k)`. The search indexes the events that match
//! each step, which it could not do if a step's own test depended on the values found so far. A
//! guard can express the same condition.

use proc_macro2::{Ident, TokenTree};
use syn::Result;

use crate::ast::{Invocation, Item, Macro, Step, Term, TermKind};
use crate::mistakes::is_matcher_call;
use crate::tokens::{bail, capture_at, group_contents, unqualified_name_at};

/// A capture. Its slot is its index among the pattern's.
pub struct Capture {
    /// The name where it is first used.
    pub name: Ident,
    /// Whether it is first bound inside a `repeat`, and so has a new value in each round.
    pub repeated: bool,
}

#[derive(Default)]
struct Resolver {
    captures: Vec<Capture>,
    /// The slots of the captures that are in scope.
    visible: Vec<usize>,
    /// The visible slots that another member of the current `any_order` binds. That member may
    /// match later, so a guard cannot read them.
    uncertain: Vec<usize>,
    /// The names in guards that were not captures in scope there. It is an error if one turns out
    /// to be a capture elsewhere.
    free: Vec<Ident>,
    /// The fields that are a bare name. It is an error if one is that of a capture, which has lost its `?`.
    variables: Vec<Ident>,
    /// How many `repeat`s enclose the current step.
    repeats: usize,
}

/// Fills in the slots in `call`, and returns its captures in the order of their slots.
pub fn resolve(call: &mut Invocation) -> Result<Vec<Capture>> {
    if let (Macro::Step, [Item::Step(step)]) = (call.kind, &call.items[..]) {
        return reject_captures_and_guard(step).map(|()| Vec::new());
    }
    let mut resolver = Resolver::default();
    if let Some(trigger) = &mut call.trigger {
        resolver.step(trigger, false)?;
    }
    resolver.sequence(&mut call.items)?;
    if let (Macro::Order, [Item::Step(first), Item::Step(second)]) = (call.kind, &call.items[..]) {
        reject_shared_captures(first, second)?;
    }
    if let (Macro::InSameOrder, [Item::Step(first), Item::Step(second)]) =
        (call.kind, &call.items[..])
        && shared_capture(first, second).is_none()
    {
        bail!(
            &second.alternatives[0].tokens,
            "the two steps must share a capture, which tells one pair from \
            another: write `Request(?id), Response(?id)`"
        );
    }
    if let Some(name) =
        resolver.variables.iter().find(|name| resolver.captures.iter().any(|it| it.name == **name))
    {
        bail!(at name.span(), "`{name}` is a capture of this pattern: write `?{name}` at each use. For a variable of \
            that name, write `{{ {name} }}`");
    }
    let is_capture = |name: &&Ident| resolver.captures.iter().any(|capture| capture.name == **name);
    if let Some(name) = resolver.free.iter().find(is_capture) {
        bail!(at name.span(), "`{name}` is a capture that has no value here: put the guard on a step that \
     has `?{name}`, or on a later one");
    }
    Ok(resolver.captures)
}

fn reject_captures_and_guard(step: &Step) -> Result<()> {
    if !step.guard.is_empty() {
        bail!(&step.guard, "`step!` takes no guard: test a field with a closure");
    }
    for alternative in &step.alternatives {
        if let Some(name) = captures_in_term(alternative)?.first() {
            bail!(at name.span(), "`step!` has no captures of its own: take a parameter `{name}: \
                Capture<T>`, and write `{name}` here");
        }
    }
    Ok(())
}

/// A capture of `first` that `second` uses too.
fn shared_capture<'a>(first: &Step, second: &'a Step) -> Option<&'a Ident> {
    let is_shared = |slot: &usize| first.captures.iter().any(|(_, bound)| bound == slot);
    second
        .captures
        .iter()
        .chain(&second.reads)
        .find(|(_, slot)| is_shared(slot))
        .map(|(name, _)| name)
}

fn reject_shared_captures(first: &Step, second: &Step) -> Result<()> {
    if let Some(name) = shared_capture(first, second) {
        bail!(at name.span(), "the two steps match separately, so they cannot share `?{name}`: find its \
     value with `contains_in_order!` first");
    }
    Ok(())
}

impl Resolver {
    fn sequence(&mut self, items: &mut [Item]) -> Result<()> {
        items.iter_mut().try_for_each(|item| match item {
            Item::Step(step) => self.step(step, false),
            Item::Not(_, step) => self.step(step, true),
            Item::Repeat { count, body, fresh } => {
                if let Some(name) = captures_in_tokens(count).first() {
                    bail!(at name.span(), "a count cannot be a capture: write a number or a variable");
                }
                let outer = self.visible.len();
                self.repeats += 1;
                self.sequence(body)?;
                self.repeats -= 1;
                *fresh = self.visible.split_off(outer);
                Ok(())
            }
            Item::Within { duration, body, .. } => {
                if let Some(name) = captures_in_tokens(duration).first() {
                    bail!(at name.span(), "a duration cannot be a capture: write a `Duration` or a variable");
                }
                self.sequence(body)
            }
            Item::AnyOrder(members) => {
                let outer = self.visible.len();
                for member in members {
                    self.uncertain = self.visible[outer..].to_vec();
                    self.sequence(member)?;
                }
                self.uncertain.clear();
                Ok(())
            }
        })
    }

    fn step(&mut self, step: &mut Step, negated: bool) -> Result<()> {
        step.alternatives
            .iter()
            .chain(&step.process)
            .for_each(|term| add_bare_names(term, &mut self.variables));
        let is_bound =
            |name: &Ident| self.slot(name).is_some_and(|slot| !self.uncertain.contains(&slot));
        for (name, is_everywhere) in captures_of_step(step, &is_bound)? {
            let slot = match self.slot(&name) {
                Some(slot) => slot,
                None => self.bind(&name, negated)?,
            };
            self.uncertain.retain(|&other| other != slot);
            step.optional.extend((!is_everywhere).then_some(slot));
            step.captures.push((name, slot));
        }
        for name in find_names(&step.guard, unqualified_name_at) {
            match self.slot(&name).filter(|slot| !self.uncertain.contains(slot)) {
                Some(slot) if step.reads.iter().any(|(_, read)| *read == slot) => {}
                Some(slot) => step.reads.push((name, slot)),
                None => self.free.push(name),
            }
        }
        if let Some(name) = captures_in_tokens(&step.guard).first() {
            bail!(at name.span(), "in a guard, write `{name}` with no `?`");
        }
        Ok(())
    }

    fn slot(&self, name: &Ident) -> Option<usize> {
        self.visible.iter().copied().find(|&slot| self.captures[slot].name == *name)
    }

    fn bind(&mut self, name: &Ident, negated: bool) -> Result<usize> {
        if negated {
            bail!(at name.span(), "`!` binds nothing, and no earlier step binds `?{name}`: to say that each \
                event of a later step has such an event before it, use `preceded_by!`. For other claims, \
                reverse the steps and assert on `events.iter().rev()`");
        }
        if self.repeats == 0 && self.captures.iter().any(|capture| capture.name == *name) {
            bail!(at name.span(), "`?{name}` had a new value in each round of a `repeat`: bind it \
                before that, or use another name");
        }
        self.visible.push(self.captures.len());
        self.captures.push(Capture { name: name.clone(), repeated: self.repeats > 0 });
        Ok(self.captures.len() - 1)
    }
}

/// The captures of a step, and whether all its alternatives have each. They must, unless it is bound already.
fn captures_of_step(step: &Step, is_bound: &dyn Fn(&Ident) -> bool) -> Result<Vec<(Ident, bool)>> {
    let of_process = step.process.as_ref().map_or(Ok(Vec::new()), captures_in_term)?;
    let list = |term| Ok([captures_in_term(term)?, of_process.clone()].concat());
    let lists = step.alternatives.iter().map(list).collect::<Result<Vec<_>>>()?;
    let mut all = Vec::<(Ident, bool)>::new();
    for name in lists.iter().flatten() {
        let is_everywhere = lists.iter().all(|list| list.contains(name));
        if !is_everywhere && !is_bound(name) {
            bail!(at name.span(), "`?{name}` is not on every side of the `|`: add it to each, or \
                write one assertion for each side");
        } else if all.iter().all(|(known, _)| known != name) {
            all.push((name.clone(), is_everywhere));
        }
    }
    Ok(all)
}

/// Adds each field of `term` that is just a name.
fn add_bare_names(term: &Term, names: &mut Vec<Ident>) {
    let fields: Vec<_> = match &term.kind {
        TermKind::Struct { fields, .. } => fields.iter().map(|(_, term)| term).collect(),
        TermKind::Keys(keys) => keys.iter().map(|(_, term)| term).collect(),
        TermKind::Tuple { members, .. } | TermKind::Either(members) => members.iter().collect(),
        _ => Vec::new(),
    };
    for field in fields {
        match (&field.kind, &field.tokens[..]) {
            (TermKind::Expression, [TokenTree::Ident(name)]) => names.push(name.clone()),
            _ => add_bare_names(field, names),
        }
    }
}

fn captures_in_term(term: &Term) -> Result<Vec<Ident>> {
    let of_all = |terms: &mut dyn Iterator<Item = &Term>| {
        terms.map(captures_in_term).collect::<Result<Vec<_>>>().map(|lists| lists.concat())
    };
    let reject = |place: &str, advice: &str| match captures_in_tokens(&term.tokens).first() {
        Some(name) => bail!(at name.span(), "`?{name}` cannot be used in {place}: {advice}"),
        None => Ok(Vec::new()),
    };
    let guard = "capture the field too, and compare the two in an `if` guard after the step";
    match &term.kind {
        TermKind::Any => Ok(Vec::new()),
        TermKind::Struct { fields, .. } => of_all(&mut fields.iter().map(|(_, term)| term)),
        TermKind::Keys(keys) => of_all(&mut keys.iter().map(|(_, term)| term)),
        TermKind::Tuple { members, .. } => of_all(&mut members.iter()),
        TermKind::Capture(name, test) => {
            Ok([vec![name.clone()], of_all(&mut test.as_deref().into_iter())?].concat())
        }
        TermKind::Either(_) => reject("a field's `|`", "write each alternative as a whole step"),
        TermKind::Closure => reject("a closure", guard),
        TermKind::Expression if is_matcher_call(&term.tokens, 0) => reject("a matcher", guard),
        TermKind::Expression => Ok(captures_in_tokens(&term.tokens)),
    }
}

/// Each `?name`, at any depth.
fn captures_in_tokens(tokens: &[TokenTree]) -> Vec<Ident> {
    find_names(tokens, capture_at)
}

/// The names that `name_at` finds when it is tried at every token, at any depth.
fn find_names(
    tokens: &[TokenTree],
    name_at: fn(&[TokenTree], usize) -> Option<&Ident>,
) -> Vec<Ident> {
    let at = |(index, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) => find_names(&group_contents(group), name_at),
        _ => name_at(tokens, index).into_iter().cloned().collect(),
    };
    tokens.iter().enumerate().flat_map(at).collect()
}
