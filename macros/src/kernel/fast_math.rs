//! Fuses products with sums, and turns quotients into products, in the CPU's code of a `fast_math`
//! function. Stable Rust cannot give the compiler leave to do so.
//!
//! Each such expression is offered to a function of `twin::fast`, which takes only floats. It also
//! stays as written for all other types, so that rustc infers the same types as without the option.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, ExprBinary, ExprLit, Ident, Item, Lit, Path, parse_quote};

use super::syntax::peel_parens;

pub fn fuse(krate: &Path, body: &mut Block) {
    Fuser { krate }.visit_block_mut(body);
}

struct Fuser<'a> {
    krate: &'a Path,
}

/// The operands of the generated code.
fn operands() -> [Ident; 3] {
    ["__a", "__b", "__c"].map(|name| Ident::new(name, Span::mixed_site()))
}

/// Whether the operation plainly works on integers.
fn has_integer(binary: &ExprBinary) -> bool {
    [&binary.left, &binary.right].into_iter().any(|side| {
        matches!(peel_parens(side), Expr::Lit(ExprLit { lit: Lit::Int(it), .. })
            if !it.suffix().starts_with('f'))
    })
}

fn as_product(expression: &Expr) -> Option<&ExprBinary> {
    match peel_parens(expression) {
        Expr::Binary(it) if matches!(it.op, BinOp::Mul(_)) && !has_integer(it) => Some(it),
        _ => None,
    }
}

/// Whether evaluating the expression surely changes nothing.
fn only_reads(expression: &Expr) -> bool {
    match peel_parens(expression) {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Binary(it) => only_reads(&it.left) && only_reads(&it.right) && !is_update(&it.op),
        Expr::Index(it) => only_reads(&it.expr) && only_reads(&it.index),
        Expr::Array(it) => it.elems.iter().all(only_reads),
        Expr::Unary(it) => only_reads(&it.expr),
        Expr::Field(it) => only_reads(&it.base),
        Expr::Cast(it) => only_reads(&it.expr),
        _ => false,
    }
}

fn is_update(op: &BinOp) -> bool {
    let text = quote!(#op).to_string();
    text.ends_with('=') && !["==", "!=", "<=", ">="].contains(&&*text)
}

/// Whether an update may evaluate its right side before its place. Rust does so only for numbers.
fn can_reorder(place: &Expr, right: &Expr) -> bool {
    match peel_parens(place) {
        Expr::Path(_) => true,
        Expr::Unary(it) => can_reorder(&it.expr, right),
        Expr::Field(it) => can_reorder(&it.base, right),
        _ => only_reads(place) && only_reads(right),
    }
}

impl Fuser<'_> {
    /// The expression in its new form, if it has one. Operands are evaluated in the same order.
    fn rewritten(&self, binary: &ExprBinary) -> Option<Expr> {
        let (ExprBinary { left, op, right, .. }, [a, b, c]) = (binary, operands());
        let offer = |name: &str, arguments: TokenStream| {
            let (krate, name) = (self.krate, format_ident!("{name}"));
            quote!(#krate::__private::twin::fast::#name(#arguments))
        };
        let value = |offered: TokenStream, written: TokenStream| {
            quote!(match #offered {
                ::core::option::Option::None => #written,
                ::core::option::Option::Some(#c) => #c,
            })
        };
        let update = |offered: TokenStream, written: TokenStream| {
            quote!(match &mut (#left) {
                #c => match #offered {
                    ::core::option::Option::None => *#c #op #written,
                    ::core::option::Option::Some(#a) => *#c = #a,
                }
            })
        };
        let is_sum = matches!(op, BinOp::Add(_) | BinOp::AddAssign(_));
        let with_product = if is_sum { "product_plus" } else { "minus_product" };
        let (values, names, result) = match (op, as_product(left), as_product(right)) {
            _ if has_integer(binary) || is_update(op) && !can_reorder(left, right) => return None,
            (
                BinOp::Add(_) | BinOp::Sub(_),
                _,
                Some(ExprBinary { left: x, op: by, right: y, .. }),
            ) => (
                quote!(#left, #x, #y),
                quote!(#c, #a, #b),
                value(offer(with_product, quote!(&#a, &#b, &#c)), quote!(#c #op #a #by #b)),
            ),
            (
                BinOp::Add(_) | BinOp::Sub(_),
                Some(ExprBinary { left: x, op: by, right: y, .. }),
                _,
            ) => {
                let name = if is_sum { "product_plus" } else { "product_minus" };
                let result = value(offer(name, quote!(&#a, &#b, &#c)), quote!(#a #by #b #op #c));
                (quote!(#x, #y, #right), quote!(#a, #b, #c), result)
            }
            (BinOp::AddAssign(_) | BinOp::SubAssign(_), _, Some(product)) => {
                let ExprBinary { left: x, op: by, right: y, .. } = product;
                let offered = offer(with_product, quote!(&#a, &#b, &*#c));
                (quote!(#x, #y), quote!(#a, #b), update(offered, quote!(#a #by #b)))
            }
            (BinOp::Div(_), ..) => (
                quote!(#left, #right),
                quote!(#a, #b),
                value(offer("quotient", quote!(&#a, &#b)), quote!(#a #op #b)),
            ),
            (BinOp::DivAssign(_), ..) => (
                quote!(#right,),
                quote!(#b,),
                update(offer("quotient", quote!(&*#c, &#b)), quote!(#b)),
            ),
            _ => return None,
        };
        Some(parse_quote! {{
            #[allow(unused_parens, clippy::all, clippy::pedantic, clippy::nursery)]
            match (#values) { (#names) => #result }
        }})
    }
}

impl VisitMut for Fuser<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        match expression {
            // The host evaluates constants, and the others hold integers.
            Expr::Const(_) | Expr::Path(_) | Expr::Range(_) => return,
            Expr::Repeat(repeat) => return self.visit_expr_mut(&mut repeat.expr),
            Expr::Index(element) => return self.visit_expr_mut(&mut element.expr),
            _ => visit_mut::visit_expr_mut(self, expression),
        }
        if let Expr::Binary(binary) = expression
            && let Some(rewritten) = self.rewritten(binary)
        {
            *expression = rewritten;
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}

    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}
