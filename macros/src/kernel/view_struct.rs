//! `#[device]` on a struct with a lifetime, which makes it a *struct of views*: one parameter that
//! stands for several. For `Csr<'a>` it also writes `CsrViews<E>`, which owns the views.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Error, GenericParam, Generics, Ident, ItemStruct, Path, PathArguments, Result, Type,
    parse_quote,
};

use super::signature::{self, Param, PassedAs};
use super::syntax::{at, nested_pairs, peel_type};

pub fn expand(krate: &Path, item: &ItemStruct) -> Result<TokenStream> {
    if let Some(second) = item.generics.lifetimes().nth(1) {
        return Err(Error::new_spanned(second, "a struct of views takes one lifetime"));
    }
    let params = item.fields.iter().map(|field| {
        let unnamed = || Error::new_spanned(field, "the fields of a struct of views need names");
        signature::field(krate, field.ident.clone().ok_or_else(unnamed)?, &field.ty)
    });
    let params = params.collect::<Result<Vec<_>>>()?;

    // Each field's marker needs a bound of its element or value, such as `T: Element`.
    let mut generics = item.generics.clone();
    generics
        .type_params_mut()
        .for_each(|it| it.bounds.push(parse_quote!(#krate::__private::Element)));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (name, others) = (&item.ident, other_arguments(&generics));
    let fields: Vec<_> = params.iter().map(|param| &param.name).collect();
    let names = fields.iter().map(|name| name.unraw().to_string());
    let markers = nested_pairs(params.iter().map(|param| &param.marker));
    let (pattern, traced) = (nested_pairs(fields.iter()), params.iter().map(Param::traced));
    let (param, twin) = (quote!(#krate::__private::param), quote!(#krate::__private::twin));
    let placeholders = item.fields.iter().map(|field| match peel_type(&field.ty) {
        Type::Reference(_) => quote!(&[]),
        ty => at!(ty => #twin::Placeholder::placeholder()),
    });
    let owner = owner(krate, item, &generics, &params);
    Ok(quote! {
        #item

        #owner

        unsafe impl #impl_generics #param::ViewStruct for #name #type_generics #where_clause {
            type Fields = #markers;
            type Borrowing<'__b> = #name<'__b, #(#others),*>;

            const NAMES: &'static [&'static ::core::primitive::str] = &[#(#names),*];

            #[inline(always)]
            fn assemble<'__b>(#pattern: <Self::Fields as #param::Param>::Host<'__b>) -> Self::Borrowing<'__b> {
                #name { #(#fields),* }
            }
        }

        #[doc(hidden)]
        impl #impl_generics #twin::Placeholder for #name #type_generics #where_clause {
            fn placeholder() -> Self {
                Self { #(#fields: #placeholders),* }
            }
        }

        #[doc(hidden)]
        #[allow(dead_code)]
        impl #impl_generics #name #type_generics #where_clause {
            pub fn __take<__S>(__arguments: &mut #twin::Arguments) -> #twin::Val<__S> {
                #twin::view_struct([#(#traced),*])
            }
        }
    })
}

/// The names of the type and const parameters.
fn other_arguments(generics: &Generics) -> Vec<&Ident> {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(it) => Some(&it.ident),
        GenericParam::Const(it) => Some(&it.ident),
        GenericParam::Lifetime(_) => None,
    });
    names.collect()
}

fn owner_name(name: &Ident) -> Ident {
    format_ident!("{name}Views")
}

/// Turns `path::Csr<'static, T>` into `path::CsrViews<T, space>`.
fn owner_type(ty: &Type, space: &Ident) -> Type {
    let mut ty = ty.clone();
    if let Type::Path(path) = &mut ty
        && let Some(last) = path.path.segments.last_mut()
        && let PathArguments::AngleBracketed(generics) = &mut last.arguments
    {
        last.ident = owner_name(&last.ident);
        generics.args =
            generics.args.iter().skip(1).cloned().chain([parse_quote!(#space)]).collect();
    }
    ty
}

fn owner(krate: &Path, item: &ItemStruct, generics: &Generics, params: &[Param]) -> TokenStream {
    let (private, space) = (quote!(#krate::__private), format_ident!("__Space"));
    let mut own_generics = generics.clone();
    let kept = generics.params.iter().filter(|it| !matches!(it, GenericParam::Lifetime(_)));
    own_generics.params =
        kept.cloned().chain([parse_quote!(#space: #private::ExecutionSpace)]).collect();
    let (impl_generics, type_generics, where_clause) = own_generics.split_for_impl();

    let fields = item.fields.iter().zip(params).map(|(field, Param { name, passed, .. })| {
        let ty = match passed {
            PassedAs::View { element, rank } => quote!(#private::View<#element, #space, #rank>),
            PassedAs::Struct(ty) => quote::ToTokens::into_token_stream(owner_type(ty, &space)),
            PassedAs::ByValue(ty) => ty.clone(),
            _ => unreachable!("`signature::field` refuses what depends on the index"),
        };
        let (docs, vis) = (field.attrs.iter().filter(|it| it.path().is_ident("doc")), &field.vis);
        quote!(#(#docs)* #vis #name: #ty)
    });
    let arguments = nested_pairs(params.iter().map(|Param { name, passed, .. }| match passed {
        PassedAs::ByValue(_) => quote!(self.#name),
        _ => quote!(&self.#name),
    }));
    let (vis, name, others) = (&item.vis, &item.ident, other_arguments(generics));
    let (owner, whole) = (owner_name(name), quote!(#name<'static, #(#others),*>));
    let about = format!("The views that a kernel gets as a [`{}`].", name.unraw());
    quote! {
        #[doc = #about]
        #[derive(::core::clone::Clone)]
        #[allow(dead_code)]
        #vis struct #owner #impl_generics #where_clause {
            #(#fields,)*
        }

        #[doc(hidden)]
        impl #impl_generics #private::OwnsViews<#whole, #space> for #owner #type_generics #where_clause {
            #[inline]
            fn fields(&self) -> #private::FieldArguments<#whole, #space> {
                #private::FieldArguments::new(#arguments)
            }
        }
    }
}
