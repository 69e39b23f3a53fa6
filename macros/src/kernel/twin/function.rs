//! A twin's signature, and the frame around its body.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{
    Attribute, Block, ConstParam, Error, FnArg, GenericParam, Generics, Ident, Path, Receiver,
    ReceiverKind, Result, ReturnType, Safety, Signature, TypeParam, Visibility,
};

use super::{Translator, Want, call, self_name};

/// A function's twin, as an associated item.
pub struct Twin(TokenStream);

impl Twin {
    pub fn visible(&self, visibility: &Visibility) -> TokenStream {
        let function = &self.0;
        quote! {
            #[doc(hidden)]
            #[allow(unused, deprecated, non_snake_case, clippy::all, clippy::pedantic, clippy::nursery)]
            #visibility #function
        }
    }
}

impl ToTokens for Twin {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.visible(&Visibility::Inherited));
    }
}

/// The name of the twin of a method or an associated function.
pub fn name(function: &Ident) -> Ident {
    format_ident!("trace_{}", function, span = function.span())
}

/// The name by which a method call reaches a twin.
pub fn method_name(function: &Ident) -> Ident {
    format_ident!("__method_{}", function, span = function.span())
}

/// What stands before `self`, and the method of `Receiver` that gives such a `self`.
pub fn passing(receiver: &Receiver) -> (TokenStream, TokenStream) {
    match receiver.kind {
        ReceiverKind::Reference(.., None) => (quote!(&), quote!(by_reference)),
        ReceiverKind::Reference(..) => (quote!(&mut), quote!(by_mutable_reference)),
        _ => (quote!(), quote!(by_value)),
    }
}

/// Passes a function's type and const parameters on.
pub fn turbofish(generics: &Generics) -> TokenStream {
    let names = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(TypeParam { ident, .. })
        | GenericParam::Const(ConstParam { ident, .. }) => Some(ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(::<#(#names),*>)
}

pub fn output_type(signature: &Signature) -> TokenStream {
    match &signature.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) => ty.to_token_stream(),
    }
}

/// The twin of a function outside any `impl`. It first takes what its name means to the caller.
pub fn helper(krate: &Path, signature: &Signature, body: &Block) -> Result<Twin> {
    let (name, output) = (&signature.ident, output_type(signature));
    let generics = turbofish(&signature.generics);
    let arguments: Vec<_> = (0..signature.inputs.len()).map(argument).collect();
    let this = call::callee(&quote!(#name #generics), &arguments);
    let lead = Lead {
        parameters: at!(name => __callee: #krate::__private::twin::Callee<#output>,),
        check: at!(name => __callee.must_be(#this);),
    };
    translate(krate, name, &format_ident!("trace"), signature, lead, Some(body))
}

/// The twin of an associated function. A method's takes its receiver like any other argument.
pub fn associated(
    krate: &Path,
    shown_as: &Ident,
    signature: &Signature,
    body: Option<&Block>,
) -> Result<Twin> {
    translate(krate, shown_as, &name(&signature.ident), signature, Lead::default(), body)
}

/// What a twin takes ahead of the function's own arguments.
#[derive(Default)]
struct Lead {
    parameters: TokenStream,
    /// Statements that come before all others.
    check: TokenStream,
}

pub fn argument(position: usize) -> Ident {
    format_ident!("__argument_{position}", span = Span::mixed_site())
}

fn translate(
    krate: &Path,
    shown_as: &Ident,
    name: &Ident,
    signature: &Signature,
    lead: Lead,
    body: Option<&Block>,
) -> Result<Twin> {
    check(signature, body)?;
    let mut translator = Translator::default();
    let Lead { mut parameters, check } = lead;
    let mut bindings = TokenStream::new();
    for (position, input) in signature.inputs.iter().enumerate() {
        let argument = argument(position).into_token_stream();
        let ty = match input {
            FnArg::Receiver(receiver) => {
                let is_mutable = receiver.mutability.is_some();
                bindings.extend(translator.local(&self_name(), is_mutable, &argument));
                let (borrow, _) = passing(receiver);
                at!(receiver => #borrow Self)
            }
            FnArg::Typed(typed) => {
                bindings.extend(translator.bind(&typed.pat, argument.clone()));
                typed.ty.to_token_stream()
            }
        };
        parameters.extend(quote!(#argument: #krate::__private::twin::Val<#ty>,));
    }
    let (generics, output) = (&signature.generics, output_type(signature));
    let where_clause = &generics.where_clause;
    let header = quote!(fn #name #generics(#parameters) -> #krate::__private::twin::Val<#output> #where_clause);
    let Some(body) = body else { return Ok(Twin(quote!(#header;))) };

    let (shown_as, block) = (shown_as.unraw().to_string(), translator.block(body, Want::Value));
    let is_const = signature.constness.is_some();
    let last = at!(output => __return.close(__last));
    Ok(Twin(at!(output => #header {
        use #krate::__private::twin::{self as __twin, traits::*};
        #check
        let ::core::option::Option::Some(__call) =
            __twin::Call::enter(#shown_as, #is_const, ::core::cfg!(debug_assertions))
        else {
            return __twin::nothing::<#output>();
        };
        #bindings
        let __return = __twin::Exit::<#output>::open();
        let __last: __twin::Val<#output> = #block;
        #last
    })))
}

fn check(signature: &Signature, body: Option<&Block>) -> Result<()> {
    /// A twin that kept what `#[cfg]` takes out would silently compute something else.
    struct Conditions(Result<()>);

    impl Visit<'_> for Conditions {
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
    let mut conditions = Conditions(Ok(()));
    conditions.visit_signature(signature);
    body.inspect(|body| conditions.visit_block(body));
    conditions.0
}
