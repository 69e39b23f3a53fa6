//! Questions about an expression that can be answered from its syntax alone. The twin and the CPU's
//! code both ask here, so that they treat each call alike.

use syn::{Expr, ExprMethodCall, ExprPath, Ident, UnOp};

use super::syntax::{is_capitalized, peel_parens};

const PRIMITIVES: &[&str] = &[
    "bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "isize", "usize", "f16", "f32",
    "f64",
];

pub fn is_primitive(name: &Ident) -> bool {
    PRIMITIVES.iter().any(|primitive| name == primitive)
}

/// Whether `path` names an associated function that must have a twin. Tuple-struct constructors
/// have none, and nor has `default()`, which the host evaluates.
pub fn is_associated(path: &ExprPath, has_arguments: bool) -> bool {
    let mut segments = path.path.segments.iter().rev().map(|segment| &segment.ident);
    let (function, owner) = (segments.next().expect("a path has a name"), segments.next());
    let is_type = |owner: &Ident| is_capitalized(owner) || is_primitive(owner);
    (path.qself.is_some() || owner.is_some_and(is_type))
        && !is_capitalized(function)
        && (has_arguments || function != "default")
}

/// Whether this call is part of the kernel language, so that the twin does no method lookup for it:
/// `into_iter`, or a range's `contains`.
pub fn is_built_in(call: &ExprMethodCall) -> bool {
    match call.method.to_string().as_str() {
        "into_iter" => call.args.is_empty(),
        "contains" => call.args.len() == 1 && matches!(peel_parens(&call.receiver), Expr::Range(_)),
        _ => false,
    }
}

/// Whether this is a literal, perhaps after `-` or `!`. It is translated as a whole, because its
/// type can come from a cast around it, and because `-128_i8` is valid where `128_i8` is not.
pub fn is_literal(expression: &Expr) -> bool {
    match peel_parens(expression) {
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        other => matches!(other, Expr::Lit(_)),
    }
}

/// Whether evaluating this obviously has no side effects.
pub fn is_pure(expression: &Expr) -> bool {
    match peel_parens(expression) {
        Expr::Binary(binary) => is_pure(&binary.left) && is_pure(&binary.right),
        Expr::Index(access) => is_pure(&access.expr) && is_pure(&access.index),
        Expr::Cast(cast) => is_pure(&cast.expr),
        Expr::Field(field) => is_pure(&field.base),
        Expr::Unary(unary) => is_pure(&unary.expr),
        other => matches!(other, Expr::Lit(_) | Expr::Path(_)),
    }
}

/// Whether this might evaluate to a reference. In a kernel, named fields, elements, branches and
/// calls never do, except for the calls that unwrap an `Option`.
pub fn may_be_reference(expression: &Expr) -> bool {
    match peel_parens(expression) {
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        Expr::Field(field) => matches!(field.member, syn::Member::Unnamed(_)),
        Expr::MethodCall(call) => {
            ["unwrap", "expect", "unwrap_or"].iter().any(|it| call.method == it)
        }
        other => {
            matches!(other, Expr::Path(_) | Expr::Reference(_) | Expr::Block(_) | Expr::Try(_))
        }
    }
}

/// Whether this names the same place whenever it is evaluated, as `*a.b` does and `a[i]` does not.
pub fn is_fixed_place(place: &Expr) -> bool {
    match peel_parens(place) {
        Expr::Field(field) => is_fixed_place(&field.base),
        Expr::Unary(unary) => is_fixed_place(&unary.expr),
        other => matches!(other, Expr::Path(_)),
    }
}
