//! `#[device]`, which generates a twin beside each function, and `impl Data` for a struct.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Error, ImplItem, ImplItemFn, ItemFn, ItemImpl, ItemStruct, ItemTrait, Path, PathSegment,
    Result, TraitItem, Visibility, parse_quote,
};

use super::options::Options;
use super::syntax::{at, force_inline};
use super::{element, equality, hidden_methods, method_lookup, twin};
use crate::attributes::cfg_attributes;

const OPERATOR_TRAITS: [&str; 13] = [
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Rem",
    "BitAnd",
    "BitOr",
    "BitXor",
    "Shl",
    "Shr",
    "Neg",
    "Not",
    "PartialEq",
];

/// The twin goes into a struct with the function's name. A struct with braces lives in the type
/// namespace only, so the two do not clash, and every `use` of the function imports both.
pub fn function(options: &Options, mut function: ItemFn) -> Result<TokenStream> {
    if let Some(receiver) = function.sig.receiver() {
        let advice = "for a method, put `#[device]` on the `impl` block";
        return Err(Error::new_spanned(receiver, advice));
    }
    force_inline(&mut function.attrs);
    let twin = twin::helper(options, &function)?;
    method_lookup::redirect(options, &function.sig, &mut function.block);
    let (vis, name) = (&function.vis, &function.sig.ident);
    Ok(quote! {
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #vis struct #name {}

        impl #name {
            #twin
        }
    })
}

pub fn impl_block(options: &Options, mut block: ItemImpl) -> Result<TokenStream> {
    let implemented = block.trait_.as_ref().and_then(|(path, _)| path.segments.last()).cloned();
    let is_reducer = implemented.as_ref().is_some_and(|name| name.ident == "Reducer");
    // A reducer joins in the same way for every kernel, also in a phase of one that has `fast_math`.
    let exact = is_reducer.then(|| parse_quote!(false));
    let options = &Options { fast_math: options.fast_math.clone().or(exact), ..options.clone() };
    let krate = &options.krate;
    if let Some(name) = implemented.as_ref().filter(|it| it.ident == "From") {
        let advice = "kernels have `from` and `into` only for numbers: write a method of the type";
        return Err(Error::new_spanned(name, advice));
    }
    let operator = implemented.filter(is_operator);
    let mut twins = Vec::new();
    for item in &mut block.items {
        match item {
            // The host evaluates a reducer's identity, so it needs no twin and may be any Rust.
            ImplItem::Fn(method) if is_reducer && method.sig.ident == "identity" => {}
            ImplItem::Fn(method) => {
                force_inline(&mut method.attrs);
                let ImplItemFn { attrs, vis, sig, block: body, .. } = method;
                let twin = twin::associated(options, vis, &sig.ident, sig, Some(body))?;
                method_lookup::redirect(options, sig, body);
                let cfgs = cfg_attributes(attrs);
                twins.push(quote!(#cfgs #twin));
                // For a trait's methods, the trait itself has the entry points.
                if block.trait_.is_none() {
                    let prefix = quote!(#cfgs #vis);
                    twins.push(method_lookup::entry_points(krate, &quote!(Self), sig, &prefix));
                }
            }
            ImplItem::Type(output) if operator.is_some() => twins.push(quote!(#output)),
            // The macro might override a provided method, and the GPU would still run the trait's
            // twin.
            ImplItem::Macro(call) if block.trait_.is_some() => {
                let advice =
                    "`#[device]` cannot see into a macro: let the macro write the whole block";
                return Err(Error::new_spanned(call, advice));
            }
            _ => {}
        }
    }
    let Some(operator) = operator else {
        let check = hidden_methods::check(&block);
        if block.trait_.is_some() {
            twins.push(quote! { #[doc(hidden)] fn device_attribute_on_the_impl() {} });
        }
        block.items.extend(twins.into_iter().map(ImplItem::Verbatim));
        return Ok(quote!(#block #check));
    };
    let (ty, (impl_generics, _, where_clause)) = (&block.self_ty, block.generics.split_for_impl());
    Ok(quote! {
        #block

        #[doc(hidden)]
        impl #impl_generics #krate::__private::twin::operators::#operator for #ty #where_clause {
            #(#twins)*
        }
    })
}

fn is_operator(name: &PathSegment) -> bool {
    let name = name.ident.to_string();
    OPERATOR_TRAITS.contains(&name.strip_suffix("Assign").unwrap_or(&name))
}

pub fn trait_definition(options: &Options, mut declaration: ItemTrait) -> Result<TokenStream> {
    let krate = &options.krate;
    let (mut twins, mut has_provided) = (Vec::new(), false);
    let (name, (_, type_generics, _)) = (&declaration.ident, declaration.generics.split_for_impl());
    let owner = quote!(<Self as #name #type_generics>);
    for item in &mut declaration.items {
        if let TraitItem::Fn(method) = item {
            if method.default.is_some() {
                force_inline(&mut method.attrs);
                has_provided = true;
            }
            // `Self: Sized` keeps the trait usable as a trait object.
            let mut signature = method.sig.clone();
            let bounds = &mut signature.generics.make_where_clause().predicates;
            bounds.push(parse_quote!(Self: ::core::marker::Sized));
            let (name, body) = (&signature.ident, method.default.as_ref());
            let twin = twin::associated(options, &Visibility::Inherited, name, &signature, body)?;
            let cfgs = cfg_attributes(&method.attrs);
            let entry_points = method_lookup::entry_points(krate, &owner, &signature, &cfgs);
            twins.push(TraitItem::Verbatim(quote!(#cfgs #twin #entry_points)));
            method
                .default
                .iter_mut()
                .for_each(|body| method_lookup::redirect(options, &signature, body));
        }
    }
    // An `impl` without `#[device]` could override a provided method, and the GPU would still run
    // the trait's twin. So such a trait requires a method that only `#[device]` generates.
    let body = if has_provided { quote!(;) } else { quote!({}) };
    twins.push(TraitItem::Verbatim(quote! {
        #[doc(hidden)]
        #[allow(dead_code)]
        fn device_attribute_on_the_impl() where Self: ::core::marker::Sized #body
    }));
    declaration.items.extend(twins);
    Ok(quote!(#declaration))
}

pub fn data_struct(krate: &Path, item: &ItemStruct) -> Result<TokenStream> {
    let mut generics = item.generics.clone();
    let bound: syn::TypeParamBound = parse_quote!(#krate::__private::Data);
    generics.type_params_mut().for_each(|param| param.bounds.push(bound.clone()));
    let (name, (impl_generics, type_generics, where_clause)) =
        (&item.ident, generics.split_for_impl());
    let members: Vec<_> = item.fields.members().collect();
    let types = item.fields.iter().map(|field| &field.ty);
    let fields: Vec<_> = types.map(|ty| at!(ty => <#ty as #krate::__private::Data>)).collect();
    let mark = hidden_methods::marker_name();
    let scalar_type = quote!(#krate::__private::twin::Type);
    let element = element::implement(krate, item, &generics);
    let equality =
        equality::derived(krate, &item.attrs, name, &generics, [&item.fields].into_iter());
    Ok(quote! {
        #item

        #element
        #equality

        impl #impl_generics #name #type_generics #where_clause {
            #[doc(hidden)]
            #[allow(dead_code)]
            pub const #mark: () = ();
        }

        unsafe impl #impl_generics #krate::__private::Data for #name #type_generics #where_clause {
            const SCALARS: usize = 0 #(+ #fields::SCALARS)*;

            #[inline]
            fn to_bits(&self, __sink: &mut impl ::core::ops::FnMut(#scalar_type, u64)) {
                #(#fields::to_bits(&self.#members, __sink);)*
            }

            #[inline]
            fn from_bits(__next: &mut impl ::core::ops::FnMut(#scalar_type) -> u64) -> Self {
                Self { #(#members: #fields::from_bits(__next),)* }
            }
        }
    })
}
