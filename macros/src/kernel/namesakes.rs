//! Guards against things that share a name.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, ImplItem, Item, ItemImpl, Path, Type, TypePath, parse_quote};

use super::twin;

/// The constant that a `#[device]` struct has.
pub fn mark() -> Ident {
    format_ident!("__DEVICE_STRUCT")
}

/// Fails to compile if a struct has a plain method with the name of one in this trait's `impl`.
/// Ordinary code would call the struct's, and a kernel the trait's.
pub fn check(block: &ItemImpl) -> Option<TokenStream> {
    let ty = &block.self_ty;
    let is_concrete = block.generics.params.is_empty()
        && matches!(super::signature::bare(ty), Type::Path(_))
        && !ty.to_token_stream().to_string().contains('\'');
    block.trait_.as_ref().filter(|_| is_concrete)?;
    let methods = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) if method.sig.generics.params.is_empty() => Some(&method.sig.ident),
        _ => None,
    });
    let mark = mark();
    // Only in a module of its own is no trait in scope. The type gets there by a projection, since
    // it may be local to a function. What it has itself has no size, and comes before `Absent`.
    let checks = methods.map(|method| {
        let twin = twin::name(method);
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

/// Gives `Atomic<T>` in signatures its whole path, since a glob import of `std::sync::atomic` makes
/// the name ambiguous. The result keeps the program's own import in use.
pub fn qualify_atomics(krate: &Path, item: &mut Item) -> Option<TokenStream> {
    struct Qualifier<'a> {
        krate: &'a Path,
        found: Option<Ident>,
    }

    impl VisitMut for Qualifier<'_> {
        fn visit_type_path_mut(&mut self, ty: &mut TypePath) {
            visit_mut::visit_type_path_mut(self, ty);
            let (krate, first) = (self.krate, &ty.path.segments[0]);
            if first.ident == "Atomic" && !first.arguments.is_none() && ty.path.segments.len() == 1
            {
                self.found = Some(first.ident.clone());
                *ty = parse_quote!(#krate::__private::#first);
            }
        }

        fn visit_block_mut(&mut self, _: &mut Block) {}
    }

    let mut qualifier = Qualifier { krate, found: None };
    qualifier.visit_item_mut(item);
    qualifier.found.map(|name| quote!(const _: () = #name;))
}
