//! Small helpers for reading and generating syntax.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{
    Attribute, ConstParam, Expr, ExprRange, GenericParam, Generics, Ident, Pat, Path, RangeLimits,
};
use syn::{Receiver, ReceiverKind, ReturnType, Signature, Type, TypeParam, parse_quote};

/// Like `quote!`, with the span that [`span_at`] gives for `$node`.
macro_rules! at {
    ($node:expr => $($tokens:tt)*) => {{
        let span = $crate::kernel::syntax::span_at(&$node);
        quote::quote_spanned!(span=> $($tokens)*)
    }};
}

pub(super) use at;

/// The span for generated code: errors point at `node`, but the user's code cannot see its variables.
pub fn span_at(node: &impl ToTokens) -> Span {
    Span::mixed_site().located_at(syn::spanned::Spanned::span(node))
}

/// Whether two identifiers read the same, counting `r#i` as `i`.
pub fn is_same_name(a: &Ident, b: &Ident) -> bool {
    a.unraw() == b.unraw()
}

/// The last segment of a path: `c` in `a::b::c`.
pub fn last_name(path: &Path) -> &Ident {
    &path.segments.last().expect("a path has a name").ident
}

/// By Rust's naming rules, whether this names a type or a constant.
pub fn is_capitalized(name: &Ident) -> bool {
    name.unraw().to_string().starts_with(char::is_uppercase)
}

/// The variable that `pattern` binds, if it is a plain name.
pub fn name_of(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(binding) => Some(&binding.ident),
        _ => None,
    }
}

/// The type inside any parentheses, including the invisible ones that `macro_rules!` adds.
pub fn peel_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => peel_type(&group.elem),
        Type::Paren(paren) => peel_type(&paren.elem),
        _ => ty,
    }
}

/// The expression inside any parentheses, including the invisible ones that `macro_rules!` adds.
pub fn peel_parens(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => peel_parens(&inner.expr),
        Expr::Group(inner) => peel_parens(&inner.expr),
        _ => expression,
    }
}

pub fn is_inclusive(range: &ExprRange) -> bool {
    matches!(range.limits, RangeLimits::Closed(_))
}

pub fn output_type(signature: &Signature) -> TokenStream {
    match &signature.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) => ty.to_token_stream(),
    }
}

/// `::<T, N>`, which passes a function's type and const parameters on to another.
pub fn turbofish(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(TypeParam { ident, .. })
        | GenericParam::Const(ConstParam { ident, .. }) => Some(ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(::<#(#names),*>)
}

/// How a method takes `self`: the `&`, `&mut` or nothing before it, and the method of the twin's
/// `Receiver` that produces such a `self`.
pub fn receiver_mode(receiver: &Receiver) -> (TokenStream, TokenStream) {
    match receiver.kind {
        ReceiverKind::Reference(.., None) => (quote!(&), quote!(by_reference)),
        ReceiverKind::Reference(..) => (quote!(&mut), quote!(by_mutable_reference)),
        _ => (quote!(), quote!(by_value)),
    }
}

/// The items as `(a, (b, (c, ())))`.
pub fn nested_pairs(items: impl DoubleEndedIterator<Item: ToTokens>) -> TokenStream {
    items.rev().fold(quote!(()), |rest, item| quote!((#item, #rest)))
}

/// Adds `#[inline(always)]`, unless the user chose otherwise. A launch's loop is vectorised for the
/// CPU at hand only if all that it calls is inlined into it.
pub fn force_inline(attrs: &mut Vec<Attribute>) {
    if !attrs.iter().any(|attr| attr.path().is_ident("inline")) {
        attrs.push(parse_quote!(#[inline(always)]));
    }
}

/// Whether `name` occurs in the tokens, as a word or in a format string.
pub fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(inner) => mentions(inner.stream(), name),
        TokenTree::Ident(word) => is_same_name(&word, name),
        TokenTree::Literal(text) => text.to_string().contains(&format!("{{{}", name.unraw())),
        TokenTree::Punct(_) => false,
    })
}
