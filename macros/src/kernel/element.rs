//! `impl Element` for a `#[device]` struct or enum whose layout is fixed.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Expr, Fields, Generics, Ident, ItemEnum, ItemStruct, Lit, Meta, Path, Token,
    parse_quote,
};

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

/// The integer that an enum is in memory, if that is the position of its variant. Only then is a
/// view's element the same as the enum's tag, and are zeros a valid value.
pub fn stored_tag(item: &ItemEnum) -> Option<Ident> {
    let is_position = |number: &Expr, position: u32| matches!(number, Expr::Lit(it) if matches!(&it.lit, Lit::Int(it) if it.base10_parse().ok() == Some(position)));
    let counts_from_zero = item.variants.iter().zip(0..).all(|(variant, position)| {
        matches!(variant.fields, Fields::Unit)
            && variant.discriminant.as_ref().is_none_or(|(_, it)| is_position(it, position))
    });
    let [integer] = &representation(&item.attrs)[..] else { return None };
    let is_integer = ["u8", "i8", "u16", "i16", "u32", "i32"].contains(&integer.as_str());
    (is_integer && counts_from_zero && item.variants.len() > 1).then(|| format_ident!("{integer}"))
}

/// `tag` is the enum's [`stored_tag`].
pub fn implement_for_enum(krate: &Path, item: &ItemEnum, tag: &Ident) -> TokenStream {
    let (private, name) = (quote!(#krate::__private), &item.ident);
    let (impl_generics, type_generics, where_clause) = item.generics.split_for_impl();
    quote! {
        unsafe impl #impl_generics #private::Element for #name #type_generics #where_clause {
            const LAYOUT: &'static #private::ElementLayout =
                <::core::primitive::#tag as #private::Element>::LAYOUT;
        }
    }
}
