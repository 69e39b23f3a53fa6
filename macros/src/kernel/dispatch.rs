//! The entry points of `#[kernel]` and `#[device]`, which choose the expansion for each kind of
//! item.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Item, Result};

use super::options::{self, Options};
use super::{atomic_path, device, enums, function, functor, view_struct};

pub fn expand_kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, |options, item| match item {
        Item::Fn(function) if options.space.is_none() => function::expand(&options, function),
        Item::Fn(_) => {
            Err(Error::new_spanned(options.space, "a kernel function runs on every space"))
        }
        Item::Impl(block) => functor::expand(&options, block),
        _ => Err(misplaced("`#[kernel]` goes on a function or an `impl` block")),
    })
}

pub fn expand_device(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, |options, item| match item {
        _ if options.space.is_some() => {
            Err(Error::new_spanned(options.space, "`#[device]` code runs on every space"))
        }
        Item::Fn(function) => device::function(&options, function),
        Item::Impl(block) => device::impl_block(&options, block),
        Item::Trait(declaration) => device::trait_definition(&options, declaration),
        Item::Struct(_) | Item::Enum(_) if options.fast_math.is_some() => Err(Error::new_spanned(
            options.fast_math,
            "`fast_math` goes on a function, a trait or an `impl` block",
        )),
        Item::Struct(views) if views.generics.lifetimes().next().is_some() => {
            view_struct::expand(&options.krate, &views)
        }
        Item::Struct(data) => device::data_struct(&options.krate, &data),
        Item::Enum(data) => enums::data_enum(&options.krate, &data),
        _ => Err(misplaced(
            "`#[device]` goes on a function, a struct, an enum, a trait or an `impl` block",
        )),
    })
}

fn misplaced(message: &str) -> Error {
    Error::new(proc_macro2::Span::call_site(), message)
}

/// If there is an error, the item is emitted unchanged beside it, so that code that uses the item
/// gives no further errors.
fn expand(
    options: TokenStream,
    item: TokenStream,
    expand: impl FnOnce(Options, Item) -> Result<TokenStream>,
) -> TokenStream {
    let expanded = options::parse(options).and_then(|options| {
        let mut item = syn::parse2(item.clone())?;
        let import_in_use = atomic_path::qualify_atomics(&options.krate, &mut item);
        let expanded = expand(options, item)?;
        Ok(quote!(#expanded #import_in_use))
    });
    expanded.unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#error #item)
    })
}
