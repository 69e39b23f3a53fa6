//! Detects a struct's plain method that hides a method of a `#[device]` trait. Ordinary code would
//! call the struct's method, and a kernel the trait's.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident};
use syn::{ImplItem, ItemImpl, Type};

use super::names;
use super::syntax::{at, peel_type};

/// The name of a constant that every `#[device]` struct has.
pub fn marker_name() -> Ident {
    format_ident!("__DEVICE_STRUCT")
}

/// Generates a compile-time assertion for each method in this `impl` of a trait, that the struct
/// has no plain method of the same name.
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
    // The probe must see only the type's inherent items, so it is in a module where no other trait
    // is in scope. The type may be local to a function, so it gets there as an associated type. An
    // inherent marker, method or twin has size 0, and takes precedence over the fallback of size 1
    // in `Absent`. So the sum is less than the twin's size only for a `#[device]` struct that has
    // the method but no twin.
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
