//! Makes the CPU's code and the twin call the same method.
//!
//! A macro cannot ask which function `x.scale()` resolves to. So both call generated names, the
//! method's *entry points*. The CPU's code calls `x.__device_scale()`, and the twin calls
//! `__method_scale` on a placeholder value of `x`'s type. The two are always declared together and
//! take `self` in the same way, so rustc's two lookups agree. A method without `#[device]` has
//! neither name, so device code cannot reach it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, FnArg, Ident, Macro, Path, Signature, Token, parse_quote};

use super::classify::{is_associated, is_built_in};
use super::desugar::desugar;
use super::options::Options;
use super::substitutes::substitute;
use super::syntax::{force_inline, last_name, output_type, receiver_mode, turbofish};
use super::unknown_methods::Called;
use super::unrolling::unroll_loops;
use super::yielding::is_yielding;
use super::{fast_math, names};

/// Generates the entry points of `owner::function`. `prefix` holds the attributes and the
/// visibility of each.
pub fn entry_points(
    krate: &Path,
    owner: &TokenStream,
    signature: &Signature,
    prefix: &TokenStream,
) -> TokenStream {
    let Signature { ident, generics, .. } = signature;
    let (where_clause, output) = (&generics.where_clause, output_type(signature));
    let turbofish = turbofish(generics);
    let types = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(&typed.ty),
        FnArg::Receiver(_) => None,
    });
    let (arguments, types): (Vec<_>, Vec<_>) = (0..).map(names::argument).zip(types).unzip();
    let prefix = quote! {
        #[doc(hidden)]
        #[inline(always)]
        #[allow(unused, deprecated, non_snake_case, clippy::all, clippy::pedantic, clippy::nursery)]
        #prefix
    };
    let mut natives = vec![names::cpu_method(ident), names::fast_cpu_method(ident)];
    natives.dedup();
    let native = |rest: TokenStream| quote!(#(#prefix fn #natives #rest)*);
    let Some(receiver) = signature.receiver() else {
        return native(quote! {
            #generics(#(#arguments: #types),*) -> #output #where_clause {
                #owner::#ident #turbofish(#(#arguments),*)
            }
        });
    };
    let (borrow, take) = receiver_mode(receiver);
    let (method, trace) = (names::twin_method(ident), names::twin(ident));
    let natives = native(quote! {
        #generics(#borrow self, #(#arguments: #types),*) -> #output #where_clause {
            #owner::#ident #turbofish(self, #(#arguments),*)
        }
    });
    quote! {
        #natives

        #prefix fn #method #generics(
            #borrow self,
            __receiver: #krate::__private::twin::Receiver<Self>,
            #(#arguments: #krate::__private::twin::Val<#types>),*
        ) -> #krate::__private::twin::Val<#output> #where_clause {
            #owner::#trace #turbofish(__receiver.#take(), #(#arguments),*)
        }
    }
}

/// Renames the calls in a function's body to the CPU's entry points.
pub fn redirect(options: &Options, signature: &Signature, body: &mut Block) {
    let krate = &options.krate;
    // A `const fn` cannot call the entry points, which are not `const`. Its twin checks its calls
    // instead.
    if signature.constness.is_some() {
        return;
    }
    let mut redirector = Redirector { is_fast: options.is_fast(), ..Redirector::default() };
    redirector.visit_block_mut(body);
    substitute(krate, body);
    if options.is_fast() {
        fast_math::fuse(krate, body);
    }
    unroll_loops(krate, body);
    if redirector.renamed > 0 {
        let import = parse_quote! {
            #[allow(unused_imports)]
            use #krate::__private::twin::traits::*;
        };
        let explanations = syn::Item::Verbatim(redirector.called.explanations(krate));
        body.stmts.splice(0..0, [import, syn::Stmt::Item(explanations)]);
    }
}

/// Renames calls in the code that the twin translates. It skips constants and nested items, which
/// the host evaluates for the CPU and the GPU alike.
#[derive(Default)]
struct Redirector {
    is_fast: bool,
    renamed: usize,
    called: Called,
}

impl Redirector {
    fn rename(&mut self, function: &mut Ident) {
        let rename = if self.is_fast { names::fast_cpu_method } else { names::cpu_method };
        *function = self.called.note(function, rename);
        self.renamed += 1;
    }

    /// Renames a method that is part of the kernel language, and so is never looked up for the
    /// twin.
    fn rename_built_in(&mut self, method: &mut Ident) {
        *method = names::prefixed("__built_in_", method);
        self.renamed += 1;
    }

    /// Visits the arguments of a call. A launch's loop is vectorised only if the closures among them
    /// are inlined into it too.
    fn arguments(&mut self, arguments: &mut Punctuated<Expr, Token![,]>) {
        for argument in arguments {
            self.visit_expr_mut(argument);
            if let Expr::Closure(closure) = argument {
                force_inline(&mut closure.attrs);
            }
        }
    }

    fn callee(&mut self, callee: &mut Expr, has_arguments: bool) {
        match callee {
            Expr::Paren(inner) => self.callee(&mut inner.expr, has_arguments),
            Expr::Group(inner) => self.callee(&mut inner.expr, has_arguments),
            Expr::Path(path) if is_associated(path, has_arguments) => {
                self.rename(&mut path.path.segments.last_mut().expect("a path has a name").ident);
            }
            _ => {}
        }
    }

    fn matches(&mut self, input: ParseStream) -> syn::Result<TokenStream> {
        let (mut subject, comma): (Expr, Token![,]) = (input.parse()?, input.parse()?);
        self.visit_expr_mut(&mut subject);
        let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
        let keyword: Option<Token![if]> = input.parse()?;
        let mut guard: Option<Expr> = keyword.map(|_| input.parse()).transpose()?;
        guard.iter_mut().for_each(|guard| self.visit_expr_mut(guard));
        input.parse::<Option<Token![,]>>()?;
        Ok(quote!(#subject #comma #pattern #keyword #guard))
    }

    /// Visits the first `operands` arguments of an assertion. The others only format the message,
    /// and the twin leaves them out. An `assert!` with no message gets one, so that it does not
    /// show the renamed calls.
    fn assertion(&mut self, input: ParseStream, operands: usize) -> syn::Result<TokenStream> {
        let mut arguments = Punctuated::<Expr, Token![,]>::parse_terminated(input)?;
        if operands == 1 && arguments.len() == 1 {
            let written = arguments[0].clone();
            arguments.push(parse_quote!("{}"));
            arguments.push(parse_quote! {
                ::core::concat!("assertion failed: ", ::core::stringify!(#written))
            });
        }
        arguments.iter_mut().take(operands).for_each(|operand| self.visit_expr_mut(operand));
        Ok(arguments.into_token_stream())
    }
}

impl VisitMut for Redirector {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        // A function with a plain name needs no renaming, so it can stay as it is.
        if let Some(simpler) = desugar(expression, |path| path.path.get_ident().is_some()) {
            *expression = simpler;
        }
        match expression {
            Expr::Const(_) | Expr::Path(_) => {}
            // The twin reports these as errors, and renaming in them would only add more.
            Expr::Unsafe(_) | Expr::Async(_) => {}
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            Expr::Call(call) => {
                self.callee(&mut call.func, !call.args.is_empty());
                self.arguments(&mut call.args);
            }
            Expr::MethodCall(call) => {
                self.visit_expr_mut(&mut call.receiver);
                if is_yielding(&call.method) {
                    let (receiver, detached) =
                        (&call.receiver, Ident::new("__detached", call.method.span()));
                    *call.receiver = parse_quote!(#receiver.#detached());
                }
                if is_built_in(call) {
                    self.rename_built_in(&mut call.method);
                } else {
                    self.rename(&mut call.method);
                }
                self.arguments(&mut call.args);
            }
            _ => visit_mut::visit_expr_mut(self, expression),
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let name = last_name(&call.path).to_string();
        let before = self.renamed;
        let redirected = call.parse_body_with(|input: ParseStream| {
            match name.strip_prefix("debug_").unwrap_or(&name) {
                "matches" => self.matches(input),
                "assert" => self.assertion(input, 1),
                "assert_eq" | "assert_ne" => self.assertion(input, 2),
                _ => input.parse(),
            }
        });
        // The twin reports what does not parse.
        if let Ok(tokens) = redirected
            && self.renamed > before
        {
            call.tokens = tokens;
        }
    }

    /// A closure that is not inlined lacks the launch's vector instructions, and calls the C library
    /// for each fused multiply-add. Only an argument can have the attribute.
    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        visit_mut::visit_local_mut(self, local);
        if let (syn::Pat::Ident(_), Some(init)) = (&local.pat, &mut local.init)
            && let Expr::Closure(closure) = &mut *init.expr
        {
            force_inline(&mut closure.attrs);
            *init.expr = parse_quote!(::core::convert::identity(#closure));
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut syn::Pat) {
        if let syn::Pat::Guard(guarded) = pattern {
            self.visit_expr_mut(&mut guarded.guard);
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_path_mut(&mut self, _: &mut Path) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}
