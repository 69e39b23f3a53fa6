//! Translates `=`, and compound assignments such as `+=`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Expr, ExprAssign, ExprBinary};

use super::translator::{Translator, compile_error};
use crate::kernel::classify::{is_fixed_place, is_pure};
use crate::kernel::syntax::{at, peel_parens};

impl Translator {
    pub fn assignment(&mut self, assign: &ExprAssign) -> TokenStream {
        let (value, name) = (self.value(&assign.right), self.temporary());
        let stores = self.assign(&assign.left, name.to_token_stream());
        at!(assign => ({ let #name = #value; #stores __twin::dummy::<()>() }))
    }

    fn assign(&mut self, target: &Expr, value: TokenStream) -> TokenStream {
        let (parts, is_tuple) = match peel_parens(target) {
            Expr::Infer(_) => return TokenStream::new(),
            Expr::Tuple(tuple) => (&tuple.elems, true),
            Expr::Array(array) => (&array.elems, false),
            Expr::Struct(_) | Expr::Call(_) | Expr::Range(_) => {
                let error = compile_error(target, "in a kernel, assign to these one by one");
                return quote!(#error;);
            }
            _ => {
                let place = self.place(target);
                return at!(target => __twin::Val::set(&#place, #value););
            }
        };
        let stores = parts.iter().enumerate().map(|(position, part)| {
            let member = syn::Index::from(position);
            let take = if is_tuple { quote!(.#member) } else { quote!([#position]) };
            self.assign(part, at!(part => __twin::Val::field(&#value, |__x| __x #take)))
        });
        stores.collect()
    }

    /// `name` is the operator's trait without its `Assign`, such as `Add`.
    pub fn compound_assignment(&mut self, binary: &ExprBinary, name: &str) -> TokenStream {
        let ExprBinary { left, op, right, .. } = binary;
        let operator = format_ident!("{name}Assign");
        let method = format_ident!("trace_{}_assign", name.to_lowercase());
        let (value, place) = (self.value(right), self.place(left));
        let sides = if is_fixed_place(left) || is_pure(left) && is_pure(right) {
            at!(op => let __right = #value; let __left = #place;)
        } else {
            // Rust evaluates the right side first for primitive numbers, and the left first for any
            // other type, including a generic `T`. The macro cannot see types, so the twin asks
            // rustc: its closure holds the same assignment with a `return` on each side, and the
            // first to run gives the answer.
            at!(op =>
                __twin::CompoundAssignment::open();
                let __right = #value;
                let __sides = __twin::CompoundAssignment::after_right();
                let __left = #place;
                __sides.close(|| {
                    *(if true { return true } else { __twin::Val::unreachable_value(&__twin::Val::borrow_mut(&__left)) })
                        #op if true { return false } else { __twin::Val::unreachable_value(&__right) };
                    false
                });
            )
        };
        at!(op => ({
            #sides
            __twin::operators::#operator::#method(__twin::Val::borrow_mut(&__left), __right.read())
        }))
    }
}
