//! Words the error for a call of a method that device code lacks.
//!
//! Device code calls a [generated name](super::method_lookup), so rustc would report that one. But
//! if a trait has the method and a bound of its `impl` does not hold, rustc shows the message of
//! that bound. So each function declares such a trait for each name that it calls. No type meets
//! the bound, so the trait never takes part in a call that compiles.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote_spanned};
use syn::ext::IdentExt;
use syn::{Ident, Path};

use super::syntax::is_same_name;

/// The names that a function calls, each with a name that is generated for it.
#[derive(Default)]
pub struct Called(Vec<(Ident, Vec<Ident>)>);

impl Called {
    /// Notes that the function calls `method`, and returns the name that `rename` gives it.
    pub fn note(&mut self, method: &Ident, rename: fn(&Ident) -> Ident) -> Ident {
        let at = self.0.iter().position(|(known, _)| is_same_name(known, method));
        let at = at.unwrap_or_else(|| {
            self.0.push((method.clone(), Vec::new()));
            self.0.len() - 1
        });
        let (generated, names) = (rename(method), &mut self.0[at].1);
        if !names.contains(&generated) {
            names.push(generated.clone());
        }
        generated
    }

    /// The items to declare in the function's body.
    pub fn explanations(&self, krate: &Path) -> TokenStream {
        // `#[diagnostic]` comes from a prelude, and has no path. Code that gives the path of the
        // crate may be in a module with no preludes.
        if !krate.segments.iter().map(|segment| &segment.ident).eq(["wakeline"]) {
            return TokenStream::new();
        }
        let explain = |(method, generated): &(Ident, Vec<Ident>)| {
            let (name, span) = (method.unraw(), Span::mixed_site().located_at(method.span()));
            let message = format!("a kernel cannot call `{name}` on `{{Self}}`");
            let module = format_ident!("__kernels_have_{name}", span = span);
            let methods = format_ident!("__kernels_call_{name}", span = span);
            // With `&mut self`, the bound is about exactly the receiver's type, lifetimes included.
            // Otherwise rustc does not show its message.
            quote_spanned! {span=>
                // In a module of its own, no item of the program's can hide `diagnostic`.
                #[allow(dead_code, non_snake_case, unreachable_pub)]
                mod #module {
                    #[diagnostic::on_unimplemented(
                        message = #message,
                        label = "not a method that kernels have",
                        note = "a method of your own needs `#[device]` on its `impl` block or its trait"
                    )]
                    pub trait Method {}
                }

                #[allow(dead_code, non_camel_case_types, non_snake_case)]
                trait #methods {
                    #(fn #generated(&mut self) {})*
                }

                impl<__T: ?::core::marker::Sized + #module::Method> #methods for __T {}
            }
        };
        self.0.iter().map(explain).collect()
    }
}
