//! Generates `Type::matcher()` and the builder that it returns, which has a method for each variant
//! and each field.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::Member;
use syn::ext::IdentExt;

use super::ast::{Field, Input, Variant};

/// One builder type serves all variants. Its parameter `VARIANT` selects the methods that it has:
/// an enum's builder starts at 0, and its variants count from 1.
pub fn builder_items(input: &Input) -> TokenStream {
    let (krate, vis, ty) = (&input.options.krate, &input.item.vis, &input.item.ident);
    let (impl_generics, ty_generics, where_clause) = input.item.generics.split_for_impl();
    let builder = builder_name(input);
    let doc =
        format!("Matches any `{}`. Its methods narrow it, by variant and by field.", ty.unraw());
    let name = ty.unraw().to_string();
    let (first, usize) = (usize::from(input.is_enum()), quote!(::core::primitive::usize));
    let methods =
        input.variants.iter().zip(first..).map(|(variant, tag)| field_methods(input, variant, tag));
    let variants = input.is_enum().then(|| variant_methods(input));
    quote! {
        const _: () = {
            #[doc = #doc]
            #[must_use]
            #vis struct #builder<E, M, const VARIANT: #usize>(M, ::core::marker::PhantomData<fn(&E)>);

            #[automatically_derived]
            impl<E, M: #krate::matchers::Matcher<E>, const VARIANT: #usize> #krate::matchers::Matcher<E>
                for #builder<E, M, VARIANT>
            {
                fn matches(&self, __event: &E) -> ::core::primitive::bool {
                    self.0.matches(__event)
                }

                fn describe(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    self.0.describe(__f)
                }

                #[inline(always)]
                fn probe(&self, __event: &E, __probe: &mut #krate::__private::Probe<'_>) -> ::core::primitive::bool {
                    self.0.probe(__event, __probe)
                }
            }

            #[allow(dead_code)]
            impl #impl_generics #ty #ty_generics #where_clause {
                #[doc = #doc]
                #vis fn matcher() -> #builder<Self, #krate::__private::AnyOfType, 0> {
                    #builder(#krate::__private::AnyOfType(#name), ::core::marker::PhantomData)
                }
            }

            #variants
            #(#methods)*
        };
    }
}

/// The builder's name appears in error messages, and must not hide one of the user's types.
fn builder_name(input: &Input) -> Ident {
    format_ident!("MatcherOf{}", input.item.ident.unraw(), span = Span::call_site())
}

fn variant_methods(input: &Input) -> TokenStream {
    let (krate, vis, ty) = (&input.options.krate, &input.item.vis, &input.item.ident);
    let (impl_generics, ty_generics, where_clause) = input.item.generics.split_for_impl();
    let (builder, event) = (builder_name(input), quote!(#ty #ty_generics));
    let mut used = Vec::new();
    let variants = input.variants.iter().filter_map(|variant| variant.name);
    let methods = variants.zip(1_usize..).map(|(variant, tag)| {
        let method = method_name(variant, &mut used);
        let name = format!("{}::{}", ty.unraw(), variant.unraw());
        let doc = format!("Matches only `{name}`.");
        quote! {
            #[doc = #doc]
            #vis fn #method(self) -> #builder<#event, impl #krate::matchers::Matcher<#event>, #tag> {
                let __test = |__event: &#event| ::core::matches!(__event, #ty::#variant { .. });
                #builder(#krate::matchers::satisfies(#name, __test), ::core::marker::PhantomData)
            }
        }
    });
    quote! {
        #[allow(dead_code, non_snake_case)]
        impl #impl_generics #builder<#event, #krate::__private::AnyOfType, 0> #where_clause {
            #(#methods)*
        }
    }
}

/// The variant in snake case, with a `_` after it if that is a keyword or already used.
fn method_name(variant: &Ident, used: &mut Vec<String>) -> Ident {
    let (mut name, mut after_lowercase) = (String::new(), false);
    for letter in variant.unraw().to_string().chars() {
        if letter.is_uppercase() && after_lowercase {
            name.push('_');
        }
        after_lowercase = !letter.is_uppercase() && letter != '_';
        name.extend(letter.to_lowercase());
    }
    while name == "gen" || used.contains(&name) || syn::parse_str::<Ident>(&name).is_err() {
        name.push('_');
    }
    used.push(name);
    Ident::new(&used[used.len() - 1], Span::call_site())
}

fn field_methods(input: &Input, variant: &Variant, tag: usize) -> TokenStream {
    let (krate, ty) = (&input.options.krate, &input.item.ident);
    let (_, ty_generics, where_clause) = input.item.generics.split_for_impl();
    let mut generics = input.item.generics.clone();
    generics.params.push(syn::parse_quote!(__R));
    let impl_generics = generics.split_for_impl().0;
    let (builder, event) = (builder_name(input), quote!(#ty #ty_generics));
    let methods = variant.fields.iter().map(|field| {
        let Field { member, vis, .. } = field;
        let vis = if input.is_enum() { &input.item.vis } else { vis };
        let (name, field_type) = (field.name(), field.type_outside(&event));
        let method = match member {
            Member::Named(name) => name.clone(),
            Member::Unnamed(_) => format_ident!("field{name}"),
        };
        let (variant, doc) = (variant.name.into_iter(), format!("Also requires `{name}` to match."));
        let getter = quote!(impl for<'__event> ::core::ops::Fn(&'__event #event) -> ::core::option::Option<&'__event #field_type>);
        quote! {
            #[doc = #doc]
            #vis fn #method<__K, __M: #krate::matchers::IntoMatcher<#field_type, __K>>(self, matcher: __M)
                -> #builder<#event, #krate::__private::WithField<__R, #getter, #krate::__private::Converted<__M, __K>>, #tag>
            {
                let __step = #krate::__private::with_field(
                    self.0,
                    #name,
                    |__event: &#event| match __event {
                        #ty #(::#variant)* { #member: __field, .. } => ::core::option::Option::Some(__field),
                        _ => ::core::option::Option::None,
                    },
                    matcher.into_matcher(),
                );
                #builder(__step, ::core::marker::PhantomData)
            }
        }
    });
    quote! {
        #[allow(dead_code, non_snake_case, unreachable_patterns, private_interfaces, private_bounds)]
        #[allow(clippy::type_complexity, clippy::wrong_self_convention, clippy::should_implement_trait)]
        impl #impl_generics #builder<#event, __R, #tag> #where_clause {
            #(#methods)*
        }
    }
}
