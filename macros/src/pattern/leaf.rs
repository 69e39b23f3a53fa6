//! Generates a leaf: the test of one event against one alternative of a step.
//!
//! A leaf is a tuple of the values that the user's expressions evaluate to, and a closure. The
//! closure destructures the event and passes each field to a `Probe`, which compares it and, for a
//! failure report, notes why it differs.

use proc_macro2::{Delimiter, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::Result;
use wakeline_syntax::ast::{Term, TermKind};
use wakeline_syntax::source;
use wakeline_syntax::tokens::{self, enclosed, is_word};

use super::expression::{cloned_capture, crate_at, rewrite};
use super::spans::{end_spans, generated_span};
use super::tracing_steps;

pub struct LeafBuilder<'a> {
    krate: &'a Ident,
    captures: &'a [(Ident, usize)],
    /// Whether the leaf outlives the statement, and so must own the values that it uses.
    owns: bool,
    /// The expressions in the leaf's tuple.
    values: Vec<TokenStream>,
    bindings: usize,
    /// The generated variables that hold a field looked up by key, whose type is known only at run
    /// time.
    under_keys: Vec<String>,
    /// Whether the term at hand is for the message of a `TracingEvent`.
    is_in_message: bool,
}

impl<'a> LeafBuilder<'a> {
    pub fn new(krate: &'a Ident, captures: &'a [(Ident, usize)], owns: bool) -> Self {
        let (values, bindings, under_keys, is_in_message) = Default::default();
        Self { krate, captures, owns, values, bindings, under_keys, is_in_message }
    }

    /// Generates `values, closure` for a test that passes if any of `terms` does.
    pub fn arguments(mut self, terms: &[Term]) -> Result<TokenStream> {
        let event = Ident::new("event", end_spans(&terms[0].tokens).0);
        let test = match terms {
            [only] => self.test_value(only, &event)?,
            several => self.test_any(several, &event)?,
        };
        // A step with only keys names no type, so the event's type is given here.
        let krate = self.krate;
        let test = match terms[0].kind {
            TermKind::Keys(_) => {
                quote!({ let #event: &#krate::__private::json!(#krate) = #event; #test })
            }
            _ => test,
        };
        let (values, moving) = (&self.values, self.owns.then(|| quote!(move)));
        Ok(quote_spanned! {event.span()=>
            (#(#values,)*),
            #[cfg_attr(not(debug_assertions), inline(always))]
            #moving |#event, values, probe| #test
        })
    }

    /// A step that is an expression or a closure, as a matcher.
    pub fn matcher(&self, term: &Term) -> Result<TokenStream> {
        if let TermKind::Closure = term.kind {
            let (krate, closure) = (self.krate, tokens::stream(&term.tokens));
            let source = source::text(&term.tokens);
            return Ok(quote!(#krate::matchers::satisfies(#source, #closure)));
        }
        self.value(&term.tokens)
    }

    /// The expression, borrowed unless the leaf owns its values.
    fn value(&self, tokens: &[TokenTree]) -> Result<TokenStream> {
        // Braces only mark the term as an expression. They are removed, because a block would move
        // a variable.
        let inner = enclosed(tokens, Delimiter::Brace).filter(|inner| {
            !inner.is_empty() && !inner.iter().any(|token| tokens::is_punct(Some(token), ';'))
        });
        let expression = rewrite(self.krate, inner.as_deref().unwrap_or(tokens), self.captures)?;
        let (first, last) = end_spans(tokens);
        let wrapped = quote_spanned!(last=> (#expression));
        Ok(if self.owns { expression } else { quote_spanned!(first=> &#wrapped) })
    }

    /// Adds `value` to the leaf's tuple, and returns a reference to it whose errors point at
    /// `tokens`.
    fn store(&mut self, value: TokenStream, is_ref: bool, tokens: &[TokenTree]) -> TokenStream {
        let (first, last) = end_spans(tokens);
        let mut index = Literal::usize_unsuffixed(self.values.len());
        index.set_span(last);
        self.values.push(value);
        let borrow = (!is_ref).then(|| quote_spanned!(first=> &));
        quote_spanned!(first=> #borrow values.#index)
    }

    fn binding(&mut self, term: &Term) -> Ident {
        self.bindings += 1;
        Ident::new(&format!("field{}", self.bindings - 1), end_spans(&term.tokens).0)
    }

    fn is_under_key(&self, value: &Ident) -> bool {
        self.under_keys.contains(&value.to_string())
    }

    /// Whether `term` is a `null` or a `None` under a key.
    fn is_null(&self, term: &Term, value: &Ident) -> bool {
        self.is_under_key(value)
            && matches!(&term.tokens[..], [TokenTree::Ident(word)] if word == "null" || word == "None")
    }

    /// The expression through which a matcher, a capture or a pattern sees the variable `value`.
    fn as_operand(&self, value: &Ident) -> TokenStream {
        if !self.is_under_key(value) {
            return quote!(#value);
        }
        let krate = crate_at(self.krate, value.span());
        quote_spanned!(value.span()=> &*#krate::__private::Scalar::scalar(#value))
    }

    fn test_keys(&mut self, keys: &[((String, Span), Term)], value: &Ident) -> Result<TokenStream> {
        let mut tests = Vec::new();
        for ((key, _), term) in keys {
            let (child, source) = (self.binding(term), source::text(&term.tokens));
            self.under_keys.push(child.to_string());
            let test = self.test_field(key, term, &child)?;
            let krate = crate_at(self.krate, child.span());
            let test = quote_spanned! {child.span()=>
                #krate::__private::under_key(probe, #value, (#key, #source), |#[allow(unused_variables)] probe, #[allow(unused_variables)] #child| #test)
            };
            tests.push((term.binds(), test));
        }
        tests.sort_by_key(|(binds, _)| *binds);
        let tests = tests.into_iter().map(|(_, test)| test);
        let krate = self.krate;
        Ok(quote!(#krate::__private::with_keys!(true #(&& #tests)*)))
    }

    /// A reference to what a field is compared with.
    fn operand(&mut self, term: &Term, value: &Ident) -> Result<TokenStream> {
        let (span, krate) =
            (end_spans(&term.tokens).0, crate_at(self.krate, term.tokens[0].span()));
        Ok(match (&term.kind, &term.tokens[..]) {
            (TermKind::Closure, written) => {
                // The user's `move` is dropped. The closure is nested in the leaf's, which moves
                // where that is needed.
                let closure =
                    tokens::stream(&written[usize::from(is_word(written.first(), "move"))..]);
                let (source, value) = (source::text(written), self.as_operand(value));
                quote_spanned!(span=> &#krate::__private::predicate(#value, #source, #closure))
            }
            (_, [TokenTree::Literal(literal)]) => match syn::Lit::new(literal.clone()) {
                syn::Lit::Str(_) if self.is_in_message => {
                    quote_spanned!(span=> &#krate::__private::WholeMessage(#literal))
                }
                syn::Lit::Str(_) => quote_spanned!(span=> &#krate::matchers::text(#literal)),
                // Nothing else gives the literal a type, and the default `i32` may be too narrow.
                syn::Lit::Int(int) if int.suffix().is_empty() && self.is_under_key(value) => {
                    quote_spanned!(span=> &::core::convert::identity::<::core::primitive::i128>(#literal))
                }
                _ => quote_spanned!(span=> &#literal),
            },
            (_, written) => {
                let stored = self.value(written)?;
                self.store(stored, !self.owns, written)
            }
        })
    }

    /// Generates the test of the variable `value` against `term`. For a struct or tuple pattern,
    /// the test is false only if the variant is wrong or the probe says to stop, so that a report
    /// can list every field that differs.
    fn test_value(&mut self, term: &Term, value: &Ident) -> Result<TokenStream> {
        let span = end_spans(&term.tokens).0;
        let (mut names, mut bindings, mut tests) = (Vec::new(), Vec::new(), Vec::new());
        let mut add = |this: &mut Self, name: String, term: &Term| {
            let binding = this.binding(term);
            tests.push((term.binds(), this.test_field(&name, term, &binding)?));
            bindings.push(binding);
            Result::Ok(())
        };
        match &term.kind {
            TermKind::Any => return Ok(quote!(true)),
            _ if self.is_null(term, value) => return self.test_field("", term, value),
            TermKind::Keys(keys) => return self.test_keys(keys, value),
            TermKind::Struct { path, fields } => {
                for (name, term) in fields {
                    self.is_in_message = tracing_steps::is_message(path, name);
                    add(self, name.to_string().trim_start_matches("r#").into(), term)?;
                    self.is_in_message = false;
                    names.push(name);
                }
            }
            TermKind::Tuple { members, .. } => {
                for (index, term) in members.iter().enumerate() {
                    add(self, index.to_string(), term)?;
                }
            }
            _ => {
                let (operand, value) = (self.operand(term, value)?, self.as_operand(value));
                return Ok(quote_spanned!(span=> probe.whole(#value, #operand)));
            }
        }
        tests.sort_by_key(|(binds, _)| *binds);
        let tests = tests.into_iter().map(|(_, test)| test);
        // With the user's own span, rustc suggests a field for a misspelt one.
        let last = term.tokens[term.tokens.len() - 1].span();
        let pattern = match &term.kind {
            TermKind::Struct { path, .. } => {
                quote_spanned!(last=> #path { #(#names: #bindings,)* .. })
            }
            TermKind::Tuple { open: true, .. } => quote_spanned!(last=> (#(#bindings,)* ..)),
            _ => quote_spanned!(last=> (#(#bindings,)*)),
        };
        let value = self.as_operand(value);
        let test = quote_spanned! {span=>
            match #value {
                #pattern => true #(&& #tests)*,
                #[allow(unreachable_patterns)]
                _ => false,
            }
        };
        Ok(match &term.kind {
            TermKind::Struct { path, fields }
                if let Some(check) = tracing_steps::check(self.krate, path, fields, &value)? =>
            {
                quote_spanned!(span=> { #check #test })
            }
            _ => test,
        })
    }

    fn test_any(&mut self, terms: &[Term], value: &Ident) -> Result<TokenStream> {
        let tests =
            terms.iter().map(|term| self.test_value(term, value)).collect::<Result<Vec<_>>>()?;
        let krate = self.krate;
        Ok(quote_spanned! {Span::mixed_site()=>
            {
                let probe = &mut <#krate::__private::Probe<'_> as ::core::default::Default>::default();
                false #(|| #tests)*
            }
        })
    }

    fn test_field(&mut self, name: &str, term: &Term, value: &Ident) -> Result<TokenStream> {
        let span = end_spans(&term.tokens).0;
        let nested = match &term.kind {
            TermKind::Any => return Ok(quote!(true)),
            _ if self.is_null(term, value) => {
                let (krate, value) = (self.krate, self.as_operand(value));
                return Ok(
                    quote_spanned!(span=> probe.field(#name, #value, &#krate::matchers::is_null())),
                );
            }
            TermKind::Closure | TermKind::Expression => {
                let (operand, value) = (self.operand(term, value)?, self.as_operand(value));
                return Ok(quote_spanned!(span=> probe.field(#name, #value, #operand)));
            }
            TermKind::Capture(capture, test) => {
                let test = test.iter().map(|test| self.test_field(name, test, value));
                let test = test.collect::<Result<Vec<_>>>()?;
                let stored =
                    self.store(cloned_capture(capture, self.captures), false, &term.tokens[..2]);
                let value = self
                    .as_operand(&Ident::new(&value.to_string(), generated_span(capture.span())));
                let krate = crate_at(self.krate, span);
                let capture = quote_spanned!(span=> #krate::__private::capture_field(probe, #name, #stored, #value));
                return Ok(quote_spanned!(span=> #(#test &&)* #capture));
            }
            TermKind::Either(terms) => self.test_any(terms, value)?,
            TermKind::Struct { .. } | TermKind::Keys(_) | TermKind::Tuple { .. } => {
                self.test_value(term, value)?
            }
        };
        let source = source::text(&term.tokens);
        Ok(quote_spanned! {span=>
            {
                probe.enter(#name);
                let passed = #nested;
                probe.leave(passed, #source, #value)
            }
        })
    }
}
