//! `#[kernel]` on a function.
//!
//! For `fn axpy(i, ..)` it generates a function `axpy` that binds the arguments for a launch, and a
//! type `axpy` that implements `Body`. The type has the original function as `axpy::call`, and its
//! twin.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Generics, Ident, ImplItemFn, ItemFn, Result, Visibility, parse_quote};

use super::options::Options;
use super::signature::{self, PassedAs};
use super::syntax::{force_inline, nested_pairs};
use super::{body, twin};

pub fn expand(options: &Options, function: ItemFn) -> Result<TokenStream> {
    let krate = &options.krate;
    let ItemFn { attrs, vis, sig, block, .. } = function;
    let kernel = signature::parse(krate, &sig, &block)?;
    let (name, generics) = (sig.ident.clone(), sig.generics.clone());
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let this = quote!(#name #type_generics);

    let (docs, mut attrs): (Vec<_>, _) =
        attrs.into_iter().partition(|attr| attr.path().is_ident("doc"));
    force_inline(&mut attrs);
    let call =
        syn::Signature { ident: format_ident!("call"), generics: Generics::default(), ..sig };
    let twin = twin::associated(options, &Visibility::Inherited, &name, &call, Some(&block))?;
    let mut call: ImplItemFn = parse_quote!(#(#attrs)* #vis #call #block);
    let narrowed = body::prepare_for_cpu(options, &kernel, &mut call);
    let body =
        body::implement(krate, &kernel, &name, &generics, &this, &quote!(Self), &call.sig.ident);

    let space = Ident::new("__Space", Span::call_site());
    let mut with_space = generics.clone();
    with_space.params.push(parse_quote!(#space: #krate::__private::ExecutionSpace));
    let parameters = kernel.params.iter().filter_map(|param| {
        let name = &param.name;
        Some(match &param.passed {
            PassedAs::Team => return None,
            PassedAs::Tiles { element, rank } => quote! {
                #name: (&#krate::__private::View<#element, #space, #rank>, #krate::__private::IndexOf<#rank>)
            },
            PassedAs::View { element, rank } => {
                quote!(#name: &#krate::__private::View<#element, #space, #rank>)
            }
            PassedAs::Segments(element) => quote! {
                #name: (
                    &#krate::__private::View<#element, #space>,
                    &#krate::__private::View<impl #krate::__private::Offset, #space>,
                )
            },
            PassedAs::Struct(ty) => quote!(#name: &impl #krate::__private::OwnsViews<#ty, #space>),
            PassedAs::ByValue(ty) => quote!(#name: #ty),
        })
    });
    let arguments = nested_pairs(kernel.params.iter().map(|param| match param.passed {
        PassedAs::Team => quote!(()),
        _ => param.name.to_token_stream(),
    }));
    let types = generics.type_params().map(|param| &param.ident);
    let about_type = format!("The code of the kernel [`{}()`].", name.unraw());

    Ok(quote! {
        #(#docs)*
        #[inline]
        #[allow(non_snake_case, clippy::too_many_arguments)]
        #vis fn #name #with_space(#(#parameters),*) -> #krate::__private::Bound<#this, #space> #where_clause {
            #krate::__private::Bound::new(#arguments)
        }

        #[doc = #about_type]
        #[allow(non_camel_case_types, dead_code)]
        #vis struct #name #impl_generics #where_clause {
            types: ::core::marker::PhantomData<(#(fn() -> #types,)*)>,
        }

        #[allow(clippy::too_many_arguments)]
        impl #impl_generics #this #where_clause {
            /// The kernel as a plain function, for one index.
            #call

            #narrowed

            #twin
        }

        #body
    })
}
