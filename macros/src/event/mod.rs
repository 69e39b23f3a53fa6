//! `#[derive(Event)]`. `ast` and `attr` parse the type. `expand`, `partial` and `matcher` each
//! generate one part of the output.

mod ast;
mod attr;
mod expand;
mod matcher;
mod partial;

use proc_macro2::TokenStream;
use syn::{Data, DeriveInput, Error, Path};

/// `krate` is the path by which the output names Wakeline, unless an option gives another.
pub fn derive(item: TokenStream, krate: Path) -> TokenStream {
    let item: DeriveInput = match syn::parse2(item) {
        Ok(item) => item,
        Err(error) => return error.into_compile_error(),
    };
    if let Data::Union(union) = &item.data {
        let message = "a union cannot be an event: use a struct or an enum";
        return Error::new(union.union_token.span, message).into_compile_error();
    }
    // Errors are collected and the expansion goes on. Otherwise each use of the type would be an
    // error too.
    let mut errors = Vec::new();
    let input = ast::Input::new(&item, krate, &mut errors);
    let mut output = expand::event(&input);
    output.extend([partial::partial(&input), matcher::builder_items(&input)]);
    output.extend(errors.into_iter().map(Error::into_compile_error));
    output
}
