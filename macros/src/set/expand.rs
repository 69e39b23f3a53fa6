//! Generates a set's enum, and its implementations of `EventSet`, `Within`, `Holds` and `From`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Path, Token};

use super::ast::Set;
use crate::attributes::{cfg_attributes, path_ends_in};

pub fn set(set: &Set) -> TokenStream {
    let Set { krate, attrs, vis, name, members } = set;
    let names: Vec<_> = members.iter().map(|member| &member.name).collect();
    let types: Vec<_> = members.iter().map(|member| &member.ty).collect();
    let cfgs: Vec<_> = members.iter().map(|member| cfg_attributes(&member.attrs)).collect();
    let member_attrs = members.iter().map(|member| &member.attrs);
    // A trait bound cannot have a `#[cfg]`, so `Within` requires only the unconditional members.
    let always = types.iter().zip(&cfgs).filter(|(_, cfg)| cfg.is_empty()).map(|(ty, _)| ty);
    let derives = [("Debug", quote!(::core::fmt::Debug)), ("Clone", quote!(::core::clone::Clone))]
        .into_iter()
        .filter_map(|(name, path)| (!derives(attrs, name)).then_some(path));
    let option = quote!(::core::option::Option);
    quote! {
        #[derive(#(#derives),*)]
        #(#attrs)*
        #[allow(missing_docs, clippy::large_enum_variant, clippy::enum_variant_names)]
        #vis enum #name { #(#(#member_attrs)* #names(#types),)* }

        #[automatically_derived]
        impl #krate::EventSet for #name {
            type Item = dyn #krate::AnyEvent;

            #[inline]
            fn includes(__type: ::core::any::TypeId) -> ::core::primitive::bool {
                #(#cfgs if __type == ::core::any::TypeId::of::<#types>() { return true; })*
                false
            }

            #[inline]
            fn item(__event: &dyn #krate::AnyEvent) -> #option<&Self::Item> {
                <Self as #krate::EventSet>::includes(__event.event_type()).then_some(__event)
            }

            fn with<__R>(
                __event: &dyn #krate::AnyEvent,
                __visit: impl ::core::ops::FnOnce(&Self) -> __R,
            ) -> #option<__R> {
                #(#cfgs if let #option::Some(__member) = __event.downcast_ref::<#types>() {
                    return #option::Some(__visit(&Self::#names(::core::clone::Clone::clone(__member))));
                })*
                #option::None
            }

            fn for_each_path(__visit: &mut dyn ::core::ops::FnMut(&'static ::core::primitive::str)) {
                #(#cfgs __visit(::core::any::type_name::<#types>());)*
            }
        }

        #[automatically_derived]
        impl<__S: ?::core::marker::Sized #(+ #krate::Holds<#always>)*> #krate::Within<__S> for #name {}

        #(
            #cfgs
            #[automatically_derived]
            impl #krate::Holds<#types> for #name {
                #[inline]
                #[allow(irrefutable_let_patterns)]
                fn held(&self) -> #option<&#types> {
                    if let Self::#names(__member) = self { #option::Some(__member) } else { #option::None }
                }
            }

            #cfgs
            #[automatically_derived]
            impl #krate::Holds<#types> for &#name {
                #[inline]
                fn held(&self) -> #option<&#types> {
                    #krate::Holds::<#types>::held(*self)
                }
            }

            #cfgs
            #[automatically_derived]
            impl ::core::convert::From<#types> for #name {
                fn from(__member: #types) -> Self {
                    Self::#names(__member)
                }
            }
        )*
    }
}

/// Whether `attrs` already derive the trait called `name`.
fn derives(attrs: &[Attribute], name: &str) -> bool {
    let parser = Punctuated::<Path, Token![,]>::parse_terminated;
    let lists = attrs.iter().filter(|attr| attr.path().is_ident("derive"));
    lists.flat_map(|list| list.parse_args_with(parser)).flatten().any(|it| path_ends_in(&it, name))
}
