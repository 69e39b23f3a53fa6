//! Generates `impl PartialMatcher`, which compares two events field by field.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse_quote;

use super::ast::{Field, Input, Variant};
use super::attr::FieldRole;

pub fn partial(input: &Input) -> TokenStream {
    let (krate, ty) = (&input.options.krate, &input.item.ident);
    let mut generics = input.item.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    // A `for<'_>` makes rustc check a bound only where the `impl` is used. So a type can derive
    // `Event` even if its fields cannot be compared.
    bounds.push(parse_quote!(for<'__any> Self: ::core::fmt::Debug));
    for Field { ty, role, .. } in input.variants.iter().flat_map(compared) {
        bounds.push(match role {
            FieldRole::Nested => parse_quote!(for<'__any> #ty: #krate::PartialMatcher),
            _ => parse_quote!(for<'__any> #ty: ::core::cmp::PartialEq + ::core::fmt::Debug),
        });
    }
    let (impl_generics, ty_generics, where_clause) = generics.split_for_impl();
    let arms = input.variants.iter().map(arm);
    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::PartialMatcher for #ty #ty_generics #where_clause {
            #[allow(unreachable_patterns)]
            fn compare_fields(&self, __found: &Self, __probe: &mut #krate::__private::Probe<'_>) -> ::core::primitive::bool {
                match (self, __found) {
                    #(#arms)*
                    _ => false,
                }
            }
        }
    }
}

fn compared<'a>(variant: &'a Variant) -> impl Iterator<Item = &'a Field<'a>> {
    variant.fields.iter().filter(|field| matches!(field.role, FieldRole::Plain | FieldRole::Nested))
}

fn arm(variant: &Variant) -> TokenStream {
    let variant_name = variant.name.into_iter();
    let path = quote!(Self #(::#variant_name)*);
    let members: Vec<_> = compared(variant).map(|field| &field.member).collect();
    let [examples, found] = ["__example", "__found"]
        .map(|side| (0..members.len()).map(|i| format_ident!("{side}{i}")).collect::<Vec<_>>());
    let names = compared(variant).map(Field::name);
    let methods = compared(variant)
        .map(|field| if field.role == FieldRole::Nested { quote!(alike) } else { quote!(equal) });
    quote! {
        (#path { #(#members: #examples,)* .. }, #path { #(#members: #found,)* .. }) => {
            true #(&& __probe.#methods(#names, #found, #examples))*
        }
    }
}
