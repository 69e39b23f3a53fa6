//! Translates patterns into the variables that they bind and the tests that they make.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Ident, Pat, PatOr};

use super::condition::{Condition, let_chain};
use super::translator::{Translator, compile_error, operation};
use crate::kernel::classify::is_pure;
use crate::kernel::syntax::{at, is_capitalized, is_same_name};

/// A translated pattern. Its statements only take the value apart, so they can run before its
/// tests.
#[derive(Default)]
struct Lowered {
    /// Whether the pattern is refutable. A capitalised name is then a constant to compare with.
    can_fail: bool,
    /// Whether each test gives the number of alternatives that match, rather than a `bool`.
    counts_ways: bool,
    /// Whether a guard follows, which Rust would retry with the bindings of each alternative.
    has_guard: bool,
    statements: TokenStream,
    /// The variables that it binds, and whether each is mutable.
    bound: Vec<(Ident, bool)>,
    tests: Vec<TokenStream>,
}

impl Lowered {
    fn require(&mut self, pattern: &Pat, holds: TokenStream) {
        let count = at!(pattern => __twin::Val::cast::<::core::primitive::u32>(#holds));
        self.tests.push(if self.counts_ways { count } else { holds });
    }

    fn reject(&mut self, pattern: &dyn ToTokens, message: &str) {
        let error = compile_error(pattern, message);
        self.statements.extend(quote!(#error;));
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
        _ => parts(pattern).iter().map(|part| most_ways(part.pattern)).fold(1, u32::saturating_mul),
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

    /// Translates a refutable pattern, with its guard if it has one.
    pub fn test(&mut self, arm: &Pat, subject: TokenStream) -> Condition {
        let (pattern, guarded) = match arm {
            Pat::Guard(guarded) => (&*guarded.pat, Some(guarded)),
            _ => (arm, None),
        };
        // Rust runs a guard again for each alternative that matches, until it holds.
        let ways = if may_have_effects(arm) { most_ways(pattern) } else { 1 };
        let (counts_ways, has_guard) = (ways > 1, guarded.is_some());
        let mut lowered = Lowered { can_fail: true, counts_ways, has_guard, ..Lowered::default() };
        self.lower(pattern, subject, &mut lowered);
        let test = lowered.take_test(pattern);
        let test = match guarded.map(|it| (&it.if_token, &it.guard, let_chain(&it.guard))) {
            None => test,
            Some((_, _, Some(operands))) if ways == 1 => {
                let matches = Condition { statements: lowered.statements, test };
                return self.chain(Some(matches), &operands);
            }
            Some((_, guard, Some(_))) => compile_error(
                guard,
                "in a kernel, a guard with `let` cannot follow alternatives: give each its own arm",
            ),
            Some((keyword, guard, None)) => {
                let guard = self.value(guard);
                match ways {
                    1 => operation(keyword, "and", &[test, quote!(|| #guard)]),
                    _ => at!(keyword => __twin::guard_per_alternative(#test, #ways, || #guard)),
                }
            }
        };
        Condition { statements: lowered.statements, test }
    }

    fn lower(&mut self, pattern: &Pat, value: TokenStream, lowered: &mut Lowered) {
        let whole = self.temporary();
        lowered.statements.extend(quote!(let #whole = #value;));
        let alias = at!(pattern => __twin::Val::alias(&#whole));
        let equals = |constant: &dyn ToTokens| at!(pattern => #whole.is_constant(#constant));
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
                    lowered
                        .reject(pattern, "a kernel cannot use `ref`: match on a reference instead");
                }
                self.declare(&name.ident, name.mutability.is_some(), &alias, lowered);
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
            Pat::Or(alternatives) => self.alternatives(alternatives, &alias, lowered),
            Pat::Tuple(_) | Pat::Slice(_) | Pat::TupleStruct(_) | Pat::Struct(_) => {
                let variant = match pattern {
                    Pat::TupleStruct(variant) => Some(variant_test(&variant.path)),
                    Pat::Struct(variant) => Some(variant_test(&variant.path)),
                    _ => None,
                };
                for Part { pattern: part, selector, position } in parts(pattern) {
                    let place = match pattern {
                        Pat::Tuple(_) => at!(part => #whole.item(|#selector| __x, #position)),
                        Pat::Slice(_) => at!(part => #whole.field(|#selector| __x)),
                        Pat::Struct(fields) => {
                            let name = match &fields.fields[position as usize].member {
                                syn::Member::Named(name) => name.unraw().to_string(),
                                syn::Member::Unnamed(_) => String::new(),
                            };
                            let selector = field_selector(&selector);
                            at!(part => #whole.named_variant_field(#selector, #name))
                        }
                        _ => {
                            let selector = field_selector(&selector);
                            at!(part => #whole.variant_field(#selector))
                        }
                    };
                    let typed = at!(part => |__whole| match __whole { #selector => __x, _ => __twin::no_result() });
                    let value = at!(part => __twin::Val::part_type(&#whole, #typed).of(#place));
                    self.lower(part, value, lowered);
                }
                if let Some(variant) = variant {
                    lowered.require(pattern, at!(pattern => #whole.is_variant(#variant)));
                }
            }
            _ => lowered.reject(pattern, "a kernel cannot use this kind of pattern"),
        }
    }

    fn declare(
        &mut self,
        name: &Ident,
        is_mutable: bool,
        value: &TokenStream,
        lowered: &mut Lowered,
    ) {
        lowered.statements.extend(self.local(name, is_mutable, value));
        lowered.bound.push((name.clone(), is_mutable));
    }

    /// Lowers `a | b`. Each variable gets its value from the first alternative that matches.
    fn alternatives(&mut self, alternatives: &PatOr, value: &TokenStream, lowered: &mut Lowered) {
        let (mut bound, mut tests, mut results) = (Vec::new(), Vec::new(), Vec::new());
        for case in &alternatives.cases {
            let Lowered { counts_ways, has_guard, .. } = *lowered;
            let mut inner =
                Lowered { can_fail: true, counts_ways, has_guard, ..Lowered::default() };
            self.scoped(|this| this.lower(case, value.clone(), &mut inner));
            let (test, result) = (inner.take_test(case), self.temporary());
            if results.is_empty() {
                bound.clone_from(&inner.bound);
            }
            // Rust reports a variable that an alternative lacks.
            let own =
                |(name, _): &(Ident, _)| inner.bound.iter().find(|it| is_same_name(&it.0, name));
            let (statements, names) =
                (&inner.statements, bound.iter().filter_map(own).map(|it| &it.0));
            lowered.statements.extend(quote!(let #result = { #statements (#test, #(#names,)*) };));
            tests.push(at!(case => __twin::Val::alias(&#result.0)));
            results.push(result);
        }
        if lowered.has_guard && !bound.is_empty() {
            let advice = "in a kernel, a guard cannot follow alternatives that bind names: give each its own arm";
            lowered.reject(alternatives, advice);
        }
        for ((name, is_mutable), position) in bound.iter().zip((1..).map(syn::Index::from)) {
            let mut cases = results.iter().rev().map(|it| (it, quote!(#it.#position)));
            let last = cases.next().map(|(_, value)| value).unwrap_or_default();
            let value = cases.fold(
                last,
                |rest, (case, value)| at!(name => __twin::Val::select(&#case.0, #value, #rest)),
            );
            self.declare(name, *is_mutable, &value, lowered);
        }
        let either = if lowered.counts_ways { "add" } else { "bitor" };
        lowered
            .tests
            .extend(tests.into_iter().reduce(|a, b| operation(alternatives, either, &[a, b])));
    }
}

/// A closure that tells whether a value is the struct or the variant `path`.
pub fn variant_test(path: &impl ToTokens) -> TokenStream {
    at!(path => |__whole| match __whole { #path { .. } => true, _ => false })
}

/// A closure that gives what `pattern` binds to `__x`, if a value matches it.
pub fn field_selector(pattern: &TokenStream) -> TokenStream {
    at!(pattern => |__whole| match __whole {
        #pattern => ::core::option::Option::Some(__x),
        _ => ::core::option::Option::None,
    })
}

/// One part of a compound pattern.
struct Part<'a> {
    pattern: &'a Pat,
    /// The compound pattern, changed to bind just this part to `__x`.
    selector: TokenStream,
    /// Its position. After a `..`, it is negative and counts from the end.
    position: isize,
}

fn parts(pattern: &Pat) -> Vec<Part<'_>> {
    let items = match pattern {
        Pat::Tuple(tuple) => &tuple.elems,
        Pat::Slice(array) => &array.elems,
        Pat::TupleStruct(tuple) => &tuple.elems,
        Pat::Struct(fields) => {
            let path = &fields.path;
            let selectors = fields.fields.iter().zip(0..).map(|(field, position)| {
                let member = &field.member;
                let selector = at!(field => #path { #member: __x, .. });
                Part { pattern: &field.pat, selector, position }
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
        let skipped = if items.iter().take(wanted).any(is_rest) { items.len() } else { 0 };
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
        Part { pattern: part, selector, position: wanted as isize - skipped as isize }
    });
    selectors.collect()
}
