//! Guards against things that share a name.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident};
use syn::{ImplItem, ItemImpl, Type};

use super::names;
use super::syntax::{at, peel_type};

/// The constant that a `#[device]` struct has.
pub fn marker_name() -> Ident {
    format_ident!("__DEVICE_STRUCT")
}

/// Fails to compile if a struct has a plain method with the name of one in this trait's `impl`.
/// Ordinary code would call the struct's, and a kernel the trait's.
pub fn check(block: &ItemImpl) -> Option<TokenStream> {
    let ty = &block.self_ty;
    let is_concrete = block.generics.params.is_empty()
        && matches!(peel_type(ty), Type::Path(_))
        && !ty.to_token_stream().to_string().contains('\'');
    block.trait_.as_ref().filter(|_| is_concrete)?;
    let methods = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) if method.sig.generics.params.is_empty() => Some(&method.sig.ident),
        _ => None,
    });
    let mark = marker_name();
    // Only in a module of its own is no trait in scope. The type gets there by a projection, since
    // it may be local to a function. What it has itself has no size, and comes before `Absent`.
    let checks = methods.map(|method| {
        let twin = names::twin(method);
        let advice = format!(
            "this type's own `{method}` hides the trait's: make it `#[device]` too, or rename it"
        );
        at!(method => const _: () = {
            #[no_implicit_prelude]
            #[allow(non_upper_case_globals, deprecated, dead_code)]
            mod probe {
                use ::core::mem::size_of_val as size;
                pub(super) trait Names { type Type: ?::core::marker::Sized; }
                type Probed = <() as Names>::Type;
                trait Absent { const #mark: u8 = 0; const #method: u8 = 0; const #twin: u8 = 0; }
                impl<T: ?::core::marker::Sized> Absent for T {}
                pub(super) const IS_HIDDEN: bool =
                    size(&Probed::#mark) + size(&Probed::#method) < size(&Probed::#twin);
            }
            impl probe::Names for () { type Type = #ty; }
            ::core::assert!(!probe::IS_HIDDEN, #advice);
        };)
    });
    Some(checks.collect())
}
