//! Calls, and struct literals.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{
    Expr, ExprCall, ExprMethodCall, ExprPath, ExprRange, ExprStruct, Ident, Member, PathArguments,
};

use super::expression::{bare, operation};
use super::function::{method_name, name};
use super::{Translator, refuse};

const PRIMITIVES: [&str; 9] = ["bool", "i32", "u32", "i64", "u64", "isize", "usize", "f32", "f64"];

/// By Rust's naming rules, whether this names a type or a constant.
pub fn is_capitalized(name: &Ident) -> bool {
    name.unraw().to_string().starts_with(char::is_uppercase)
}

/// Whether a call goes to a function of a type or a trait that has a twin. Constructors have none,
/// and the host evaluates `default()`.
pub fn is_associated(path: &ExprPath, has_arguments: bool) -> bool {
    let mut segments = path.path.segments.iter().rev().map(|segment| &segment.ident);
    let (function, owner) = (segments.next().expect("a path has a name"), segments.next());
    let is_type = |owner: &Ident| is_capitalized(owner) || PRIMITIVES.iter().any(|it| owner == it);
    (path.qself.is_some() || owner.is_some_and(is_type))
        && !is_capitalized(function)
        && (has_arguments || function != "default")
}

pub fn closure_in(call: &ExprMethodCall) -> Option<&Expr> {
    call.args.iter().find(|argument| matches!(argument, Expr::Closure(_)))
}

/// What `function` means here, when it is called with the types of these handles.
pub fn callee(function: &TokenStream, handles: &[Ident]) -> TokenStream {
    at!(function => __twin::Callee::of(#function, |__f| __f(#(__twin::Val::witness(&#handles)),*)))
}

impl Translator {
    pub fn call(&mut self, call: &ExprCall) -> TokenStream {
        let path = match bare(&call.func) {
            Expr::Path(path) if self.variable(path).is_none() => path,
            other => {
                return refuse(other, "a kernel can only call a `#[device]` function by its name");
            }
        };
        let function = &path.path.segments.last().expect("a path has a name").ident;
        if ["Some", "Ok", "Err"].iter().any(|variant| function == variant) {
            return refuse(
                function,
                "a kernel has no `Option` or `Result`: pair the value with a `bool`",
            );
        }
        if is_capitalized(function) {
            let fields =
                call.args.iter().enumerate().map(|(position, field)| (position.into(), field));
            return self.construct(path, fields.collect(), None);
        }
        if function == "default" && call.args.is_empty() {
            return at!(call => __twin::constant(#call));
        }
        let mut twin = path.clone();
        let last = twin.path.segments.last_mut().expect("a path has a name");
        let arguments: Vec<_> = call.args.iter().map(|argument| self.coerced(argument)).collect();
        if is_associated(path, !arguments.is_empty()) {
            last.ident = name(function);
            return at!(call => #twin(#(#arguments),*));
        }
        let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
        let types: Vec<_> = arguments.iter().map(|_| self.temporary()).collect();
        let callee = callee(&path.to_token_stream(), &types);
        at!(function => ({
            #(let #types = __twin::Val::unknown();)*
            #twin::trace #generics(#callee, #(__twin::Val::like(&#types, #arguments)),*)
        }))
    }

    pub fn method_call(&mut self, call: &ExprMethodCall) -> TokenStream {
        if let (Expr::Range(range), Some(item)) = (bare(&call.receiver), call.args.first())
            && call.method == "contains"
        {
            let item = self.operand(item);
            return self.range_test(range, item);
        }
        if let Some(closure) = closure_in(call) {
            return self.value(closure);
        }
        let (receiver, twin, generics) =
            (self.place(&call.receiver), method_name(&call.method), &call.turbofish);
        let read_now = (!call.args.is_empty()).then(|| quote!(.read_now()));
        let arguments = call.args.iter().map(|argument| self.coerced(argument));
        at!(twin => ({
            let (mut __blank, __stand_in, __receiver) = #receiver.receiver();
            __stand_in(&mut __blank).#twin #generics(__receiver #read_now, #(#arguments),*)
        }))
    }

    pub fn range_test(&mut self, range: &ExprRange, item: TokenStream) -> TokenStream {
        operation(range, "contains", &[self.bounds(range), item])
    }

    pub fn struct_literal(&mut self, literal: &ExprStruct) -> TokenStream {
        let path = ExprPath {
            attrs: Vec::new(),
            qself: literal.qself.clone(),
            path: literal.path.clone(),
        };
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
                at!(path => __twin::Val::blank(|| #path { #(#members: __twin::Val::witness(&#names)),* }))
            }
        };
        at!(path => ({
            #(let #names = #values;)*
            let __whole = #base;
            #(let __whole = __twin::Val::with_field(__whole, |__x| __x.#members, &#names);)*
            __whole
        }))
    }
}
