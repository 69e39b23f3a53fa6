//! Keeps the type name `Atomic` unambiguous. `std::sync::atomic` has an `Atomic` too, which a glob
//! import may bring into scope.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Ident, Item, Path, TypePath, parse_quote};

/// Replaces `Atomic<T>` in the item's signatures with its full path. If there was one, it returns
/// an item that mentions the constant `Atomic`, so that the program's import is not reported as
/// unused.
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
