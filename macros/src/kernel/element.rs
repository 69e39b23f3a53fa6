//! `impl Element` for a `#[device] #[repr(C)]` struct.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Generics, ItemStruct, Meta, Path, Token, parse_quote};

/// The names in the item's `#[repr(..)]` attributes.
fn representation(attributes: &[Attribute]) -> Vec<String> {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let hints =
        lists.flat_map(|it| it.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
    hints.flatten().filter_map(|hint| Some(hint.path().get_ident()?.to_string())).collect()
}

/// Nothing, unless the fields are in order and each is aligned, as the GPU's accesses need.
/// `generics` are those of the struct's `impl Data`.
pub fn implement(krate: &Path, item: &ItemStruct, generics: &Generics) -> Option<TokenStream> {
    let hints = representation(&item.attrs);
    let has = |name: &str| hints.iter().any(|hint| hint == name);
    if !(has("C") || has("transparent")) || has("packed") {
        return None;
    }
    let (element, layout) =
        (quote!(#krate::__private::Element), quote!(#krate::__private::ElementLayout));
    let types: Vec<_> = item.fields.iter().map(|field| &field.ty).collect();
    let mut generics = generics.clone();
    // The lifetime defers the check, so a field that is no element is an error only where the
    // struct is put in a view.
    let bounds =
        types.iter().map(|ty| -> syn::WherePredicate { parse_quote!(for<'__any> #ty: #element) });
    generics.make_where_clause().predicates.extend(bounds);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (name, members) = (&item.ident, item.fields.members());
    Some(quote! {
        unsafe impl #impl_generics #element for #name #type_generics #where_clause {
            const LAYOUT: &'static #layout = &#layout::Struct(
                ::core::mem::size_of::<Self>(),
                &[#((::core::mem::offset_of!(Self, #members), <#types as #element>::LAYOUT)),*],
            );
        }
    })
}
