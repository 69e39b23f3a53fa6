//! Translates closures and their calls.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Expr, ExprCall, ExprClosure, Generics, Ident, Pat, ReturnType, Type, TypeParamBound,
    WherePredicate,
};

use super::translator::{Purpose, Translator, compile_error, self_name};
use crate::kernel::names;
use crate::kernel::syntax::{
    at, last_name, mentions, name_of, nested_pairs, peel_parens, peel_type,
};

/// Where a closure gets the types of its parameters from, if they are not written.
#[derive(Clone, Copy, PartialEq)]
pub enum Inference {
    /// From the function that it is an argument of, before its body is checked.
    FromCallee,
    /// From its calls, which come after its body.
    FromCalls,
}

/// Whether a parameter of this type can be called only through `FnOnce`.
pub fn is_called_once(ty: &Type, generics: &Generics) -> bool {
    let bounds: Vec<_> = match peel_type(ty) {
        Type::ImplTrait(it) => it.bounds.iter().collect(),
        Type::Path(named) => {
            let declared = generics.type_params().filter(|it| named.path.is_ident(&it.ident));
            let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
            let required = clauses.filter_map(|clause| match clause {
                WherePredicate::Type(it) => Some(it),
                _ => None,
            });
            let is_same = |other: &Type| {
                other.to_token_stream().to_string() == ty.to_token_stream().to_string()
            };
            let required = required.filter(|it| is_same(&it.bounded_ty)).flat_map(|it| &it.bounds);
            declared.flat_map(|it| &it.bounds).chain(required).collect()
        }
        _ => Vec::new(),
    };
    let has = |name: &str| {
        bounds
            .iter()
            .any(|it| matches!(it, TypeParamBound::Trait(it) if last_name(&it.path) == name))
    };
    has("FnOnce") && !has("FnMut")
}

impl Translator {
    pub fn closure(&mut self, closure: &ExprClosure, inference: Inference) -> TokenStream {
        if let Some(keyword) = &closure.asyncness {
            return compile_error(keyword, "a kernel cannot use `async`");
        }
        // It may capture more than it uses, which costs nothing in the shader.
        let body = closure.body.to_token_stream();
        let is_used = |local: &&Ident| {
            let written =
                if **local == self_name() { &Ident::new("self", local.span()) } else { local };
            mentions(body.clone(), written)
        };
        let captured: Vec<_> = self.locals.iter().filter(is_used).cloned().collect();
        let captures = nested_pairs(captured.iter().map(|it| at!(it => __twin::Val::alias(&#it))));

        let arguments: Vec<_> = (0..closure.inputs.len()).map(names::argument).collect();
        let (patterns, types): (Vec<_>, Vec<_>) = (closure.inputs.iter())
            .map(|input| match input {
                Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
                pattern => (pattern, None),
            })
            .unzip();
        let outer = (std::mem::take(&mut self.targets), self.has_return, self.untyped.len());
        self.has_return = false;
        let (bindings, result) = self.scoped(|this| {
            let mut bindings = TokenStream::new();
            for ((pattern, ty), argument) in patterns.iter().zip(&types).zip(&arguments) {
                bindings.extend(this.bind(pattern, argument.to_token_stream()));
                let is_untyped = ty.is_none() && inference == Inference::FromCalls;
                this.untyped.extend(name_of(pattern).filter(|_| is_untyped).cloned());
            }
            (bindings, this.expression(&closure.body, Purpose::Value))
        });
        let output = match &closure.output {
            ReturnType::Default => quote!(_),
            ReturnType::Type(_, ty) => ty.to_token_stream(),
        };
        // A jump target needs `Data`, and a closure with no jumps may give a reference.
        let result = match self.has_return {
            true => at!(closure.body =>
                let __return = __twin::JumpTarget::<#output>::open();
                let __last = #result;
                __return.close(__last)
            ),
            false => result,
        };
        (self.targets, self.has_return) = (outer.0, outer.1);
        self.untyped.truncate(outer.2);

        let parameters = types.iter().map(|ty| ty.map_or(quote!(_), |ty| quote!(_: #ty)));
        let (binder, written_output) = (&closure.lifetimes, &closure.output);
        let (list, is_move) = (nested_pairs(arguments.iter()), closure.capture.is_some());
        let unpack =
            captured.iter().map(|name| at!(closure => let (#name, __captures) = __captures;));
        // The first branch never runs. It ties `__type` to the type that a callee expects here, with
        // its bounds, before rustc checks the signature.
        at!(closure => ({
            let __type = __twin::Val::inference_slot();
            if false { __twin::Val::alias(&__type) } else {
                __twin::closure(
                    &__type,
                    #binder |#(#parameters),*| #written_output { __twin::no_result() },
                    |mut __f, #list| __f(#(__twin::Val::unreachable_value(&#arguments)),*),
                    #is_move,
                    #captures,
                    |__captures, #list| { #(#unpack)* #bindings #result },
                )
            }
        }))
    }

    pub fn closure_call(&mut self, call: &ExprCall) -> TokenStream {
        let closure = self.place(&call.func);
        let (types, arguments) = self.tied_arguments(call);
        let arguments = nested_pairs(arguments.iter());
        at!(call => ({
            #(let #types = __twin::Val::inference_slot();)*
            __twin::ClosureCall::of(#closure, |mut __f| __f(#(__twin::Val::unreachable_value(&#types)),*))
                .with(#arguments)
        }))
    }

    /// Translates the arguments of a call, and ties the type of each to an inference slot. Returns
    /// the names for the slots too, which the caller must declare.
    pub fn tied_arguments(&mut self, call: &ExprCall) -> (Vec<Ident>, Vec<TokenStream>) {
        let tie = |argument| {
            let (slot, value) = (self.temporary(), self.argument(argument));
            // Unlike a call, an `if` passes the expected type on to a closure.
            let tied = match peel_parens(argument) {
                Expr::Closure(_) => {
                    at!(argument => if false { __twin::Val::alias(&#slot) } else { #value })
                }
                _ => at!(argument => __twin::Val::infer_as(&#slot, #value)),
            };
            (slot, tied)
        };
        call.args.iter().map(tie).unzip()
    }

    /// Translates an argument of a call.
    pub fn argument(&mut self, argument: &Expr) -> TokenStream {
        match peel_parens(argument) {
            Expr::Closure(closure) => self.closure(closure, Inference::FromCallee),
            _ => self.coerced(argument),
        }
    }
}
