//! Sends the casts to integers in the CPU's code through a function that is faster for floats.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, ExprCast, Ident, Item, Path, Type, UnOp, parse_quote};

use super::syntax::peel_parens;

const INTEGERS: [&str; 10] =
    ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "isize", "usize"];

pub fn redirect_casts(krate: &Path, body: &mut Block) {
    Casts { krate }.visit_block_mut(body);
}

struct Casts<'a> {
    krate: &'a Path,
}

fn is_integer(ty: &Type) -> bool {
    match ty {
        Type::Group(inner) => is_integer(&inner.elem),
        Type::Path(it) => INTEGERS.iter().any(|name| it.path.is_ident(name)),
        _ => false,
    }
}

/// Whether the operand may be a float. It is false for literals, blocks and branches, which take
/// their type from a cast around them, and would not from a call.
fn may_be_float(operand: &Expr) -> bool {
    match peel_parens(operand) {
        Expr::Binary(it) => {
            matches!(
                it.op,
                BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_)
            )
        }
        Expr::Unary(it) => !matches!(it.op, UnOp::Not(_)) && may_be_float(&it.expr),
        Expr::Path(it) => it.path.get_ident().is_some(),
        Expr::Call(_) | Expr::MethodCall(_) | Expr::Index(_) | Expr::Field(_) => true,
        _ => false,
    }
}

impl VisitMut for Casts<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        let is_redirected =
            matches!(expression, Expr::Cast(it) if is_integer(&it.ty) && may_be_float(&it.expr));
        match expression {
            // The host evaluates constants.
            Expr::Const(_) | Expr::Path(_) => return,
            Expr::Repeat(repeat) => return self.visit_expr_mut(&mut repeat.expr),
            _ => visit_mut::visit_expr_mut(self, expression),
        }
        if is_redirected && let Expr::Cast(ExprCast { expr, as_token, ty, .. }) = expression {
            let value = Ident::new("value", Span::mixed_site().located_at(expr.span()));
            let (krate, operand) = (self.krate, peel_parens(expr));
            *expression = parse_quote! {
                #krate::__private::twin::fast::cast_to_integer(#operand, #[inline(always)] |#value| #value #as_token #ty)
            };
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}

    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}

    fn visit_type_mut(&mut self, _: &mut Type) {}
}
