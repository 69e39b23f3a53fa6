//! Rewrites calls into forms that have a translation. The twin and the CPU's code both use this, so
//! that they treat each call alike.

use quote::ToTokens;
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, parse_quote_spanned};

use super::classify::is_primitive;
use super::names;
use super::syntax::{is_capitalized, last_name, peel_parens, span_at};
use super::yielding::is_yielding;

/// The expression in another form, if it needs one. `may_be_variable` tells which paths to leave.
pub fn desugar(expression: &Expr, may_be_variable: impl Fn(&ExprPath) -> bool) -> Option<Expr> {
    match expression {
        Expr::MethodCall(call) => function_as_closure(call, may_be_variable),
        Expr::Call(call) => path_as_method(call),
        _ => None,
    }
}

/// Turns `x.fold(0.0, f64::max)` into `x.fold(0.0, |a, b| f64::max(a, b))`.
fn function_as_closure(
    call: &ExprMethodCall,
    may_be_variable: impl Fn(&ExprPath) -> bool,
) -> Option<Expr> {
    let Expr::Path(function) = peel_parens(call.args.last()?) else { return None };
    let name = last_name(&function.path);
    let is_variant = ["Some", "Ok", "Err"].iter().any(|variant| name == variant);
    if may_be_variable(function) || is_capitalized(name) && !is_variant {
        return None;
    }
    let parameters = match call.method.to_string().as_str() {
        "fold" | "reduce" | "min_by" | "max_by" => 2,
        "map" | "map_or" | "map_err" | "and_then" | "filter" | "filter_map" | "take_while"
        | "skip_while" | "for_each" | "any" | "all" | "position" | "find" | "find_map"
        | "min_by_key" | "max_by_key" | "is_some_and" | "is_none_or" | "is_ok_and"
        | "is_err_and" => 1,
        _ => return None,
    };
    let arguments: Vec<_> = (0..parameters).map(names::argument).collect();
    let mut call = call.clone();
    *call.args.last_mut()? =
        parse_quote_spanned!(span_at(function)=> |#(#arguments),*| #function(#(#arguments),*));
    Some(Expr::MethodCall(call))
}

/// Turns `f64::asinh(x)` into `x.asinh()`, since a yielding method takes `self` in its own way.
fn path_as_method(call: &ExprCall) -> Option<Expr> {
    let Expr::Path(function) = peel_parens(&call.func) else { return None };
    let (method, segments) = (last_name(&function.path), &function.path.segments);
    let owner = match &function.qself {
        Some(qself) if qself.position == 0 => qself.ty.to_token_stream(),
        None if segments.len() == 2 => segments[0].to_token_stream(),
        _ => return None,
    };
    if !is_yielding(method) || !is_primitive(&syn::parse2(owner.clone()).ok()?) {
        return None;
    }
    let (receiver, others) = (call.args.first()?, call.args.iter().skip(1));
    let borrow = method.to_string().ends_with("cmp").then(<syn::Token![&]>::default);
    Some(parse_quote_spanned! {span_at(call)=>
        ({ let __receiver: #borrow #owner = #receiver; __receiver }).#method(#(#others),*)
    })
}
