//! `#[event_set]`. `ast` parses and validates the enum, and `expand` generates the output.

mod ast;
mod expand;

use proc_macro2::TokenStream;

pub fn event_set(options: TokenStream, item: TokenStream, krate: syn::Path) -> TokenStream {
    let mut errors = Vec::new();
    let mut output = match ast::Set::new(options, item.clone(), krate, &mut errors) {
        Some(set) => expand::set(&set),
        None => item,
    };
    output.extend(errors.into_iter().map(syn::Error::into_compile_error));
    output
}
