//! Helpers for the attributes and options that several macros read.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Path, Result, parse_quote};

/// The path by which generated code names Wakeline, unless `crate = path` gives another.
pub fn default_crate_path() -> Path {
    parse_quote!(::wakeline)
}

/// Parses the value of the option `crate = path`.
pub fn crate_path(option: &ParseNestedMeta) -> Result<Path> {
    let path = option.value().and_then(Path::parse_mod_style);
    path.map_err(|error| {
        Error::new(error.span(), "write a path with no quotes: `crate = my::path`")
    })
}

/// The `#[cfg]` attributes among `attrs`, for generated items that must share them.
pub fn cfg_attributes(attrs: &[Attribute]) -> TokenStream {
    let cfgs = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    cfgs.map(ToTokens::to_token_stream).collect()
}

/// Whether the last segment of `path` is `name`. A macro cannot resolve names, so this is how it
/// recognises a trait or an attribute under any import.
pub fn path_ends_in(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}
