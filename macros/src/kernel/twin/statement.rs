//! Translates blocks and their statements.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Block, Local, LocalInit, Pat, Stmt};

use super::translator::{Purpose, Translator, compile_error};
use crate::attributes::path_ends_in;
use crate::kernel::classify::may_be_reference;
use crate::kernel::syntax::at;

impl Translator {
    pub fn block(&mut self, block: &Block, purpose: Purpose) -> TokenStream {
        self.scoped(|this| {
            let (last, statements) = match block.stmts.split_last() {
                Some((last @ Stmt::Expr(_, None), rest)) => (Some(last), rest),
                Some((last @ Stmt::Macro(call), rest)) if call.semi_token.is_none() => {
                    (Some(last), rest)
                }
                _ => (None, &block.stmts[..]),
            };
            let statements: TokenStream =
                statements.iter().map(|statement| this.statement(statement)).collect();
            let last = match last {
                Some(Stmt::Expr(last, _)) => this.expression(last, purpose),
                Some(Stmt::Macro(last)) => this.macro_call(&last.mac, purpose),
                _ => purpose.dummy(block),
            };
            at!(block => { #statements #last })
        })
    }

    fn statement(&mut self, statement: &Stmt) -> TokenStream {
        let is_device = |attr: &syn::Attribute| path_ends_in(attr.path(), "device");
        let effect = match statement {
            // A call of it would fail to compile anyway, but with a less clear error.
            Stmt::Item(syn::Item::Fn(inner)) if !inner.attrs.iter().any(is_device) => {
                return compile_error(
                    &inner.sig.ident,
                    "mark a function inside a kernel `#[device]`",
                );
            }
            Stmt::Item(item) => return item.to_token_stream(),
            Stmt::Local(local) => return self.declaration(local),
            Stmt::Expr(expression, _) => self.expression(expression, Purpose::Effect),
            Stmt::Macro(call) => self.macro_call(&call.mac, Purpose::Effect),
        };
        quote!(let _ = #effect;)
    }

    fn declaration(&mut self, local: &Local) -> TokenStream {
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            pattern => (pattern, None),
        };
        let is_coerced =
            ty.is_some() && local.init.as_ref().is_some_and(|it| may_be_reference(&it.expr));
        let value = match &local.init {
            Some(init) if is_coerced => self.coerced(&init.expr),
            Some(init) => self.value(&init.expr),
            None if matches!(pattern, Pat::Ident(_)) => at!(pattern => __twin::Val::unset()),
            None => compile_error(pattern, "declare these one by one, or give them a value here"),
        };
        let (name, ty) = (self.temporary(), ty.map(|ty| at!(ty => : __twin::Val<#ty>)));
        let bindings = match &local.init {
            Some(LocalInit { diverge: Some((_, otherwise)), .. }) => {
                self.let_else(pattern, name.to_token_stream(), otherwise)
            }
            _ => self.bind(pattern, name.to_token_stream()),
        };
        // A rejected coercion leaves a `Val` whose contents do not match its type, so tracing must
        // stop here.
        let unless_rejected =
            is_coerced.then(|| at!(local => if __twin::is_rejected() { return __twin::dummy(); }));
        quote!(let #name #ty = #value; #unless_rejected #bindings)
    }
}
