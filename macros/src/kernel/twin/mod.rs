//! Translates a function into its twin, which records the function's steps as a shader.
//!
//! The translation is of syntax alone. Each expression of type `T` becomes one of type `Val<T>`,
//! and rustc does the rest. What has no translation becomes a `compile_error!` in its place.

mod assignment;
mod call;
mod control;
mod expression;
mod function;
mod macros;
mod pattern;
mod statement;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Ident};

pub use call::{closure_in, is_associated};
pub use control::is_adaptor;
pub use expression::bare;
pub use function::{
    argument, associated, helper, method_name, name, output_type, passing, turbofish,
};

/// A twin takes the handle of `self` as an ordinary parameter.
fn self_name() -> Ident {
    Ident::new("__self", Span::mixed_site())
}

/// What an expression is evaluated for.
#[derive(Clone, Copy, PartialEq)]
enum Want {
    Value,
    /// Its translation is then a `Val<()>`, so one that never finishes still has a known type.
    Effect,
}

impl Want {
    fn ty(self) -> TokenStream {
        if self == Self::Effect { quote!(()) } else { quote!(_) }
    }

    fn nothing(self, node: &dyn ToTokens) -> TokenStream {
        let ty = self.ty();
        at!(node => __twin::nothing::<#ty>())
    }
}

#[derive(Default)]
struct Translator {
    /// The variables in scope. Any other name is a constant.
    locals: Vec<Ident>,
    /// The loops and labelled blocks around the current expression.
    targets: Vec<control::Target>,
    temporaries: u32,
}

/// An error in the place of an expression, which keeps rustc quiet about what uses it.
fn refuse(node: &dyn ToTokens, message: &str) -> TokenStream {
    Error::new_spanned(node, message).into_compile_error()
}

impl Translator {
    fn temporary(&mut self) -> Ident {
        self.temporaries += 1;
        format_ident!("__{}", self.temporaries, span = Span::mixed_site())
    }

    fn scoped<R>(&mut self, inside: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.locals.len();
        let result = inside(self);
        self.locals.truncate(outer);
        result
    }

    fn local(&mut self, name: &Ident, is_mutable: bool, value: &TokenStream) -> TokenStream {
        self.locals.push(name.clone());
        if is_mutable {
            at!(name => let #name = __twin::Val::variable(#value);)
        } else {
            at!(name => let #name = #value;)
        }
    }
}
