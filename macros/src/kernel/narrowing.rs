//! Finds the slices that a kernel reads only as `x[i]`, and gives its code only the part that the
//! thread is working on.
//!
//! The CPU may then fuse the kernel with one that writes the same view. A mistake here would not
//! compile or would fail a bounds check, but could not race: the code has no other thread's elements.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprIndex, ExprPath, Ident, Macro, PatIdent};

use super::syntax::{at, is_same_name};

#[derive(Clone, Copy)]
pub struct SliceAccess<'a> {
    pub slice: &'a Ident,
    pub index: &'a Ident,
}

impl SliceAccess<'_> {
    fn are_in(self, access: &ExprIndex) -> bool {
        let is = |expr: &Expr, name| matches!(expr, Expr::Path(expr) if expr.path.get_ident().is_some_and(|it| is_same_name(it, name)));
        is(&access.expr, self.slice) && is(&access.index, self.index)
    }

    /// Whether `slice[index]` is all that `body` does with the slice.
    pub fn can_narrow(self, body: &Block) -> bool {
        let mut search = Search { names: self, at_index: false, in_doubt: false };
        search.visit_block(body);
        search.at_index && !search.in_doubt
    }

    /// Makes such a body take the slice as a `&SlicePart`.
    pub fn narrow(self, body: &mut Block) {
        Narrowing(self).visit_block_mut(body);
    }
}

struct Search<'a> {
    names: SliceAccess<'a>,
    at_index: bool,
    /// The slice is used in some other way, or one of the names may mean something else.
    in_doubt: bool,
}

impl Visit<'_> for Search<'_> {
    fn visit_expr_index(&mut self, access: &ExprIndex) {
        if self.names.are_in(access) {
            self.at_index = true;
        } else {
            visit::visit_expr_index(self, access);
        }
    }

    fn visit_expr_path(&mut self, path: &ExprPath) {
        self.in_doubt |=
            path.path.get_ident().is_some_and(|name| is_same_name(name, self.names.slice));
    }

    fn visit_pat_ident(&mut self, binding: &PatIdent) {
        let SliceAccess { slice, index } = self.names;
        self.in_doubt |= is_same_name(&binding.ident, slice) || is_same_name(&binding.ident, index);
        visit::visit_pat_ident(self, binding);
    }

    fn visit_macro(&mut self, call: &Macro) {
        self.in_doubt |= mentions(call.tokens.clone(), self.names.slice);
    }
}

fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(inner) => mentions(inner.stream(), name),
        TokenTree::Ident(word) => is_same_name(&word, name),
        TokenTree::Literal(text) => text.to_string().contains(&format!("{{{}", name.unraw())),
        TokenTree::Punct(_) => false,
    })
}

struct Narrowing<'a>(SliceAccess<'a>);

impl VisitMut for Narrowing<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        let access = match expression {
            Expr::Index(access) if self.0.are_in(access) => access,
            _ => return visit_mut::visit_expr_mut(self, expression),
        };
        // Written out, since a call would cost as much as a small kernel in a debug build.
        let ExprIndex { expr: slice, index, .. } = &*access;
        *expression = Expr::Verbatim(at!(access => #slice.elements[#index - #slice.start]));
    }
}
