//! Translates a function into its twin, which records the function's steps as a shader.
//!
//! The translation is of syntax alone. Each expression of type `T` becomes one of type `Val<T>`,
//! and rustc does the rest. What has no translation becomes a `compile_error!` in its place.

mod assignment;
mod call;
mod control;
mod expression;
mod macros;
mod pattern;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::{
    Attribute, Block, ConstParam, Error, FnArg, GenericParam, Ident, Local, Pat, Path, Receiver,
    ReceiverKind, Result, ReturnType, Safety, Signature, Stmt, TypeParam, Visibility,
};

use expression::may_be_reference;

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

pub fn output_type(signature: &Signature) -> TokenStream {
    match &signature.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, ty) => ty.to_token_stream(),
    }
}

/// The twin of a function outside any `impl`. It first takes what its name means to the caller.
pub fn helper(krate: &Path, signature: &Signature, body: &Block) -> Result<Twin> {
    let (name, output) = (&signature.ident, output_type(signature));
    let generics = signature.generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(TypeParam { ident, .. })
        | GenericParam::Const(ConstParam { ident, .. }) => Some(ident),
        GenericParam::Lifetime(_) => None,
    });
    let arguments: Vec<_> = (0..signature.inputs.len()).map(argument).collect();
    let this = call::callee(&quote!(#name::<#(#generics),*>), &arguments);
    let lead = Lead {
        parameters: at!(name => __callee: #krate::kernel::twin::Callee<#output>,),
        check: at!(name => __callee.must_be(#this);),
        ..Lead::default()
    };
    translate(krate, name, &format_ident!("trace"), signature, lead, Some(body))
}

/// The twin of an associated function. A method's takes a stand-in as `&self`, then the traced
/// receiver.
pub fn associated(
    krate: &Path,
    shown_as: &Ident,
    signature: &Signature,
    body: Option<&Block>,
) -> Result<Twin> {
    let lead = signature.receiver().map(|receiver| {
        let take = match receiver.kind {
            ReceiverKind::Reference(.., None) => quote!(by_reference),
            ReceiverKind::Reference(..) => quote!(by_mutable_reference),
            _ => quote!(by_value),
        };
        let parameters = at!(receiver => &self, __receiver: #krate::kernel::twin::Receiver<Self>,);
        Lead { parameters, receiver: at!(receiver => __receiver.#take()), ..Lead::default() }
    });
    translate(krate, shown_as, &name(&signature.ident), signature, lead.unwrap_or_default(), body)
}

/// The twin of an operator's method, which takes its receiver like any other operand.
pub fn operator(krate: &Path, signature: &Signature, body: &Block) -> Result<Twin> {
    let lead = signature.receiver().map(|receiver| {
        let ty = match receiver.kind {
            ReceiverKind::Reference(..) => quote!(&mut Self),
            _ => quote!(Self),
        };
        let parameters = at!(receiver => __receiver: #krate::kernel::twin::Val<#ty>,);
        Lead { parameters, receiver: at!(receiver => __receiver), ..Lead::default() }
    });
    let method = &signature.ident;
    translate(krate, method, &name(method), signature, lead.unwrap_or_default(), Some(body))
}

/// What a twin takes ahead of the function's own arguments.
#[derive(Default)]
struct Lead {
    parameters: TokenStream,
    /// The way from them to the handle of `self`.
    receiver: TokenStream,
    /// Statements that come before all others.
    check: TokenStream,
}

fn argument(position: usize) -> Ident {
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
    let Lead { mut parameters, receiver, check } = lead;
    let mut bindings = TokenStream::new();
    for (position, input) in signature.inputs.iter().enumerate() {
        match input {
            FnArg::Receiver(Receiver { mutability, .. }) => {
                bindings.extend(translator.local(&self_name(), mutability.is_some(), &receiver));
            }
            FnArg::Typed(typed) => {
                let (argument, ty) = (argument(position), &typed.ty);
                parameters.extend(quote!(#argument: #krate::kernel::twin::Val<#ty>,));
                bindings.extend(translator.bind(&typed.pat, argument.to_token_stream()));
            }
        }
    }
    let (generics, output) = (&signature.generics, output_type(signature));
    let where_clause = &generics.where_clause;
    let header =
        quote!(fn #name #generics(#parameters) -> #krate::kernel::twin::Val<#output> #where_clause);
    let Some(body) = body else { return Ok(Twin(quote!(#header;))) };

    let (shown_as, block) = (shown_as.unraw().to_string(), translator.block(body, Want::Value));
    let last = at!(output => __return.close(__last));
    Ok(Twin(at!(output => #header {
        use #krate::kernel::twin::{self as __twin, traits::*};
        #check
        let ::core::option::Option::Some(__call) =
            __twin::Call::enter(#shown_as, ::core::cfg!(debug_assertions))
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

/// In a twin, `self` is the stand-in.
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

fn is_device(attribute: &syn::Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == "device")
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

    fn block(&mut self, block: &Block, want: Want) -> TokenStream {
        self.scoped(|this| {
            let (last, statements) = match block.stmts.split_last() {
                Some((last @ Stmt::Expr(_, None), rest)) => (Some(last), rest),
                Some((last @ Stmt::Macro(call), rest)) if call.semi_token.is_none() => {
                    (Some(last), rest)
                }
                _ => (None, &block.stmts[..]),
            };
            let statements: TokenStream =
                statements.iter().map(|statement| this.statement(statement)).collect();
            let last = match last {
                Some(Stmt::Expr(last, _)) => this.expression(last, want),
                Some(Stmt::Macro(last)) => this.macro_call(&last.mac, want),
                _ => want.nothing(block),
            };
            at!(block => { #statements #last })
        })
    }

    fn statement(&mut self, statement: &Stmt) -> TokenStream {
        let effect = match statement {
            // Its calls would be refused too, but less clearly.
            Stmt::Item(syn::Item::Fn(inner)) if !inner.attrs.iter().any(is_device) => {
                return refuse(&inner.sig.ident, "mark a function inside a kernel `#[device]`");
            }
            Stmt::Item(item) => return item.to_token_stream(),
            Stmt::Local(local) => return self.declaration(local),
            Stmt::Expr(expression, _) => self.expression(expression, Want::Effect),
            Stmt::Macro(call) => self.macro_call(&call.mac, Want::Effect),
        };
        quote!(let _ = #effect;)
    }

    fn declaration(&mut self, local: &Local) -> TokenStream {
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            pattern => (pattern, None),
        };
        let is_coerced =
            ty.is_some() && local.init.as_ref().is_some_and(|it| may_be_reference(&it.expr));
        let value = match &local.init {
            Some(syn::LocalInit { diverge: Some((keyword, _)), .. }) => {
                refuse(keyword, "a kernel cannot use `let .. else`: use `match`")
            }
            Some(init) if is_coerced => self.coerced(&init.expr),
            Some(init) => self.value(&init.expr),
            None if matches!(pattern, Pat::Ident(_)) => at!(pattern => __twin::Val::unset()),
            None => refuse(pattern, "declare these one by one, or give them a value here"),
        };
        let (name, ty) = (self.temporary(), ty.map(|ty| at!(ty => : __twin::Val<#ty>)));
        let bindings = self.bind(pattern, name.to_token_stream());
        // A coercion that was refused leaves a handle that does not fit its type.
        let unless_refused =
            is_coerced.then(|| at!(local => if __twin::is_refused() { return __twin::nothing(); }));
        quote!(let #name #ty = #value; #unless_refused #bindings)
    }
}
