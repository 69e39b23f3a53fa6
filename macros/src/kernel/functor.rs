//! `#[kernel]` on an `impl` block, which makes the struct a *functor*: each method is a kernel that
//! is chosen by a tag type, and takes the struct's fields as its arguments.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Error, FnArg, Generics, ImplItem, ImplItemFn, ItemImpl, Pat, Result};
use syn::{TypeParamBound, Visibility, WherePredicate, parse_quote};

use super::options::Options;
use super::signature::{self, PassedAs};
use super::syntax::{force_inline, name_of, nested_pairs};
use super::{body, method_lookup, twin};
use crate::attributes::{cfg_attributes, path_ends_in};

pub fn expand(options: &Options, mut block: ItemImpl) -> Result<TokenStream> {
    if let Some((name, _)) = &block.trait_ {
        return Err(Error::new_spanned(name, "`#[kernel]` goes on an `impl` block with no trait"));
    }
    if let Some(lifetime) = block.generics.lifetimes().next() {
        let advice = "a functor takes no lifetime: let it own its views, which are shared handles";
        return Err(Error::new_spanned(lifetime, advice));
    }
    let space = match (&options.space, space_parameter(&block.generics)) {
        (Some(space), _) => space.to_token_stream(),
        (None, Some(parameter)) => parameter.to_token_stream(),
        (None, None) => {
            let advice =
                "name the views' space: `impl<E: ExecutionSpace>`, or `#[kernel(space = Cpu)]`";
            return Err(Error::new_spanned(&block.self_ty, advice));
        }
    };
    let (mut items, mut kernels) = (Vec::new(), Vec::new());
    for mut item in std::mem::take(&mut block.items) {
        if let ImplItem::Fn(method) = &mut item {
            let (twin, kernel) = expand_method(options, &block, &space, method)?;
            items.push(ImplItem::Verbatim(twin));
            kernels.push(kernel);
        }
        items.push(item);
    }
    block.items = items;
    Ok(quote!(#block #(#kernels)*))
}

/// Removes the tag parameter from `method`. Returns the items to add to the `impl` block, such as
/// the twin, and the items to put after it, which make the method a kernel.
fn expand_method(
    options: &Options,
    block: &ItemImpl,
    space: &TokenStream,
    method: &mut ImplItemFn,
) -> Result<(TokenStream, TokenStream)> {
    let krate = &options.krate;
    let is_ours =
        |it: &&Attribute| ["kernel", "device"].iter().any(|name| path_ends_in(it.path(), name));
    if let Some(attribute) = method.attrs.iter().find(is_ours) {
        let advice = "the attribute on the `impl` block covers this method; for other options, give the \
            method an `impl` block of its own";
        return Err(Error::new_spanned(attribute, advice));
    }
    let is_unused = |pattern: &Pat| {
        matches!(pattern, Pat::Wild(_))
            || name_of(pattern).is_some_and(|name| name.to_string().starts_with('_'))
    };
    let tag = match method.sig.inputs.first() {
        Some(FnArg::Typed(tag)) if is_unused(&tag.pat) => tag.ty.clone(),
        _ => {
            let expected = "a functor's kernel takes a tag, an index and fields, as in \
                `fn step(_: Step, i: usize, u: &mut f64)`; other methods go in another `impl` block";
            return Err(Error::new_spanned(&method.sig.ident, expected));
        }
    };
    if let Some(parameter) = method.sig.generics.params.first() {
        return Err(Error::new_spanned(parameter, "put this parameter on the `impl` block"));
    }
    method.sig.inputs = method.sig.inputs.iter().skip(1).cloned().collect();
    force_inline(&mut method.attrs);
    method.attrs.push(parse_quote!(#[allow(clippy::too_many_arguments)]));

    let (name, functor, generics) = (&method.sig.ident.clone(), &block.self_ty, &block.generics);
    let kernel = signature::parse(krate, &method.sig, &method.block)?;
    let twin =
        twin::associated(options, &Visibility::Inherited, name, &method.sig, Some(&method.block))?;
    let narrowed = body::prepare_for_cpu(options, &kernel, method);
    // The functor and the tag are generic arguments of the kernel's type, so that it is no more
    // public than they are.
    let this = quote!(#name<#functor, #tag>);
    let body = body::implement(krate, &kernel, name, generics, &this, &quote!(<#functor>), name);
    let fields = nested_pairs(kernel.params.iter().map(|param| {
        let name = &param.name;
        match &param.passed {
            PassedAs::View { element, rank } => quote!({
                let view: &#krate::__private::View<#element, #space, #rank> = &self.#name;
                view
            }),
            PassedAs::Segments(element) => quote!({
                let (values, offsets): &(#krate::__private::View<#element, #space>, _) = &self.#name;
                (values, offsets)
            }),
            PassedAs::Tiles { element, rank } => quote!({
                let (view, extents): &(#krate::__private::View<#element, #space, #rank>, _) = &self.#name;
                (view, *extents)
            }),
            PassedAs::Team => quote!(()),
            PassedAs::Struct(_) => quote!(&self.#name),
            PassedAs::ByValue(ty) => quote!(::core::convert::identity::<#ty>(self.#name)),
        }
    }));
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let cfgs = cfg_attributes(&method.attrs);
    let items = quote! {
        #cfgs
        const _: () = {
            #[allow(non_camel_case_types)]
            pub struct #name<Functor, Tag>(::core::marker::PhantomData<fn() -> (Functor, Tag)>);

            #body

            impl #impl_generics #krate::__private::Functor<#tag> for #functor #where_clause {
                type Kernel = #krate::__private::Bound<#this, #space>;

                #[inline]
                fn kernel(&self, _: #tag) -> Self::Kernel {
                    #krate::__private::Bound::new(#fields)
                }
            }
        };
    };
    let vis = &method.vis;
    let entry_points =
        method_lookup::entry_points(krate, &quote!(Self), &method.sig, &quote!(#cfgs #vis));
    Ok((quote!(#narrowed #cfgs #twin #entry_points), items))
}

/// The type parameter that is bounded by `ExecutionSpace`.
fn space_parameter(generics: &Generics) -> Option<&dyn ToTokens> {
    let is_space = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(it) if path_ends_in(&it.path, "ExecutionSpace"));
    let in_list = generics.type_params().find(|param| param.bounds.iter().any(is_space));
    in_list.map(|param| &param.ident as _).or_else(|| {
        generics.where_clause.as_ref()?.predicates.iter().find_map(|predicate| match predicate {
            WherePredicate::Type(bounded) if bounded.bounds.iter().any(is_space) => {
                Some(&bounded.bounded_ty as _)
            }
            _ => None,
        })
    })
}
