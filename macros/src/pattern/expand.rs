//! Generates the code for an invocation: a constant that describes the pattern, and the lists of
//! leaves, guards, counts and captures to which that refers by index.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Result;
use syn::ext::IdentExt;
use wakeline_syntax::ast::{Invocation, Item, Macro, Step, Term, TermKind};
use wakeline_syntax::comparison::{self, Comparison};
use wakeline_syntax::{Capture, tokens};

use super::expression::{capture_variable, crate_at, rewrite};
use super::leaf::LeafBuilder;
use super::spans::{end_spans, generated_span};

struct Expander<'a> {
    krate: &'a Ident,
    /// Whether the pattern outlives the statement, as that of `pattern!` does, and so must own the
    /// values that it uses.
    owns: bool,
    steps: usize,
    leaves: Vec<TokenStream>,
    guards: Vec<TokenStream>,
    counts: Vec<TokenStream>,
    durations: Vec<TokenStream>,
    comparisons: Vec<TokenStream>,
}

pub fn call(krate: &Ident, call: &Invocation, captures: &[Capture]) -> Result<TokenStream> {
    let here = Span::mixed_site();
    if let (Macro::Step, [Item::Step(step)]) = (call.kind, &call.items[..]) {
        let (source, arguments) =
            (&step.source, LeafBuilder::new(krate, &[], true).arguments(&step.alternatives)?);
        return Ok(quote_spanned!(here=> #krate::__private::shape(#source, #arguments)));
    }
    let compiled = compiled(krate, call, captures)?;
    let declarations = captures.iter().enumerate().map(|(slot, Capture { name, .. })| {
        let (variable, text, krate) =
            (capture_variable(slot, name), name.unraw().to_string(), crate_at(krate, name.span()));
        quote_spanned!(variable.span()=> let #variable = #krate::Capture::new(#text, #slot);)
    });
    let captured_values = captured_values(call, captures);
    let body = match call.kind {
        Macro::Pattern => quote_spanned!(here=> #compiled.returning(move || #captured_values)),
        Macro::ForceOrder => {
            let timeout = timeout(call);
            quote_spanned!(here=> #krate::__private::force_order(#compiled, #timeout))
        }
        _ => assertion(krate, call, &compiled, &captured_values)?,
    };
    let builder = match call.kind {
        Macro::ForceOrder => quote!(OrderBuilder),
        _ => quote!(LeafBuilder::UNKNOWN),
    };
    let block = quote_spanned! {here=>
        {
            let over = #krate::__private::#builder;
            #(#declarations)*
            #body
        }
    };
    Ok(match is_async(call) {
        true => quote_spanned!(here=> #krate::__private::must_be_awaited(async #block)),
        false => block,
    })
}

fn is_async(call: &Invocation) -> bool {
    call.name == "eventually_async"
}

fn timeout(call: &Invocation) -> TokenStream {
    match tokens::stream(&call.timeout) {
        timeout if timeout.is_empty() => quote!(::core::option::Option::None),
        timeout => quote!(::core::option::Option::Some(#timeout)),
    }
}

fn compiled(krate: &Ident, call: &Invocation, captures: &[Capture]) -> Result<TokenStream> {
    let (leaves, guards, counts, durations, comparisons) = Default::default();
    let (is_order, owns) =
        (call.kind == Macro::ForceOrder, matches!(call.kind, Macro::Pattern | Macro::ForceOrder));
    let mut expander =
        Expander { krate, owns, steps: 0, leaves, guards, counts, durations, comparisons };
    let trigger = match &call.trigger {
        Some(trigger) => expander.step(trigger).map(|step| quote!(Some(#step)))?,
        None => quote!(None),
    };
    let items = expander.sequence(&call.items)?;
    let Expander { steps, leaves, guards, counts, durations, comparisons, .. } = expander;
    let is_plain = is_order || durations.is_empty() && comparisons.is_empty();
    let (with, is_shared) = (
        (!is_plain).then(|| quote!(.with(&[#(#durations),*], [#(#comparisons),*]))),
        call.is_shared,
    );
    let variables = captures.iter().enumerate().map(|(slot, capture)| {
        let variable = capture_variable(slot, &capture.name);
        let shared = is_order.then(|| quote_spanned!(variable.span()=> ; #variable.for_threads()));
        quote_spanned! {variable.span()=>
            {
                use #krate::__private::indexing::*;
                (&&&Indexing(&#variable)).wakeline_capture() #shared
            }
        }
    });
    let value = if is_order { quote!(Turns) } else { quote!(Compiled) };
    Ok(quote_spanned! {Span::mixed_site()=>
        #krate::__private::#value::new(
            &#krate::__private::Syntax { trigger: ::core::option::Option::#trigger, is_shared: #is_shared, items: #items, steps: #steps },
            [#(#leaves),*],
            [#(#guards),*],
            &[#(#counts),*],
            &[#(#variables),*],
        ) #with
    })
}

fn assertion(
    krate: &Ident,
    call: &Invocation,
    compiled: &TokenStream,
    captured_values: &TokenStream,
) -> Result<TokenStream> {
    let here = Span::mixed_site();
    let (function, times) = match call.kind {
        Macro::Exactly => ("exactly", None),
        Macro::None => ("none", None),
        Macro::Times => ("times", Some(rewrite(krate, &call.times, &[])?)),
        Macro::AtMostOpen => ("at_most_open", Some(tokens::stream(&call.times))),
        Macro::FindAll => ("find_all", Some(quote!(|| #captured_values))),
        Macro::Order | Macro::PrecededBy | Macro::InSameOrder => (call.name.as_str(), None),
        _ => ("in_order", None),
    };
    let (function, name) = (format_ident!("{function}"), &call.name);
    let message = match tokens::stream(&call.message) {
        message if message.is_empty() => quote!(None),
        message => quote!(Some(::core::format_args!(#message))),
    };
    let (subject, (first, last)) = (tokens::stream(&call.subject), end_spans(&call.subject));
    let subject = quote_spanned!(first=> (#subject));
    let verdict = if call.kind == Macro::Wait {
        let feed = quote_spanned!(last=> #subject.as_recording_channel_iterator_or_stream());
        let (feed, timeout) = (quote_spanned!(first=> over.feed(&mut #feed)), timeout(call));
        let run = if is_async(call) { quote!(yielding().await) } else { quote!(block()) };
        quote_spanned! {here=>
            use #krate::__private::sources::*;
            let verdict = #krate::__private::Wait::new(#feed, &#compiled, #timeout).#run;
        }
    } else {
        let events = quote_spanned!(last=> #subject.as_trace_slice_or_iterator());
        let events = quote_spanned!(first=> over.events(&*#events));
        quote_spanned! {here=>
            use #krate::__private::subjects::*;
            let verdict = #krate::__private::Compiled::#function(#events, &#compiled, #times);
        }
    };
    let fail = quote_spanned!(here=> #krate::__private::fail(#name, &failure, ::core::option::Option::#message));
    Ok(match call.kind {
        Macro::FindAll => quote_spanned! {here=>
            #verdict
            match verdict {
                ::core::result::Result::Ok(found) => found,
                ::core::result::Result::Err(failure) => #fail,
            }
        },
        _ => quote_spanned! {here=>
            #verdict
            if let ::core::result::Result::Err(failure) = verdict {
                #fail;
            }
            #captured_values
        },
    })
}

/// The value of the macro: a struct with a field for each capture that has a single value in a
/// match.
fn captured_values(call: &Invocation, captures: &[Capture]) -> TokenStream {
    let has_one_match = matches!(
        call.kind,
        Macro::InOrder | Macro::Exactly | Macro::Pattern | Macro::Wait | Macro::FindAll
    );
    let kept = captures.iter().enumerate().filter(|(_, capture)| !capture.repeated);
    let (variables, names): (Vec<_>, Vec<_>) =
        kept.map(|(slot, capture)| (capture_variable(slot, &capture.name), &capture.name)).unzip();
    if names.is_empty() || !has_one_match || call.trigger.is_some() {
        return quote!({});
    }
    let types: Vec<_> = (0..names.len()).map(|index| format_ident!("T{index}")).collect();
    let debug = matches!(call.kind, Macro::Pattern | Macro::FindAll)
        .then(|| quote!(#[derive(::core::fmt::Debug)]));
    quote_spanned! {Span::mixed_site()=>
        {
            #debug
            #[allow(dead_code, non_snake_case)]
            struct Captures<#(#types),*> { #(#names: #types),* }
            Captures { #(#names: #variables.value()),* }
        }
    }
}

impl Expander<'_> {
    fn sequence(&mut self, items: &[Item]) -> Result<TokenStream> {
        let krate = self.krate;
        let items = items.iter().map(|item| {
            let variant = match item {
                Item::Step(step) => self.step(step).map(|step| quote!(Step(#step)))?,
                Item::Not(_, step) => self.step(step).map(|step| quote!(Not(#step)))?,
                Item::Repeat { count, body, fresh } => {
                    self.counts.push(tokens::stream(count));
                    let (count, body) = (self.counts.len() - 1, self.sequence(body)?);
                    quote!(Repeat { count: #count, fresh: &[#(#fresh),*], body: #body })
                }
                Item::Within { keyword, duration, body } => {
                    let (method, duration) = (
                        Ident::new("duration", generated_span(*keyword)),
                        tokens::stream(duration),
                    );
                    self.durations.push(quote_spanned!(method.span()=> over.#method(#duration)));
                    let (duration, body) = (self.durations.len() - 1, self.sequence(body)?);
                    quote!(Within { duration: #duration, body: #body })
                }
                Item::AnyOrder(members) => {
                    let members = members
                        .iter()
                        .map(|member| self.sequence(member))
                        .collect::<Result<Vec<_>>>()?;
                    quote!(AnyOrder(&[#(#members),*]))
                }
            };
            Ok(quote!(#krate::__private::Item::#variant))
        });
        let items = items.collect::<Result<Vec<_>>>()?;
        Ok(quote!(&[#(#items),*]))
    }

    fn step(&mut self, step: &Step) -> Result<TokenStream> {
        let first_leaf = self.leaves.len();
        for term in &step.alternatives {
            let leaf = self.leaf(step, term)?;
            self.leaves.push(leaf);
        }
        self.steps += 1;
        let guard = if step.guard.is_empty() { quote!(None) } else { self.guard(step) };
        let (krate, number, source, optional) =
            (self.krate, self.steps, &step.source, &step.optional);
        let (leaves, is_guard_total) = (first_leaf..self.leaves.len(), comparison::is_total(step));
        let [captures, reads] = [&step.captures, &step.reads]
            .map(|list| list.iter().map(|(_, slot)| slot).collect::<Vec<_>>());
        Ok(quote! {
            #krate::__private::Step {
                number: #number,
                source: #source,
                leaves: &[#(#leaves),*],
                captures: &[#(#captures),*],
                optional: &[#(#optional),*],
                guard: ::core::option::Option::#guard,
                is_guard_total: #is_guard_total,
                reads: &[#(#reads),*],
            }
        })
    }

    fn leaf(&self, step: &Step, term: &Term) -> Result<TokenStream> {
        let leaf = LeafBuilder::new(self.krate, &step.captures, self.owns);
        let (method, arguments) = match term.kind {
            TermKind::Any => ("any", TokenStream::new()),
            TermKind::Closure | TermKind::Expression => ("matcher", leaf.matcher(term)?),
            TermKind::Keys(_) => ("keys", leaf.arguments(std::slice::from_ref(term))?),
            _ => ("shape", leaf.arguments(std::slice::from_ref(term))?),
        };
        let span = match &term.kind {
            TermKind::Struct { path, .. } => {
                path.clone().into_iter().last().map(|name| name.span())
            }
            _ => None,
        };
        let method = Ident::new(method, generated_span(span.unwrap_or(term.tokens[0].span())));
        let leaf = quote_spanned!(method.span()=> over.#method(#arguments));
        let Some(mut process) = step.process.clone() else { return Ok(leaf) };
        let span = generated_span(process.tokens[0].span());
        if let TermKind::Struct { path, .. } = &mut process.kind {
            let krate = crate_at(self.krate, span);
            *path = quote_spanned!(span=> #krate::__private::Process);
        }
        let arguments =
            LeafBuilder::new(self.krate, &step.captures, self.owns).arguments(&[process])?;
        Ok(quote_spanned!(span=> over.in_process(#leaf, #arguments)))
    }

    fn guard(&mut self, step: &Step) -> TokenStream {
        let condition = tokens::stream(&step.guard);
        let names = step.reads.iter().map(|(name, _)| name);
        let variables: Vec<_> =
            step.reads.iter().map(|(name, slot)| capture_variable(*slot, name)).collect();
        let (moving, index) = (self.owns.then(|| quote!(move)), self.guards.len());
        self.guards.push(quote_spanned! {Span::mixed_site()=>
            over.guard((#(#variables.share(),)*), #moving |(#(#variables,)*)| -> ::core::primitive::bool {
                #(#[allow(unused_variables)] let #names = #variables.value();)*
                #condition
            })
        });
        for Comparison { reads: [lesser, greater], is_strict } in comparison::in_guard(step) {
            let (krate, one, other) = (self.krate, &variables[lesser], &variables[greater]);
            self.comparisons.push(quote! {
                #krate::__private::Comparison {
                    guard: #index,
                    reads: [#lesser, #greater],
                    is_strict: #is_strict,
                    keys: {
                        use #krate::__private::comparing::*;
                        (&&Comparing(&#one, &#other)).wakeline_keys()
                    },
                }
            });
        }
        quote!(Some(#index))
    }
}
