//! The options in `#[kernel(..)]` and `#[device(..)]`.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::{LitBool, Path, Result, Token, Type};

use crate::attributes::{crate_path, default_crate_path};

#[derive(Clone)]
pub struct Options {
    /// The path by which the output names Wakeline.
    pub krate: Path,
    /// The execution space of a functor that is not generic over one.
    pub space: Option<Type>,
    /// What `fast_math` is set to, if it is written.
    pub fast_math: Option<LitBool>,
}

impl Options {
    pub fn is_fast(&self) -> bool {
        self.fast_math.as_ref().is_some_and(LitBool::value)
    }
}

pub fn parse(tokens: TokenStream) -> Result<Options> {
    let mut options = Options { krate: default_crate_path(), space: None, fast_math: None };
    let parser = syn::meta::parser(|option| {
        if option.path.is_ident("crate") {
            options.krate = crate_path(&option)?;
        } else if option.path.is_ident("space") {
            options.space = Some(option.value()?.parse()?);
        } else if let Some(name) = option.path.get_ident().filter(|name| *name == "fast_math") {
            options.fast_math = Some(match option.input.peek(Token![=]) {
                true => option.value()?.parse()?,
                false => LitBool::new(true, name.span()),
            });
        } else {
            return Err(option.error(
                "unknown option: there are `fast_math`, `crate = path` and, for a functor, `space = Type`",
            ));
        }
        Ok(())
    });
    parser.parse2(tokens)?;
    Ok(options)
}
