//! What `#[kernel]` generates for functions and functors alike: the CPU's code and `impl Body`.

use std::iter;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{FnArg, Generics, Ident, ImplItemFn, Path, Visibility, parse_quote};

use super::narrowing::SliceAccess;
use super::options::Options;
use super::signature::{KernelSignature, PassedAs};
use super::syntax::nested_pairs;
use super::{method_lookup, names};

fn narrowed_name(function: &Ident) -> Ident {
    format_ident!("__narrowed_{}", function)
}

/// Rewrites `function` for the CPU. If it has [narrowed](super::narrowing) slices, its body moves
/// to a new function that takes a part of each. That function is returned, and `function` calls it.
pub fn prepare_for_cpu(
    options: &Options,
    kernel: &KernelSignature,
    function: &mut ImplItemFn,
) -> Option<ImplItemFn> {
    let krate = &options.krate;
    method_lookup::redirect(options, &function.sig, &mut function.block);
    let index = kernel.index_name.as_ref().filter(|_| kernel.has_narrowed())?;
    let mut narrowed = function.clone();
    narrowed.attrs.retain(|attr| !attr.path().is_ident("doc"));
    (narrowed.vis, narrowed.sig.ident) =
        (Visibility::Inherited, narrowed_name(&function.sig.ident));
    narrowed.attrs.push(parse_quote!(#[allow(non_snake_case)]));
    // The lints that an `#[expect]` names now fire in the new function.
    function.attrs.retain(|attr| !attr.path().is_ident("expect"));

    let mut arguments = Vec::new();
    let inputs = iter::zip(&mut function.sig.inputs, &mut narrowed.sig.inputs).skip(1);
    for (param, inputs) in iter::zip(&kernel.params, inputs) {
        let (FnArg::Typed(outer), FnArg::Typed(inner)) = inputs else { continue };
        let name = &param.name;
        *outer.pat = parse_quote!(#name);
        arguments.push(match &param.passed {
            PassedAs::View { element, .. } if param.is_narrowed => {
                *inner.ty = parse_quote!(&#krate::__private::param::SlicePart<'_, #element>);
                SliceAccess { slice: name, index }.narrow(&mut narrowed.block);
                quote!(&#krate::__private::param::SlicePart { elements: #name, start: 0 })
            }
            _ => quote!(#name),
        });
    }
    let name = &narrowed.sig.ident;
    function.block = parse_quote!({ Self::#name(#index, #(#arguments),*) });
    Some(narrowed)
}

/// Generates `impl Body for this`, whose methods call `owner::function` and its twin.
pub fn implement(
    krate: &Path,
    kernel: &KernelSignature,
    name: &Ident,
    generics: &Generics,
    this: &TokenStream,
    owner: &TokenStream,
    function: &Ident,
) -> TokenStream {
    let KernelSignature { index, params, output, .. } = kernel;
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let markers = nested_pairs(params.iter().map(|param| &param.marker));
    let (name, twin) = (name.unraw().to_string(), names::twin(function));
    let function = if kernel.has_narrowed() { &narrowed_name(function) } else { function };
    let param_names = params.iter().map(|param| param.name.unraw().to_string());
    let arguments: Vec<_> =
        (0..params.len()).map(|position| format_ident!("__argument_{position}")).collect();
    let pattern = nested_pairs(arguments.iter());
    let passed = iter::zip(params, &arguments)
        .map(|(param, it)| if param.is_lent { quote!(#it) } else { quote!(*#it) });
    let traced = params.iter().map(|param| param.traced());
    quote! {
        unsafe impl #impl_generics #krate::__private::Body for #this #where_clause {
            type Index = #index;
            type Params = #markers;
            type Output = #output;

            const NAME: &'static str = #name;
            const PARAM_NAMES: &'static [&'static str] = &[#(#param_names),*];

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
                #owner::#twin(__arguments.take(), #(#traced),*)
            }
        }
    }
}
