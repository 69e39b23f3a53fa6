//! Translates function calls, method calls and struct literals.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{
    Expr, ExprCall, ExprLit, ExprMethodCall, ExprPath, ExprRange, ExprStruct, Ident, Lit, Member,
    PathArguments,
};

use super::pattern::{field_selector, variant_test};
use super::translator::{Translator, compile_error, operation};
use crate::kernel::classify::{is_associated, is_built_in};
use crate::kernel::names;
use crate::kernel::syntax::{at, is_capitalized, last_name, peel_parens};
use crate::kernel::yielding::is_yielding;

/// Generates the `Callee` that identifies what `function` resolves to here, when it is called with
/// the types of these `Val`s.
pub fn callee(function: &TokenStream, values: &[Ident]) -> TokenStream {
    at!(function => __twin::Callee::of(#function, |__f| __f(#(__twin::Val::unreachable_value(&#values)),*)))
}

impl Translator {
    pub fn call(&mut self, call: &ExprCall) -> TokenStream {
        let path = match peel_parens(&call.func) {
            Expr::Path(path) if self.variable(path).is_none() => path,
            _ => return self.closure_call(call),
        };
        let function = last_name(&path.path);
        if is_capitalized(function) {
            let fields =
                call.args.iter().enumerate().map(|(position, field)| (position.into(), field));
            return self.construct(path, fields.collect(), None);
        }
        if function == "default" && call.args.is_empty() {
            return at!(call => __twin::default_value(#path));
        }
        let mut twin = path.clone();
        let last = twin.path.segments.last_mut().expect("a path has a name");
        if is_associated(path, !call.args.is_empty()) {
            last.ident = self.called.note(function, names::twin);
            let arguments = call.args.iter().map(|argument| self.argument(argument));
            return at!(call => #twin(#(#arguments),*));
        }
        let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
        let (types, arguments) = self.tied_arguments(call);
        let callee = callee(&path.to_token_stream(), &types);
        let mut names = path.path.segments.iter().rev().map(|segment| &segment.ident);
        let module = names.nth(1).map(Ident::to_string).unwrap_or_default();
        let is_standard = ["std", "core"].iter().any(|it| path.path.segments[0].ident == it);
        let twin = match (&*module, &*function.to_string()) {
            ("array", "from_fn") => at!(function => __twin::array_from_fn),
            ("cmp", "min" | "max") | ("mem", "swap" | "replace") => {
                at!(function => __twin::std_functions::#function)
            }
            (_, name) if is_standard && !module.is_empty() => {
                let advice = "if it is a `const fn` of constants, wrap the call in `const { .. }`";
                return compile_error(path, &format!("a kernel cannot call `{name}`; {advice}"));
            }
            _ => at!(function => #twin::trace),
        };
        at!(function => ({
            #(let #types = __twin::Val::inference_slot();)*
            #twin #generics(#callee, #(#arguments),*)
        }))
    }

    pub fn method_call(&mut self, call: &ExprMethodCall) -> TokenStream {
        if is_built_in(call) {
            if let (Expr::Range(range), Some(item)) =
                (peel_parens(&call.receiver), call.args.first())
            {
                let item = self.operand(item);
                return self.range_test(range, item);
            }
            let items = self.value(&call.receiver);
            return at!(call.method => __twin::Iterable::iterator(#items));
        }
        let detach = is_yielding(&call.method).then(|| at!(call.method => .detached()));
        let (receiver, twin, generics) = (
            self.place(&call.receiver),
            self.called.note(&call.method, names::twin_method),
            &call.turbofish,
        );
        let read_now = (!call.args.is_empty()).then(|| at!(twin => .read_now()));
        let arguments = call.args.iter().map(|argument| match peel_parens(argument) {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) if call.method == "expect" => {
                at!(text => __twin::message(#text))
            }
            _ => self.argument(argument),
        });
        at!(twin => ({
            let (mut __placeholder, __stand_in, __receiver) = #receiver #detach.receiver();
            __stand_in(&mut __placeholder).#twin #generics(__receiver #read_now, #(#arguments),*)
        }))
    }

    pub fn range_test(&mut self, range: &ExprRange, item: TokenStream) -> TokenStream {
        operation(range, "contains", &[self.bounds(range), item])
    }

    pub fn struct_literal(&mut self, literal: &ExprStruct) -> TokenStream {
        let (qself, path) = (literal.qself.clone(), literal.path.clone());
        let path = ExprPath { attrs: Vec::new(), qself, path };
        let fields = literal.fields.iter().map(|field| (field.member.clone(), &field.expr));
        self.construct(&path, fields.collect(), literal.rest.as_deref())
    }

    fn construct(
        &mut self,
        path: &ExprPath,
        fields: Vec<(Member, &Expr)>,
        rest: Option<&Expr>,
    ) -> TokenStream {
        let members: Vec<_> = fields.iter().map(|(member, _)| member).collect();
        let names: Vec<_> = fields.iter().map(|_| self.temporary()).collect();
        let values: Vec<_> = fields.iter().map(|(_, value)| self.value(value)).collect();
        let base = match rest {
            Some(rest) => {
                let value = self.value(rest);
                at!(rest => __twin::Val::coerce(#value, |__x| #path { ..__x }))
            }
            None => {
                let test = variant_test(path);
                at!(path => __twin::Val::blank(|| #path { #(#members: __twin::Val::unreachable_value(&#names)),* }, #test))
            }
        };
        let selectors =
            members.iter().map(|member| field_selector(&at!(path => #path { #member: __x, .. })));
        at!(path => ({
            #(let #names = #values;)*
            let __whole = #base;
            #(let __whole = __twin::Val::with_field(__whole, #selectors, &#names);)*
            __whole
        }))
    }
}
