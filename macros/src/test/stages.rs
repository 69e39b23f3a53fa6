//! The two expansions of `#[wakeline::test]`.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::Parser;
use syn::{Attribute, Error, LitStr, Meta, Path, Result};

use super::function::Function;
use crate::attributes::{default_crate_path, path_ends_in};
use wakeline_syntax::tokens::{error, is_punct};

/// Attributes that put `#[test]` on each case of a function that is not `async`, whatever other
/// attributes it has. The second stage must then not add one too.
const CASE_LISTS: [&str; 2] = ["test_case", "test_matrix"];

pub fn first_stage(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, |krate, mut function| {
        if let Some(serial) =
            function.attributes.iter().find(|it| path_ends_in(it.path(), "serial"))
        {
            let message = "`#[serial]` locks within one process, and this test has its own; remove it if \
                           it guards statics or the environment, or use `#[file_serial]`";
            return Err(Error::new_spanned(serial, message));
        }
        let recording = function.take_recording()?;
        let is_paused = |it: &&Attribute| {
            let options =
                it.meta.require_list().map(|list| list.tokens.to_string()).unwrap_or_default();
            path_ends_in(it.path(), "test")
                && it.path().segments.len() == 2
                && options.contains("start_paused = true")
        };
        let check = function
            .attributes
            .iter()
            .find(is_paused)
            .map(|_| quote!(#krate::__private::needs_tokio!();));
        let declaration = recording.map(|parameter| {
            let span = parameter[0].span();
            // A wait borrows the recording mutably.
            let is_name = is_punct(parameter.get(1), ':') && parameter[0].to_string() != "_";
            let mutable = is_name.then(|| quote_spanned!(span=> mut));
            quote_spanned!(span=> #check #[allow(unused_mut)] let #mutable #(#parameter)* = #krate::__private::test_recording();)
        });
        let (body, output) = (function.body.stream(), function.output());
        // The body gets a block of its own, so that its inner attributes and its last expression
        // stay valid.
        let mut body =
            quote_spanned!(function.body.span()=> #declaration match () { () => { #body } });
        if function.is_async() {
            body = quote!(#krate::__private::as_task::<#output>(async move { #body }).await);
        }
        function.attributes.retain(|attribute| !is_built_in_test(attribute));
        let (attributes, signature) = (&function.attributes, function.signature());
        let lists_cases =
            |it: &Attribute| CASE_LISTS.iter().any(|name| path_ends_in(it.path(), name));
        let listed =
            (!function.is_async() && attributes.iter().any(lists_cases)).then(|| quote!(listed,));
        Ok(quote! {
            #(#attributes)*
            #[#krate::__private::isolated::test(#listed crate = #krate)]
            #signature { #body }
        })
    })
}

pub fn second_stage(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut options = Vec::from_iter(options);
    let listing = match &options[..] {
        [TokenTree::Ident(word), ..] if word == "listed" => {
            options.drain(..2);
            None
        }
        _ => Some(quote!(#[::core::prelude::v1::test])),
    };
    expand(TokenStream::from_iter(options), item, |krate, mut function| {
        if let Some(first) = function.parameters.first() {
            let message = "a test takes one `Recording` at most; for other parameters, put an attribute \
                           such as `#[rstest]` beneath `#[wakeline::test]`";
            return Err(error(first, message));
        }
        function.attributes.retain(|attribute| !is_built_in_test(attribute));
        let should_panic = function.attributes.iter().find(|it| it.path().is_ident("should_panic"));
        let expectation = match should_panic.map(expected_text) {
            Some(text) => quote!(Panics(#text)),
            None => quote!(Returns),
        };
        let Function { attributes, name, body, .. } = &function;
        let (signature, path) = (function.signature(), format!("::{name}"));
        let call = if function.is_async() {
            quote!(|| #krate::__private::block_on(#name()))
        } else {
            quote!(#name)
        };
        Ok(quote! {
            #listing
            #(#attributes)*
            fn #name() {
                #signature #body
                #krate::__private::run_test(
                    &#krate::__private::Test {
                        path: ::core::concat!(::core::module_path!(), #path),
                        expectation: #krate::__private::Expectation::#expectation,
                    },
                    #call,
                )
            }
        })
    })
}

fn expand(
    options: TokenStream,
    item: TokenStream,
    stage: impl FnOnce(&Path, Function) -> Result<TokenStream>,
) -> TokenStream {
    let mut krate = default_crate_path();
    let option = syn::meta::parser(|option| {
        if !option.path.is_ident("crate") {
            return Err(option.error(
                "the only option is `crate = path`; put a runtime's options on its own attribute beneath",
            ));
        }
        option.value()?.call(Path::parse_mod_style).map(|path| krate = path)
    });
    let expanded = option.parse2(options).and_then(|()| stage(&krate, syn::parse2(item)?));
    expanded.unwrap_or_else(Error::into_compile_error)
}

/// `#[test]`, by any of its paths.
fn is_built_in_test(attribute: &Attribute) -> bool {
    let names: Vec<_> = attribute.path().segments.iter().map(|it| it.ident.to_string()).collect();
    match &names[..] {
        [only] => only == "test",
        [root, prelude, _, last] => {
            (root == "core" || root == "std") && prelude == "prelude" && last == "test"
        }
        _ => false,
    }
}

/// The text in `#[should_panic = ".."]` or `#[should_panic(expected = "..")]`. It may be empty.
fn expected_text(should_panic: &Attribute) -> TokenStream {
    let last = match &should_panic.meta {
        Meta::NameValue(pair) => Some(pair.value.to_token_stream()),
        Meta::List(list) => {
            let is_text = |token: &TokenTree| syn::parse2::<LitStr>(token.clone().into()).is_ok();
            list.tokens.clone().into_iter().find(is_text).map(TokenStream::from)
        }
        Meta::Path(_) => None,
    };
    last.unwrap_or_else(|| LitStr::new("", Span::call_site()).into_token_stream())
}
