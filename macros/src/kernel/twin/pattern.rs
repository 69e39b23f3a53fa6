//! Patterns: the variables they bind and the tests they make.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Pat;

use super::call::is_capitalized;
use super::expression::{is_pure, operation};
use super::{Translator, refuse};

/// What a pattern comes to. The statements only take the value apart, so they can run before the
/// tests.
#[derive(Default)]
struct Plan {
    /// In a `match`, a capitalised name is a constant.
    can_fail: bool,
    /// The tests then give the number of ways in which the value matches, in place of a `bool`.
    counts_ways: bool,
    statements: TokenStream,
    tests: Vec<TokenStream>,
}

impl Plan {
    fn require(&mut self, pattern: &Pat, holds: TokenStream) {
        let count = at!(pattern => __twin::Val::cast::<::core::primitive::u32>(#holds));
        self.tests.push(if self.counts_ways { count } else { holds });
    }

    fn take_test(&mut self, pattern: &Pat) -> TokenStream {
        if self.tests.is_empty() {
            self.require(pattern, at!(pattern => __twin::constant(true)));
        }
        let both = if self.counts_ways { "mul" } else { "bitand" };
        self.tests.drain(..).reduce(|a, b| operation(pattern, both, &[a, b])).unwrap_or_default()
    }
}

/// In how many ways a value can match, if each alternative of each `|` counts.
fn most_ways(pattern: &Pat) -> u32 {
    match pattern {
        Pat::Or(or) => or.cases.iter().map(most_ways).fold(0, u32::saturating_add),
        Pat::Ident(name) => name.subpat.as_ref().map_or(1, |(_, inner)| most_ways(inner)),
        Pat::Paren(inner) => most_ways(&inner.pat),
        Pat::Reference(inner) => most_ways(&inner.pat),
        _ => parts(pattern).iter().map(|(part, _)| most_ways(part)).fold(1, u32::saturating_mul),
    }
}

/// Whether an arm has a guard that may change something.
pub fn may_have_effects(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Guard(guarded) if !is_pure(&guarded.guard))
}

impl Translator {
    /// The statements for a pattern that cannot fail.
    pub fn bind(&mut self, pattern: &Pat, value: TokenStream) -> TokenStream {
        let mut plan = Plan::default();
        self.plan(pattern, value, &mut plan);
        plan.statements
    }

    /// The statements for an arm's pattern, and whether it and its guard hold.
    pub fn test(&mut self, arm: &Pat, subject: TokenStream) -> (TokenStream, TokenStream) {
        let (pattern, guarded) = match arm {
            Pat::Guard(guarded) => (&*guarded.pat, Some(guarded)),
            _ => (arm, None),
        };
        // Rust runs a guard again for each alternative that matches, until it holds.
        let ways = if may_have_effects(arm) { most_ways(pattern) } else { 1 };
        let mut plan = Plan { can_fail: true, counts_ways: ways > 1, ..Plan::default() };
        self.plan(pattern, subject, &mut plan);
        let mut test = plan.take_test(pattern);
        if let Some(guarded) = guarded {
            let guard = self.value(&guarded.guard);
            test = match ways {
                1 => operation(&guarded.if_token, "and", &[test, quote!(|| #guard)]),
                _ => at!(guarded.if_token => __twin::guard_each_way(#test, #ways, || #guard)),
            };
        }
        (plan.statements, test)
    }

    fn plan(&mut self, pattern: &Pat, value: TokenStream, plan: &mut Plan) {
        let whole = self.temporary();
        plan.statements.extend(quote!(let #whole = #value;));
        let alias = at!(pattern => __twin::Val::alias(&#whole));
        let equals = |constant: &dyn ToTokens| {
            operation(
                pattern,
                "eq",
                &[quote!(#whole.read()), at!(pattern => __twin::constant(#constant))],
            )
        };
        let refused = |plan: &mut Plan, message| {
            let error = refuse(pattern, message);
            plan.statements.extend(quote!(#error;));
        };
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => {}
            Pat::Lit(_) | Pat::Path(_) | Pat::Const(_) => plan.require(pattern, equals(pattern)),
            Pat::Ident(name)
                if plan.can_fail && name.subpat.is_none() && is_capitalized(&name.ident) =>
            {
                plan.require(pattern, equals(&name.ident));
            }
            Pat::Ident(name) => {
                if name.by_ref.is_some() {
                    refused(plan, "a kernel cannot use `ref`: borrow with `&` instead");
                }
                plan.statements.extend(self.local(&name.ident, name.mutability.is_some(), &alias));
                if let Some((_, inner)) = &name.subpat {
                    self.plan(inner, alias, plan);
                }
            }
            Pat::Range(range) => {
                plan.require(pattern, self.range_test(range, quote!(#whole.read())))
            }
            Pat::Paren(inner) => self.plan(&inner.pat, alias, plan),
            Pat::Reference(inner) => {
                self.plan(&inner.pat, at!(pattern => __twin::Val::get(&*#whole)), plan)
            }
            Pat::Or(alternatives) => {
                let (outer, locals) = (std::mem::take(&mut plan.tests), self.locals.len());
                let either = if plan.counts_ways { "add" } else { "bitor" };
                let tests = alternatives.cases.iter().map(|case| {
                    self.plan(case, alias.clone(), plan);
                    plan.take_test(case)
                });
                let any = tests.reduce(|a, b| operation(pattern, either, &[a, b]));
                plan.tests = outer.into_iter().chain(any).collect();
                if self.locals.len() > locals {
                    refused(
                        plan,
                        "in a kernel, alternatives cannot bind names: give each its own arm",
                    );
                }
            }
            Pat::Tuple(_) | Pat::Slice(_) | Pat::TupleStruct(_) | Pat::Struct(_) => {
                for (part, selector) in parts(pattern) {
                    self.plan(
                        part,
                        at!(part => __twin::Val::field(&#whole, |#selector| __x)),
                        plan,
                    );
                }
            }
            _ => refused(plan, "a kernel cannot use this kind of pattern"),
        }
    }
}

/// Each part of a compound pattern, with a pattern that binds just that part to `__x`.
fn parts(pattern: &Pat) -> Vec<(&Pat, TokenStream)> {
    let items = match pattern {
        Pat::Tuple(tuple) => &tuple.elems,
        Pat::Slice(array) => &array.elems,
        Pat::TupleStruct(tuple) => &tuple.elems,
        Pat::Struct(fields) => {
            let path = &fields.path;
            let selectors = fields.fields.iter().map(|field| {
                let member = &field.member;
                (&*field.pat, at!(field => #path { #member: __x, .. }))
            });
            return selectors.collect();
        }
        _ => return Vec::new(),
    };
    let is_rest = |item: &Pat| match item {
        Pat::Ident(name) => {
            name.subpat.as_ref().is_some_and(|(_, inner)| matches!(**inner, Pat::Rest(_)))
        }
        _ => matches!(item, Pat::Rest(_)),
    };
    let wanted =
        items.iter().enumerate().filter(|(_, item)| !matches!(item, Pat::Wild(_) | Pat::Rest(_)));
    let selectors = wanted.map(|(wanted, part)| {
        let items = items.iter().enumerate().map(|(position, item)| {
            match (position == wanted, is_rest(item)) {
                (true, true) => at!(item => __x @ ..),
                (true, false) => at!(item => __x),
                (false, true) => quote!(..),
                (false, false) => quote!(_),
            }
        });
        let selector = match pattern {
            Pat::Slice(_) => quote!([#(#items),*]),
            Pat::TupleStruct(syn::PatTupleStruct { path, .. }) => quote!(#path(#(#items),*)),
            _ => quote!((#(#items,)*)),
        };
        (part, selector)
    });
    selectors.collect()
}
