//! Generates `impl Event` and `impl Display`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Generics, parse_quote};

use super::ast::{Field, Input, Variant};
use super::attr::FieldRole;

pub fn event(input: &Input) -> TokenStream {
    let krate = &input.options.krate;
    let ty = &input.item.ident;
    let name = ty.unraw().to_string();
    let generics = event_generics(input);
    let (impl_generics, ty_generics, where_clause) = generics.split_for_impl();

    let variant_names = input.variants.iter().filter_map(|variant| variant.name).map(|variant| {
        let name = variant.unraw().to_string();
        quote!(Self::#variant { .. } => ::core::option::Option::Some(#name),)
    });
    let variant_name = input.is_enum().then(|| {
        quote! {
            fn variant_name(&self) -> ::core::option::Option<&'static ::core::primitive::str> {
                match *self { #(#variant_names)* }
            }
        }
    });
    let visits = input.variants.iter().map(|variant| visit_fields(input, variant));
    let display = input.options.display.then(|| {
        quote! {
            #[automatically_derived]
            impl #impl_generics ::core::fmt::Display for #ty #ty_generics #where_clause {
                fn fmt(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    #krate::__private::display_event(self, __f)
                }
            }
        }
    });
    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::Event for #ty #ty_generics #where_clause {
            const NAME: &'static ::core::primitive::str = #name;

            #variant_name

            fn for_each_field(&self, __visit: &mut dyn ::core::ops::FnMut(#krate::Field<'_>)) {
                use #krate::__private::{DebugField as _, OpaqueField as _, ScalarField as _};
                match *self { #(#visits)* }
            }
        }

        #display
    }
}

/// The type's generics, with the bounds that an event needs. A generic type is thus an event only
/// for the arguments that meet them.
fn event_generics(input: &Input) -> Generics {
    let krate = &input.options.krate;
    let mut generics = input.item.generics.clone();
    if generics.params.is_empty() {
        return generics;
    }
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(parse_quote! {
        Self: ::core::clone::Clone + ::core::fmt::Debug
            + ::core::marker::Send + ::core::marker::Sync + 'static
    });
    for parameter in input.item.generics.type_params().map(|parameter| &parameter.ident) {
        bounds.push(parse_quote!(#parameter: ::core::fmt::Debug));
    }
    for Field { ty, role, .. } in input.variants.iter().flat_map(|variant| &variant.fields) {
        if *role == FieldRole::Nested {
            bounds.push(parse_quote!(#ty: #krate::Event));
        }
    }
    generics
}

fn visit_fields(input: &Input, variant: &Variant) -> TokenStream {
    let krate = &input.options.krate;
    let variant_name = variant.name.into_iter();
    let members = variant.fields.iter().map(|field| &field.member);
    let bindings: Vec<_> = (0..variant.fields.len()).map(|i| format_ident!("__field{i}")).collect();
    let visits = variant.fields.iter().zip(&bindings).map(|(field, binding)| {
        let (name, ignored) = (field.name(), field.role == FieldRole::Ignore);
        let value = if field.role == FieldRole::Nested {
            let (ty, span) = (field.ty, field.ty.span());
            quote_spanned!(span=> #krate::__private::nested_value::<#ty>(#binding))
        } else {
            quote!((&&&#krate::__private::FieldProbe(#binding)).wakeline_value())
        };
        quote!(__visit(#krate::Field { name: #name, value: #value, ignored: #ignored });)
    });
    quote!(Self #(::#variant_name)* { #(#members: ref #bindings,)* .. } => { #(#visits)* })
}
