//! Sends casts to integers and calls of `array::from_fn` in the CPU's code to faster versions.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, ExprCall, ExprCast, Ident, Item, Path, Type, UnOp, parse_quote};

use super::syntax::peel_parens;

const INTEGERS: [&str; 10] =
    ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "isize", "usize"];

pub fn substitute(krate: &Path, body: &mut Block) {
    Substitutes { krate }.visit_block_mut(body);
}

struct Substitutes<'a> {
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
        constant if is_constant(constant) => false,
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

/// Whether the expression looks like a constant. A reference to a cast of one lives for ever, and a
/// reference to a call's result would not.
fn is_constant(expression: &Expr) -> bool {
    match peel_parens(expression) {
        Expr::Lit(_) | Expr::Const(_) => true,
        Expr::Path(it) => it
            .path
            .segments
            .last()
            .is_some_and(|it| it.ident.to_string().starts_with(char::is_uppercase)),
        Expr::Binary(it) => is_constant(&it.left) && is_constant(&it.right),
        Expr::Index(it) => is_constant(&it.expr) && is_constant(&it.index),
        Expr::Unary(it) => is_constant(&it.expr),
        Expr::Field(it) => is_constant(&it.base),
        Expr::Cast(it) => is_constant(&it.expr),
        _ => false,
    }
}

fn is_from_fn(function: &Expr) -> bool {
    let Expr::Path(function) = function else { return false };
    let names = function.path.segments.iter().rev().map(|it| it.ident.to_string());
    names.take(2).eq(["from_fn", "array"])
}

impl VisitMut for Substitutes<'_> {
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
        } else if let Expr::Call(ExprCall { func, args, .. }) = expression
            && args.len() == 1
            && is_from_fn(func)
        {
            let (krate, item) = (self.krate, &args[0]);
            *expression = parse_quote!(#krate::__private::twin::cpu_from_fn(#item, #func));
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}

    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}

    fn visit_type_mut(&mut self, _: &mut Type) {}
}
