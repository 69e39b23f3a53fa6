//! Expands `#[kernel]`: the function, its twin, `Body`, and the way to bind arguments.

use std::iter;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    Error, FnArg, GenericParam, Generics, Ident, ImplItem, ImplItemFn, ItemFn, ItemImpl, Pat, Path,
    Result, TypeParamBound, Visibility, WherePredicate, parse_quote,
};

use super::at_index::Names;
use super::signature::{self, Kernel, Passed, name_of};
use super::{Options, device, lookup, twin};

pub fn function(krate: &Path, function: ItemFn) -> Result<TokenStream> {
    let ItemFn { attrs, vis, sig, block, .. } = function;
    let kernel = signature::parse(krate, &sig, &block)?;
    let (name, generics) = (sig.ident.clone(), sig.generics.clone());
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let this = quote!(#name #type_generics);

    let (docs, mut attrs): (Vec<_>, _) =
        attrs.into_iter().partition(|attr| attr.path().is_ident("doc"));
    device::inline(&mut attrs);
    let call =
        syn::Signature { ident: format_ident!("call"), generics: Generics::default(), ..sig };
    let twin = twin::associated(krate, &name, &call, Some(&block))?;
    let mut call: ImplItemFn = parse_quote!(#(#attrs)* #vis #call #block);
    let native = native(krate, &kernel, &mut call);
    let body = body(krate, &kernel, &name, &generics, &this, &quote!(Self), &call.sig.ident);

    let space = Ident::new("__Space", Span::call_site());
    let mut with_space = generics.clone();
    with_space.params.push(parse_quote!(#space: #krate::__private::ExecutionSpace));
    let parameters = kernel.params.iter().map(|param| {
        let name = &param.name;
        match &param.passed {
            Passed::View { element, rank } => {
                quote!(#name: &#krate::__private::View<#element, #space, #rank>)
            }
            Passed::ByValue(ty) => quote!(#name: #ty),
        }
    });
    let arguments = nested(kernel.params.iter().map(|param| &param.name));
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

            #native

            #twin
        }

        #body
    })
}

pub fn functor(options: &Options, mut block: ItemImpl) -> Result<TokenStream> {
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
            let (twin, kernel) = tagged(&options.krate, &block, &space, method)?;
            items.push(ImplItem::Verbatim(twin));
            kernels.push(kernel);
        }
        items.push(item);
    }
    block.items = items;
    Ok(quote!(#block #(#kernels)*))
}

/// Takes the tag off a method. Gives its twin, and the items that make it a kernel.
fn tagged(
    krate: &Path,
    block: &ItemImpl,
    space: &TokenStream,
    method: &mut ImplItemFn,
) -> Result<(TokenStream, TokenStream)> {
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
    device::inline(&mut method.attrs);
    method.attrs.push(parse_quote!(#[allow(clippy::too_many_arguments)]));

    let (name, functor, generics) = (&method.sig.ident.clone(), &block.self_ty, &block.generics);
    let kernel = signature::parse(krate, &method.sig, &method.block)?;
    let twin = twin::associated(krate, name, &method.sig, Some(&method.block))?;
    let native = native(krate, &kernel, method);
    // With the functor and the tag as arguments, the type is no more public than they are.
    let this = quote!(#name<#functor, #tag>);
    let body = body(krate, &kernel, name, generics, &this, &quote!(<#functor>), name);
    let fields = nested(kernel.params.iter().map(|param| {
        let name = &param.name;
        match &param.passed {
            Passed::View { element, rank } => quote!({
                let view: &#krate::__private::View<#element, #space, #rank> = &self.#name;
                view
            }),
            Passed::ByValue(ty) => quote!(::core::convert::identity::<#ty>(self.#name)),
        }
    }));
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let conditions = device::conditions(&method.attrs);
    let items = quote! {
        #conditions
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
    let entries = lookup::entries(krate, &quote!(Self), &method.sig, &quote!(#conditions #vis));
    Ok((quote!(#native #conditions #twin #entries), items))
}

fn narrowed_name(function: &Ident) -> Ident {
    format_ident!("__narrowed_{}", function)
}

/// Prepares `function` for the CPU. If it has narrowed slices, its code moves to the function that
/// this gives, which takes a part of each.
fn native(krate: &Path, kernel: &Kernel, function: &mut ImplItemFn) -> Option<ImplItemFn> {
    lookup::redirect(krate, &function.sig, &mut function.block);
    let index = kernel.index_name.as_ref().filter(|_| kernel.has_narrowed())?;
    let mut narrowed = function.clone();
    narrowed.attrs.retain(|attr| !attr.path().is_ident("doc"));
    (narrowed.vis, narrowed.sig.ident) =
        (Visibility::Inherited, narrowed_name(&function.sig.ident));
    narrowed.attrs.push(parse_quote!(#[allow(non_snake_case)]));
    // The lints that they expect are in the code.
    function.attrs.retain(|attr| !attr.path().is_ident("expect"));

    let mut arguments = Vec::new();
    let inputs = iter::zip(&mut function.sig.inputs, &mut narrowed.sig.inputs).skip(1);
    for (param, inputs) in iter::zip(&kernel.params, inputs) {
        let (FnArg::Typed(outer), FnArg::Typed(inner)) = inputs else { continue };
        let name = &param.name;
        *outer.pat = parse_quote!(#name);
        arguments.push(match &param.passed {
            Passed::View { element, .. } if param.is_narrowed => {
                *inner.ty = parse_quote!(&#krate::__private::param::SlicePart<'_, #element>);
                Names { slice: name, index }.narrow(&mut narrowed.block);
                quote!(&#krate::__private::param::SlicePart { elements: #name, start: 0 })
            }
            _ => quote!(#name),
        });
    }
    let name = &narrowed.sig.ident;
    function.block = parse_quote!({ Self::#name(#index, #(#arguments),*) });
    Some(narrowed)
}

/// The type parameter that is bounded by `ExecutionSpace`.
fn space_parameter(generics: &Generics) -> Option<&dyn ToTokens> {
    let is_space = |bound: &TypeParamBound| {
        matches!(bound, TypeParamBound::Trait(bound)
            if bound.path.segments.last().is_some_and(|last| last.ident == "ExecutionSpace"))
    };
    let inline = generics.params.iter().find_map(|param| match param {
        GenericParam::Type(param) if param.bounds.iter().any(is_space) => Some(&param.ident as _),
        _ => None,
    });
    inline.or_else(|| {
        generics.where_clause.as_ref()?.predicates.iter().find_map(|predicate| match predicate {
            WherePredicate::Type(bounded) if bounded.bounds.iter().any(is_space) => {
                Some(&bounded.bounded_ty as _)
            }
            _ => None,
        })
    })
}

/// `impl Body for this`, by way of `owner::function` and its twin.
fn body(
    krate: &Path,
    kernel: &Kernel,
    name: &Ident,
    generics: &Generics,
    this: &TokenStream,
    owner: &TokenStream,
    function: &Ident,
) -> TokenStream {
    let Kernel { index, params, output, .. } = kernel;
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let markers = nested(params.iter().map(|param| &param.marker));
    let (name, twin) = (name.unraw().to_string(), twin::name(function));
    let function = if kernel.has_narrowed() { &narrowed_name(function) } else { function };
    let names = params.iter().map(|param| param.name.unraw().to_string());
    let arguments: Vec<_> =
        (0..params.len()).map(|position| format_ident!("__argument_{position}")).collect();
    let pattern = nested(arguments.iter());
    let passed = iter::zip(params, &arguments)
        .map(|(param, it)| if param.is_narrowed { quote!(#it) } else { quote!(*#it) });
    let traced = iter::repeat_n(quote!(__arguments.take()), 1 + params.len());
    quote! {
        unsafe impl #impl_generics #krate::__private::Body for #this #where_clause {
            type Index = #index;
            type Params = #markers;
            type Output = #output;

            const NAME: &'static str = #name;
            const PARAM_NAMES: &'static [&'static str] = &[#(#names),*];

            #[inline(always)]
            fn run(
                __index: #index,
                #pattern: &mut <Self::Params as #krate::__private::param::Param>::Host<'_>,
            ) -> Self::Output {
                #owner::#function(__index, #(#passed),*)
            }

            fn trace(
                __arguments: &mut #krate::__private::twin::Arguments,
            ) -> #krate::__private::twin::Val<Self::Output> {
                #owner::#twin(#(#traced),*)
            }
        }
    }
}

/// `(a, (b, (c, ())))`.
fn nested(items: impl DoubleEndedIterator<Item: ToTokens>) -> TokenStream {
    items.rev().fold(quote!(()), |rest, item| quote!((#item, #rest)))
}
