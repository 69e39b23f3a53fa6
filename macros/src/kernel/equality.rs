//! Gives kernels the `==` of a struct or an enum that derives `PartialEq`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Fields, Generics, Ident, Path, Token, parse_quote};

use crate::attributes::path_ends_in;

/// The twin of the derived `PartialEq`, if `attrs` derive it. `variants` are the fields of each
/// variant, and `generics` has the bounds that make the type `Data`.
pub fn derived<'a>(
    krate: &Path,
    attrs: &[Attribute],
    name: &Ident,
    generics: &Generics,
    variants: impl Iterator<Item = &'a Fields>,
) -> Option<TokenStream> {
    let lists = attrs.iter().filter(|attr| attr.path().is_ident("derive"));
    let lists =
        lists.flat_map(|it| it.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated));
    lists.flatten().find(|path| path_ends_in(path, "PartialEq"))?;

    let twin = quote!(#krate::__private::twin);
    let types: Vec<Vec<_>> =
        variants.map(|it| it.iter().map(|field| &field.ty).collect()).collect();
    let mut generics = generics.clone();
    // With `for`, a bound that does not hold is an error only in a kernel that compares the type.
    let bounds = types.iter().flatten().map(|ty| -> syn::WherePredicate {
        parse_quote!(for<'__any> #ty: #twin::operators::PartialEq)
    });
    generics.make_where_clause().predicates.extend(bounds);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Some(quote! {
        #[doc(hidden)]
        impl #impl_generics #twin::operators::PartialEq for #name #type_generics #where_clause {
            fn trace_eq(
                left: #twin::Val<&Self>,
                right: #twin::Val<&Self>,
            ) -> #twin::Val<::core::primitive::bool> {
                #twin::equal_fields(left, right, &[#(&[#(#twin::ComparedField::of::<#types>()),*]),*])
            }
        }
    })
}
