//! `#[derive(Event)]`.

mod ast;
mod attr;
mod expand;

use proc_macro2::TokenStream;

pub use attr::{crate_path, default_crate_path};

pub fn derive(item: TokenStream) -> TokenStream {
    let item = match syn::parse2(item) {
        Ok(item) => item,
        Err(error) => return error.into_compile_error(),
    };
    // A mistake does not stop the expansion, or each use of the type would be an error too.
    let mut errors = Vec::new();
    let mut output = expand::event(&ast::Input::new(&item, &mut errors));
    output.extend(errors.into_iter().map(syn::Error::into_compile_error));
    output
}
