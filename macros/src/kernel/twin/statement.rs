//! Translates blocks and their statements.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Block, Expr, Local, LocalInit, Pat, Stmt};

use super::macros::is_panic;
use super::translator::{Purpose, Translator, compile_error};
use crate::attributes::path_ends_in;
use crate::kernel::classify::may_be_reference;
use crate::kernel::syntax::{at, peel_parens};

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
                _ if diverges(block) => purpose.dummy(block),
                _ => Purpose::Effect.dummy(block),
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
        // `let (a, b) = (x, y)` is translated item by item. A tuple would split a large array into
        // separate values, which are slow to index.
        if let (Pat::Tuple(names), None, Some(LocalInit { expr, diverge: None, .. })) =
            (pattern, ty, &local.init)
            && let Expr::Tuple(items) = &**expr
            && !names.elems.iter().any(|name| matches!(name, Pat::Rest(_)))
        {
            let values: Vec<_> = items.elems.iter().map(|item| self.value(item)).collect();
            let held: Vec<_> = values.iter().map(|_| self.temporary()).collect();
            let bindings =
                names.elems.iter().zip(&held).map(|(name, it)| self.bind(name, quote!(#it)));
            return quote!(#(let #held = #values;)* #(#bindings)*);
        }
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

/// Whether a block may never reach its end. With no last expression it then has any type, and
/// otherwise the type `()`.
fn diverges(block: &Block) -> bool {
    fn never_ends(expression: &Expr) -> bool {
        match peel_parens(expression) {
            Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) | Expr::Loop(_) => true,
            Expr::Macro(call) => is_panic(&call.mac),
            Expr::Block(inner) => diverges(&inner.block),
            Expr::Assign(assign) => never_ends(&assign.right),
            Expr::Match(choice) => choice.arms.iter().all(|arm| never_ends(&arm.body)),
            Expr::If(branch) => {
                diverges(&branch.then_branch)
                    && branch.else_branch.as_ref().is_some_and(|(_, rest)| never_ends(rest))
            }
            _ => false,
        }
    }

    block.stmts.iter().any(|statement| match statement {
        Stmt::Expr(expression, _) => never_ends(expression),
        Stmt::Local(local) => local.init.as_ref().is_some_and(|init| never_ends(&init.expr)),
        Stmt::Macro(call) => is_panic(&call.mac),
        Stmt::Item(_) => false,
    })
}
