//! Generates a twin's signature, and the code around its translated body.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{Attribute, Block, Error, FnArg, Ident, ItemFn, Receiver, ReceiverKind, Result};
use syn::{Safety, Signature, Visibility};

use super::call::callee;
use super::closure::is_called_once;
use super::translator::{Purpose, Translator, self_name};
use crate::kernel::options::Options;
use crate::kernel::syntax::{at, output_type, receiver_mode, turbofish};
use crate::kernel::{names, overflow, yielding};

/// The twin of a free function. Its first parameter tells it which function its caller's name resolves to, and
/// it checks that this is its own.
pub fn helper(options: &Options, function: &ItemFn) -> Result<TokenStream> {
    let ItemFn { vis, sig, block, .. } = function;
    translate(options, vis, &sig.ident, sig, Some(block), true)
}

/// The twin of an associated function, which error messages call `shown_as`. The twin of a method takes the
/// receiver like any other argument.
pub fn associated(
    options: &Options,
    vis: &Visibility,
    shown_as: &Ident,
    signature: &Signature,
    body: Option<&Block>,
) -> Result<TokenStream> {
    translate(options, vis, shown_as, signature, body, false)
}

fn translate(
    options: &Options,
    vis: &Visibility,
    shown_as: &Ident,
    signature: &Signature,
    body: Option<&Block>,
    is_helper: bool,
) -> Result<TokenStream> {
    let krate = &options.krate;
    check(signature, body)?;
    let (ident, generics, output) = (&signature.ident, &signature.generics, output_type(signature));
    let (mut name, mut parameters, mut check) = (names::twin(ident), TokenStream::new(), None);
    if is_helper {
        let arguments: Vec<_> = (0..signature.inputs.len()).map(names::argument).collect();
        let turbofish = turbofish(generics);
        let this = callee(&quote!(#ident #turbofish), &arguments);
        name = format_ident!("trace");
        parameters = at!(ident => __callee: #krate::__private::twin::Callee<#output>,);
        check = Some(at!(ident => __callee.require_same(#this);));
    }
    let mut translator = Translator::default();
    let mut bindings = TokenStream::new();
    for (position, input) in signature.inputs.iter().enumerate() {
        let argument = names::argument(position).into_token_stream();
        let ty = match input {
            FnArg::Receiver(receiver) => {
                let is_mutable = receiver.mutability.is_some();
                bindings.extend(translator.local(&self_name(), is_mutable, &argument));
                let (borrow, _) = receiver_mode(receiver);
                at!(receiver => #borrow Self)
            }
            FnArg::Typed(typed) => {
                let value = match is_called_once(&typed.ty, generics) {
                    true => at!(typed => __twin::consumed_by_calls(#argument)),
                    false => argument.clone(),
                };
                bindings.extend(translator.bind(&typed.pat, value));
                typed.ty.to_token_stream()
            }
        };
        parameters.extend(quote!(#argument: #krate::__private::twin::Val<#ty>,));
    }
    let where_clause = &generics.where_clause;
    let header = quote! {
        #[doc(hidden)]
        #[allow(unused, deprecated, non_snake_case, clippy::all, clippy::pedantic, clippy::nursery)]
        #vis fn #name #generics(#parameters) -> #krate::__private::twin::Val<#output> #where_clause
    };
    let Some(body) = body else { return Ok(quote!(#header;)) };

    let (shown_as, block) = (shown_as.unraw().to_string(), translator.block(body, Purpose::Value));
    let explanations = translator.called.explanations(krate);
    let is_const = signature.constness.is_some();
    let fast_math = match &options.fast_math {
        Some(is_on) => quote!(::core::option::Option::Some(#is_on)),
        None => quote!(::core::option::Option::None),
    };
    let checks_overflow = match overflow::is_checked_by_option() {
        true => quote!(true),
        false => quote!(::core::cfg!(debug_assertions)),
    };
    let last = at!(output => __return.close(__last));
    Ok(at!(output => #header {
        use #krate::__private::twin::{self as __twin, traits::*};
        #explanations
        #check
        let ::core::option::Option::Some(__call) =
            __twin::Call::enter(#shown_as, #is_const, #checks_overflow, #fast_math)
        else {
            return __twin::dummy::<#output>();
        };
        #bindings
        let __return = __twin::JumpTarget::<#output>::open();
        let __last: __twin::Val<#output> = #block;
        #last
    }))
}

/// Rejects the functions that cannot have a twin.
fn check(signature: &Signature, body: Option<&Block>) -> Result<()> {
    /// Finds `#[cfg]` attributes. The translation drops attributes, so the twin would keep code
    /// that the function has lost, and silently compute something else.
    struct CfgFinder(Result<()>);

    impl Visit<'_> for CfgFinder {
        fn visit_attribute(&mut self, attr: &Attribute) {
            if attr.path().is_ident("cfg") {
                self.0 = Err(Error::new_spanned(attr, "in a kernel, write `if cfg!(..)` instead"));
            }
        }

        fn visit_item(&mut self, _: &syn::Item) {}
    }

    if let Some(keyword) = &signature.asyncness {
        return Err(Error::new_spanned(keyword, "a kernel cannot be `async`"));
    }
    if let Safety::Unsafe(keyword) = &signature.safety {
        return Err(Error::new_spanned(keyword, "a kernel cannot be `unsafe`"));
    }
    if let Some(Receiver { kind: ReceiverKind::Typed(_, ty), .. }) = signature.receiver() {
        return Err(Error::new_spanned(ty, "write `self`, `&self` or `&mut self`"));
    }
    yielding::check(signature)?;
    let mut finder = CfgFinder(Ok(()));
    finder.visit_signature(signature);
    body.inspect(|body| finder.visit_block(body));
    finder.0
}
