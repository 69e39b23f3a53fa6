//! The options in `#[kernel(..)]` and `#[device(..)]`.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::{Path, Result, Type};

use crate::attributes::{crate_path, default_crate_path};

pub struct Options {
    /// The path by which the output names Wakeline.
    pub krate: Path,
    /// The execution space of a functor that is not generic over one.
    pub space: Option<Type>,
}

pub fn parse(tokens: TokenStream) -> Result<Options> {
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
