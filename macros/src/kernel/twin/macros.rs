//! Translates the standard macros that a kernel can use. No others can be supported, because they
//! expand only after the twin has been generated.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Error, Expr, ExprLit, Lit, Macro, Result, Token};

use super::translator::{Purpose, Translator, operation};
use crate::kernel::syntax::{at, last_name};

pub fn is_panic(call: &Macro) -> bool {
    ["panic", "unreachable", "todo", "unimplemented"]
        .iter()
        .any(|name| last_name(&call.path) == name)
}

impl Translator {
    pub fn macro_call(&mut self, call: &Macro, purpose: Purpose) -> TokenStream {
        self.try_macro_call(call, purpose).unwrap_or_else(Error::into_compile_error)
    }

    fn try_macro_call(&mut self, call: &Macro, purpose: Purpose) -> Result<TokenStream> {
        let name = last_name(&call.path).to_string();
        let arguments = || call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let (ty, dummy) = (purpose.ty(), Purpose::Effect.dummy(call));
        let module = call.path.segments.iter().rev().nth(1).map(|it| it.ident.to_string());
        match name.as_str() {
            _ if module.is_some_and(|it| it != "std" && it != "core") => Err(Error::new_spanned(
                &call.path,
                format!(
                    "a kernel can use only the standard library's macros, and not another `{name}!`"
                ),
            )),
            "cfg" => Ok(self.expression(&syn::parse_quote!(const { #call }), purpose)),
            "matches" => {
                let subject_and_pattern = call.parse_body_with(|input: syn::parse::ParseStream| {
                    let (subject, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
                    let mut pattern: Vec<_> = input.parse::<TokenStream>()?.into_iter().collect();
                    pattern.pop_if(|last| last.to_string() == ",");
                    syn::parse2(quote!(match #subject { #(#pattern)* => true, _ => false }))
                });
                Ok(self.expression(&subject_and_pattern?, purpose))
            }
            _ if is_panic(call) => {
                let message = format_string(arguments()?.first())
                    .unwrap_or_else(|| format!("reached `{name}!()`"));
                Ok(at!(call => __twin::panic::<#ty>(#message)))
            }
            "assert" | "assert_eq" | "assert_ne" => {
                let check = self.assertion(call, &name, &arguments()?)?;
                Ok(at!(call => ({ #check; #dummy })))
            }
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let check = self.assertion(call, &name, &arguments()?)?;
                Ok(at!(call => ({ if ::core::cfg!(debug_assertions) { #check; } #dummy })))
            }
            _ => Err(Error::new_spanned(
                &call.path,
                format!(
                    "a kernel cannot use `{name}!`: it has assertions, panics, `matches!` and `cfg!`"
                ),
            )),
        }
    }

    fn assertion(
        &mut self,
        call: &Macro,
        name: &str,
        arguments: &Punctuated<Expr, Token![,]>,
    ) -> Result<TokenStream> {
        let mut arguments = arguments.iter();
        let mut next =
            || arguments.next().ok_or_else(|| Error::new_spanned(call, "too few arguments"));
        let (condition, written) = match name.rsplit_once('_') {
            Some((_, comparison @ ("eq" | "ne"))) => {
                let (left, right) = (next()?, next()?);
                let operator = if comparison == "eq" { quote!(==) } else { quote!(!=) };
                let condition =
                    operation(call, comparison, &[self.operand(left), self.operand(right)]);
                (condition, quote!(#left #operator #right))
            }
            _ => {
                let condition = next()?;
                (self.value(condition), quote!(#condition))
            }
        };
        let message = format_string(arguments.next())
            .unwrap_or_else(|| format!("assertion failed: {written}"));
        Ok(at!(call => __twin::assert(#condition, #message)))
    }
}

/// A format string as written. A fault on the GPU reports its message, but cannot format values
/// into it.
fn format_string(argument: Option<&Expr>) -> Option<String> {
    match argument? {
        Expr::Lit(ExprLit { lit: Lit::Str(format_string), .. }) => Some(format_string.value()),
        _ => None,
    }
}
