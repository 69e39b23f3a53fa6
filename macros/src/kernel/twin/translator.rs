//! The state of a translation, and the helpers that all its parts use.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Ident};

use crate::kernel::syntax::at;
use crate::kernel::unknown_methods::Called;

/// A twin takes the `Val` of `self` as an ordinary parameter with this name.
pub fn self_name() -> Ident {
    Ident::new("__self", Span::mixed_site())
}

/// A loop or a labelled block, which a `break` can leave.
pub struct BreakTarget {
    /// Its label, or a generated name if it has none.
    pub name: Ident,
    pub is_loop: bool,
    pub purpose: Purpose,
}

/// Whether an expression's value is used.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Value,
    /// The value is dropped. The translation is then a `Val<()>`, so that an expression that never
    /// finishes, such as `return`, still has a known type.
    Effect,
}

impl Purpose {
    pub fn ty(self) -> TokenStream {
        if self == Self::Effect { quote!(()) } else { quote!(_) }
    }

    /// A value of the right type that is never looked at.
    pub fn dummy(self, node: &dyn ToTokens) -> TokenStream {
        let ty = self.ty();
        at!(node => __twin::dummy::<#ty>())
    }
}

#[derive(Default)]
pub struct Translator {
    /// The variables in scope. Any other name is a constant.
    pub locals: Vec<Ident>,
    /// The loops and labelled blocks around the current expression.
    pub targets: Vec<BreakTarget>,
    /// Whether the innermost function or closure has had a `return` or a `?`.
    pub has_return: bool,
    /// The parameters of closures whose types rustc does not know yet while it checks the body.
    /// Nothing can be looked up on those, so they are taken not to be references.
    pub untyped: Vec<Ident>,
    pub called: Called,
    temporaries: u32,
}

/// An error that stands in for an expression, so that rustc reports nothing more about the code
/// that uses it.
pub fn compile_error(node: &dyn ToTokens, message: &str) -> TokenStream {
    Error::new_spanned(node, message).into_compile_error()
}

impl Translator {
    pub fn temporary(&mut self) -> Ident {
        self.temporaries += 1;
        format_ident!("__{}", self.temporaries, span = Span::mixed_site())
    }

    /// Runs `inside`, and then forgets the variables that it declared.
    pub fn scoped<R>(&mut self, inside: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.locals.len();
        let result = inside(self);
        self.locals.truncate(outer);
        result
    }

    /// Declares a variable, and returns its `let` statement.
    pub fn local(&mut self, name: &Ident, is_mutable: bool, value: &TokenStream) -> TokenStream {
        self.locals.push(name.clone());
        if is_mutable {
            at!(name => let #name = __twin::Val::variable(#value);)
        } else {
            at!(name => let #name = #value;)
        }
    }
}

/// A call of a function in `__twin::operators`, whose errors point at `node`.
pub fn operation(node: &dyn ToTokens, function: &str, operands: &[TokenStream]) -> TokenStream {
    let function = Ident::new(function, syn::spanned::Spanned::span(&node));
    at!(node => __twin::operators::#function(#(#operands),*))
}
