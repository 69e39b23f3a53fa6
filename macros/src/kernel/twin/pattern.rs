//! Translates patterns into the variables that they bind and the tests that they make.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Pat;

use super::translator::{Translator, compile_error, operation};
use crate::kernel::classify::is_pure;
use crate::kernel::syntax::{at, is_capitalized};

/// A translated pattern. Its statements only take the value apart, so they can run before its
/// tests.
#[derive(Default)]
struct Lowered {
    /// Whether this is the pattern of a `match` arm, where a capitalised name is a constant to
    /// compare with.
    can_fail: bool,
    /// Whether each test gives the number of alternatives that match, rather than a `bool`.
    counts_ways: bool,
    statements: TokenStream,
    tests: Vec<TokenStream>,
}

impl Lowered {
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

/// The most ways in which a value can match, counting each alternative of each `|`.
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
    /// Returns the statements that bind the variables of an irrefutable pattern.
    pub fn bind(&mut self, pattern: &Pat, value: TokenStream) -> TokenStream {
        let mut lowered = Lowered::default();
        self.lower(pattern, value, &mut lowered);
        lowered.statements
    }

    /// Returns the statements that bind the variables of a `match` arm, and the test of its pattern
    /// and guard.
    pub fn test(&mut self, arm: &Pat, subject: TokenStream) -> (TokenStream, TokenStream) {
        let (pattern, guarded) = match arm {
            Pat::Guard(guarded) => (&*guarded.pat, Some(guarded)),
            _ => (arm, None),
        };
        // Rust runs a guard again for each alternative that matches, until it holds.
        let ways = if may_have_effects(arm) { most_ways(pattern) } else { 1 };
        let mut lowered = Lowered { can_fail: true, counts_ways: ways > 1, ..Lowered::default() };
        self.lower(pattern, subject, &mut lowered);
        let mut test = lowered.take_test(pattern);
        if let Some(guarded) = guarded {
            let guard = self.value(&guarded.guard);
            test = match ways {
                1 => operation(&guarded.if_token, "and", &[test, quote!(|| #guard)]),
                _ => {
                    at!(guarded.if_token => __twin::guard_per_alternative(#test, #ways, || #guard))
                }
            };
        }
        (lowered.statements, test)
    }

    fn lower(&mut self, pattern: &Pat, value: TokenStream, lowered: &mut Lowered) {
        let whole = self.temporary();
        lowered.statements.extend(quote!(let #whole = #value;));
        let alias = at!(pattern => __twin::Val::alias(&#whole));
        let equals = |constant: &dyn ToTokens| {
            let constant = at!(pattern => __twin::constant(#constant));
            operation(pattern, "eq", &[quote!(#whole.read()), constant])
        };
        let reject = |lowered: &mut Lowered, message| {
            let error = compile_error(pattern, message);
            lowered.statements.extend(quote!(#error;));
        };
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => {}
            Pat::Lit(_) | Pat::Path(_) | Pat::Const(_) => lowered.require(pattern, equals(pattern)),
            Pat::Ident(name)
                if lowered.can_fail && name.subpat.is_none() && is_capitalized(&name.ident) =>
            {
                lowered.require(pattern, equals(&name.ident));
            }
            Pat::Ident(name) => {
                if name.by_ref.is_some() {
                    reject(lowered, "a kernel cannot use `ref`: borrow with `&` instead");
                }
                lowered.statements.extend(self.local(
                    &name.ident,
                    name.mutability.is_some(),
                    &alias,
                ));
                if let Some((_, inner)) = &name.subpat {
                    self.lower(inner, alias, lowered);
                }
            }
            Pat::Range(range) => {
                lowered.require(pattern, self.range_test(range, quote!(#whole.read())))
            }
            Pat::Paren(inner) => self.lower(&inner.pat, alias, lowered),
            Pat::Reference(inner) => {
                self.lower(&inner.pat, at!(pattern => __twin::Val::get(&*#whole)), lowered)
            }
            Pat::Or(alternatives) => {
                let (outer, locals) = (std::mem::take(&mut lowered.tests), self.locals.len());
                let either = if lowered.counts_ways { "add" } else { "bitor" };
                let tests = alternatives.cases.iter().map(|case| {
                    self.lower(case, alias.clone(), lowered);
                    lowered.take_test(case)
                });
                let any = tests.reduce(|a, b| operation(pattern, either, &[a, b]));
                lowered.tests = outer.into_iter().chain(any).collect();
                if self.locals.len() > locals {
                    let advice =
                        "in a kernel, alternatives cannot bind names: give each its own arm";
                    reject(lowered, advice);
                }
            }
            Pat::Tuple(_) | Pat::Slice(_) | Pat::TupleStruct(_) | Pat::Struct(_) => {
                for (part, selector) in parts(pattern) {
                    let value = at!(part => __twin::Val::field(&#whole, |#selector| __x));
                    self.lower(part, value, lowered);
                }
            }
            _ => reject(lowered, "a kernel cannot use this kind of pattern"),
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
