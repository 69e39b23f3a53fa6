//! Finds the slices that a kernel reads only as `x[i]`, and *narrows* them: on the CPU, the kernel
//! gets only the part of the slice that its thread is working on.
//!
//! The CPU can then fuse the kernel with one that writes the same view. The twin's analysis is not
//! used for this, because a wrong answer would be a data race. A mistake here could only fail to
//! compile or fail a bounds check, since the code cannot reach another thread's elements.

use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprIndex, ExprPath, Ident, Macro, PatIdent};

use super::syntax::{at, is_same_name, mentions};

/// The expression `slice[index]`, by the names of the two parameters.
#[derive(Clone, Copy)]
pub struct SliceAccess<'a> {
    pub slice: &'a Ident,
    pub index: &'a Ident,
}

impl SliceAccess<'_> {
    fn is(self, access: &ExprIndex) -> bool {
        let is = |expr: &Expr, name| matches!(expr, Expr::Path(expr) if expr.path.get_ident().is_some_and(|it| is_same_name(it, name)));
        is(&access.expr, self.slice) && is(&access.index, self.index)
    }

    /// Whether `slice[index]` is all that `body` does with the slice.
    pub fn can_narrow(self, body: &Block) -> bool {
        let mut search = UseFinder { names: self, at_index: false, in_doubt: false };
        search.visit_block(body);
        search.at_index && !search.in_doubt
    }

    /// Rewrites a body that passed `can_narrow` to take the slice as a `&SlicePart`.
    pub fn narrow(self, body: &mut Block) {
        Narrowing(self).visit_block_mut(body);
    }
}

struct UseFinder<'a> {
    names: SliceAccess<'a>,
    /// Whether `slice[index]` was found.
    at_index: bool,
    /// Whether the slice is used in another way, or one of the two names may be shadowed.
    in_doubt: bool,
}

impl Visit<'_> for UseFinder<'_> {
    fn visit_expr_index(&mut self, access: &ExprIndex) {
        if self.names.is(access) {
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

struct Narrowing<'a>(SliceAccess<'a>);

impl VisitMut for Narrowing<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        let access = match expression {
            Expr::Index(access) if self.0.is(access) => access,
            _ => return visit_mut::visit_expr_mut(self, expression),
        };
        // The offset is computed inline, since in a debug build a call would cost as much as a
        // small kernel.
        let ExprIndex { expr: slice, index, .. } = &*access;
        *expression = Expr::Verbatim(at!(access => #slice.elements[#index - #slice.start]));
    }
}
