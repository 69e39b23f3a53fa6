//! Translates `for` loops, and the ranges and iterator adaptors in their heads.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, ExprForLoop, ExprMethodCall, Pat};

use super::translator::{Purpose, Translator, compile_error};
use crate::kernel::classify::is_adaptor;
use crate::kernel::syntax::{at, is_inclusive, peel_parens};

/// How `enumerate` and `zip` have nested a loop's items in pairs. These are Rust tuples of `Val`s,
/// since a `Val` of a tuple cannot hold references.
enum ItemNesting {
    Single,
    Pairs(Box<[ItemNesting; 2]>),
}

impl Translator {
    pub fn for_loop(&mut self, repeat: &ExprForLoop) -> TokenStream {
        let (sequence, items) = self.sequence(&repeat.expr);
        let translated = self.target(&repeat.for_token, repeat.label.as_ref(), Purpose::Effect, |this| {
            let item = this.temporary();
            let bindings = this.bind_items(&repeat.pat, &items, item.to_token_stream());
            let loop_body = this.loop_body(&repeat.body);
            at!(repeat.expr => let (__loop, #item) = __twin::ForLoop::open(__sequence); #bindings #loop_body)
        });
        at!(repeat.expr => { let __sequence = #sequence; #translated })
    }

    fn sequence(&mut self, expression: &Expr) -> (TokenStream, ItemNesting) {
        let single = match peel_parens(expression) {
            Expr::Range(range) => {
                let bounds = range.start.iter().chain(&range.end).map(|bound| self.value(bound));
                let constructor = match range.end {
                    None => quote!(range_from),
                    Some(_) if is_inclusive(range) => quote!(range_inclusive),
                    Some(_) => quote!(range),
                };
                at!(range => __twin::Sequence::#constructor(#(#bounds),*))
            }
            Expr::MethodCall(call) if is_adaptor(call) => return self.adaptor(call),
            _ => {
                let value = self.value(expression);
                at!(expression => #value.into_items())
            }
        };
        (single, ItemNesting::Single)
    }

    fn adaptor(&mut self, call: &ExprMethodCall) -> (TokenStream, ItemNesting) {
        let method = &call.method;
        if method == "iter" || method == "iter_mut" {
            let collection = self.place(&call.receiver);
            return (quote!(#collection.#method()), ItemNesting::Single);
        }
        let (inner, items) = self.sequence(&call.receiver);
        let (argument, items) = match (method.to_string().as_str(), call.args.first()) {
            ("into_iter", _) => return (inner, items),
            ("enumerate", _) => (None, ItemNesting::Pairs(Box::new([ItemNesting::Single, items]))),
            ("zip", Some(other)) => {
                let (other, other_items) = self.sequence(other);
                (Some(other), ItemNesting::Pairs(Box::new([items, other_items])))
            }
            (_, argument) => (argument.map(|argument| self.value(argument)), items),
        };
        (quote!(#inner.#method(#argument)), items)
    }

    fn bind_items(&mut self, pattern: &Pat, items: &ItemNesting, item: TokenStream) -> TokenStream {
        match (items, pattern) {
            (ItemNesting::Single, _) | (_, Pat::Wild(_)) => self.bind(pattern, item),
            (ItemNesting::Pairs(sides), Pat::Tuple(pair)) if pair.elems.len() == 2 => {
                let first = self.bind_items(&pair.elems[0], &sides[0], quote!(#item.0));
                let second = self.bind_items(&pair.elems[1], &sides[1], quote!(#item.1));
                quote!(#first #second)
            }
            _ => self.bind(
                pattern,
                compile_error(pattern, "in a kernel, take this pair apart: `(a, b)`"),
            ),
        }
    }
}
