//! `#[device]` on an enum. The module `enums` of `wakeline-kernel` describes the scalars that an
//! enum flattens to.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, Fields, ItemEnum, Path, Result, parse_quote};

use super::syntax::at;
use super::{element, equality, hidden_methods};

pub fn data_enum(krate: &Path, item: &ItemEnum) -> Result<TokenStream> {
    if let Some(lifetime) = item.generics.lifetimes().next() {
        return Err(Error::new_spanned(lifetime, "a `#[device]` enum holds no references"));
    }
    if item.variants.is_empty() {
        return Err(Error::new_spanned(&item.ident, "a `#[device]` enum needs a variant"));
    }
    let (data, twin) = (quote!(#krate::__private::Data), quote!(#krate::__private::twin));
    let mut generics = item.generics.clone();
    generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!(#data)));
    let (name, (impl_generics, type_generics, where_clause)) =
        (&item.ident, generics.split_for_impl());

    let variants: Vec<_> = item.variants.iter().map(|variant| &variant.ident).collect();
    let (mut sizes, mut writes, mut reads) = (Vec::new(), Vec::new(), Vec::new());
    for variant in &item.variants {
        let (ident, members) = (&variant.ident, Vec::from_iter(variant.fields.members()));
        let types = variant.fields.iter().map(|field| &field.ty);
        let fields: Vec<_> = types.map(|ty| at!(ty => <#ty as #data>)).collect();
        sizes.push(quote!(#(+ #fields::SCALARS)*));
        writes.extend(variant.fields.iter().zip(&members).map(|(field, member)| {
            at!(field.ty => #twin::field_to_bits(
                match __this {
                    Self::#ident { #member: __field, .. } => ::core::option::Option::Some(__field),
                    _ => ::core::option::Option::None,
                },
                __sink,
            );)
        }));
        reads.push(at!(ident => Self::#ident { #(#members: #fields::from_bits(__next),)* }));
    }

    let (count, tags) = (variants.len() as u32, Vec::from_iter(0..variants.len() as u32));
    let values: Vec<_> = tags.iter().map(|tag| format_ident!("__variant_{tag}")).collect();
    let (first, has_tag) = (&values[0], count > 1);
    let (tag_size, mark) = (usize::from(has_tag), hidden_methods::marker_name());
    let is_fieldless = item.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit));
    let cast = is_fieldless.then(|| {
        quote! {
            #[doc(hidden)]
            impl #impl_generics #twin::Cast for #name #type_generics #where_clause {
                fn cast<__U: #twin::Scalar>(value: #twin::Val<Self>) -> #twin::Val<__U> {
                    #twin::discriminant(value, |variant| variant as ::core::primitive::i64)
                }
            }
        }
    });
    let fields = item.variants.iter().map(|variant| &variant.fields);
    let equality = equality::derived(krate, &item.attrs, name, &generics, fields);
    let stored_tag = element::stored_tag(item);
    let element = stored_tag.as_ref().map(|tag| element::implement_for_enum(krate, item, tag));
    let tag_type = stored_tag.unwrap_or_else(|| format_ident!("u32"));
    let tag_type = quote!(::core::primitive::#tag_type);
    let word = quote!(::core::primitive::u64);
    let conversions = at!(name =>
        #[inline]
        #[allow(unreachable_patterns, deprecated, clippy::unnecessary_cast)]
        fn to_bits(&self, __sink: &mut impl ::core::ops::FnMut(#twin::Type, #word)) {
            let __this = self;
            if #has_tag {
                let __tag = match __this { #(Self::#variants { .. } => #tags,)* };
                #data::to_bits(&(__tag as #tag_type), __sink);
            }
            #(#writes)*
        }

        #[inline]
        #[allow(deprecated, clippy::unnecessary_cast)]
        fn from_bits(__next: &mut impl ::core::ops::FnMut(#twin::Type) -> #word) -> Self {
            let __tag = if #has_tag { <#tag_type as #data>::from_bits(__next) } else { 0 };
            #(let #values = #reads;)*
            match __tag as ::core::primitive::u32 {
                #(#tags => #values,)*
                _ => #first,
            }
        }
    );
    Ok(quote! {
        #item

        impl #impl_generics #name #type_generics #where_clause {
            #[doc(hidden)]
            #[allow(dead_code)]
            pub const #mark: () = ();
        }

        unsafe impl #impl_generics #data for #name #type_generics #where_clause {
            const SCALARS: ::core::primitive::usize = #tag_size #(#sizes)*;
            const VARIANTS: ::core::primitive::u32 = #count;

            #conversions
        }

        #cast
        #element
        #equality
    })
}
