//! `#[kernel]` and `#[device]`.

/// Quotes tokens whose errors show at `$node`, and whose variables the user's code cannot see.
macro_rules! at {
    ($node:expr => $($tokens:tt)*) => {{
        let span = proc_macro2::Span::mixed_site().located_at(syn::spanned::Spanned::span(&$node));
        quote::quote_spanned!(span=> $($tokens)*)
    }};
}

mod at_index;
mod device;
mod launch;
mod lookup;
mod namesakes;
mod signature;
mod twin;

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{Error, Ident, Item, Path, Result, Type};

use crate::event::{crate_path, default_crate_path};

struct Options {
    krate: Path,
    /// The space of a functor that is not generic over one.
    space: Option<Type>,
}

pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, |options, item| match item {
        Item::Fn(function) if options.space.is_none() => launch::function(&options.krate, function),
        Item::Fn(_) => {
            Err(Error::new_spanned(options.space, "a kernel function runs on every space"))
        }
        Item::Impl(block) => launch::functor(&options, block),
        _ => Err(misplaced("`#[kernel]` goes on a function or an `impl` block")),
    })
}

pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, |Options { krate, space }, item| match item {
        _ if space.is_some() => {
            Err(Error::new_spanned(space, "`#[device]` code runs on every space"))
        }
        Item::Fn(function) => device::function(&krate, function),
        Item::Impl(block) => device::implementation(&krate, block),
        Item::Trait(declaration) => device::declaration(&krate, declaration),
        Item::Struct(data) => device::data(&krate, &data),
        _ => Err(misplaced("`#[device]` goes on a function, a struct, a trait or an `impl` block")),
    })
}

fn misplaced(message: &str) -> Error {
    Error::new(proc_macro2::Span::call_site(), message)
}

/// After an error the item stays as it was written, so that its users give no errors of their own.
fn expand(
    options: TokenStream,
    item: TokenStream,
    expand: impl FnOnce(Options, Item) -> Result<TokenStream>,
) -> TokenStream {
    let expanded = parse_options(options).and_then(|options| {
        let mut item = syn::parse2(item.clone())?;
        let import_in_use = namesakes::qualify_atomics(&options.krate, &mut item);
        let expanded = expand(options, item)?;
        Ok(quote!(#expanded #import_in_use))
    });
    expanded.unwrap_or_else(|error| {
        let error = error.into_compile_error();
        quote!(#error #item)
    })
}

fn parse_options(tokens: TokenStream) -> Result<Options> {
    let mut options = Options { krate: default_crate_path(), space: None };
    let parser = syn::meta::parser(|option| {
        if option.path.is_ident("crate") {
            options.krate = crate_path(&option)?;
        } else if option.path.is_ident("space") {
            options.space = Some(option.value()?.parse()?);
        } else {
            return Err(option.error(
                "unknown option: there are `crate = path` and, for a functor, `space = Type`",
            ));
        }
        Ok(())
    });
    parser.parse2(tokens)?;
    Ok(options)
}

/// `r#i` and `i` are one name.
fn is_same(a: &Ident, b: &Ident) -> bool {
    a.unraw() == b.unraw()
}
