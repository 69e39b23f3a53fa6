//! Parses a test function only as far as the macro needs. Its body and its types stay tokens, so
//! syn's full parser is not needed.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Result};

use wakeline_syntax::tokens::{before, error, is_joint, is_punct, is_word};

pub struct Function {
    pub attributes: Vec<Attribute>,
    /// The tokens from the visibility up to and including `fn`.
    qualifiers: Vec<TokenTree>,
    pub name: Ident,
    generics: Vec<TokenTree>,
    pub parameters: Vec<Vec<TokenTree>>,
    /// The return type and the `where` clause.
    tail: Vec<TokenTree>,
    pub body: Group,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let (attributes, start) = (input.call(Attribute::parse_outer)?, input.span());
        let misplaced = || Error::new(start, "`#[wakeline::test]` goes on a function");
        let mut tokens = Vec::from_iter(input.parse::<TokenStream>()?);
        let body =
            tokens.pop().and_then(|last| group(&last, Delimiter::Brace)).ok_or_else(misplaced)?;
        let keyword =
            tokens.iter().position(|token| is_word(Some(token), "fn")).ok_or_else(misplaced)?;
        let rest = tokens.split_off(keyword + 1);
        let Some((TokenTree::Ident(name), rest)) = rest.split_first() else {
            return Err(misplaced());
        };
        let list = outside_angles(rest)
            .find_map(|at| Some((at, group(&rest[at], Delimiter::Parenthesis)?)));
        let (at, list) = list.ok_or_else(misplaced)?;
        let (generics, tail) = (rest[..at].to_vec(), rest[at + 1..].to_vec());
        let parameters = split_parameters(&Vec::from_iter(list.stream()));
        let (qualifiers, name) = (tokens, name.clone());
        Ok(Self { attributes, qualifiers, name, generics, parameters, tail, body })
    }
}

impl Function {
    pub fn is_async(&self) -> bool {
        self.qualifiers.iter().any(|token| is_word(Some(token), "async"))
    }

    pub fn signature(&self) -> TokenStream {
        let Self { qualifiers, name, generics, parameters, tail, .. } = self;
        quote!(#(#qualifiers)* #name #(#generics)* (#(#(#parameters)*),*) #(#tail)*)
    }

    /// Its return type, or `_` where that cannot be named.
    pub fn output(&self) -> TokenStream {
        let written =
            self.tail.iter().take_while(|token| !is_word(Some(token), "where")).skip("->".len());
        let written: Vec<_> = written.collect();
        match &written[..] {
            [] => quote!(()),
            _ if written.iter().any(|token| is_word(Some(token), "impl")) => quote!(_),
            _ => quote!(#(#written)*),
        }
    }

    /// Removes and returns the parameter whose type is `Recording`, under any path and with any
    /// generic argument.
    pub fn take_recording(&mut self) -> Result<Option<Vec<TokenTree>>> {
        let is_recording = |parameter: &mut Vec<TokenTree>| {
            let last = outside_angles(parameter)
                .filter(|&at| matches!(parameter[at], TokenTree::Ident(_)))
                .last();
            !is_punct(parameter.first(), '#')
                && last.is_some_and(|at| at > 0 && is_word(parameter.get(at), "Recording"))
        };
        let mut found = self.parameters.extract_if(.., is_recording);
        match (found.next(), found.next()) {
            (_, Some(second)) => {
                Err(error(&second, "a test takes one `Recording`; start others with `Recorder`"))
            }
            (first, None) => Ok(first),
        }
    }
}

/// `token` as a group with this delimiter. It looks through the invisible group that `macro_rules!`
/// puts around a block.
fn group(token: &TokenTree, delimiter: Delimiter) -> Option<Group> {
    match token {
        TokenTree::Group(own) if own.delimiter() == delimiter => Some(own.clone()),
        TokenTree::Group(outer) if outer.delimiter() == Delimiter::None => {
            group(&outer.stream().into_iter().last()?, delimiter)
        }
        _ => None,
    }
}

/// The indices of the tokens that are not within `<..>`.
fn outside_angles(tokens: &[TokenTree]) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    (0..tokens.len()).filter(move |&at| {
        let ends_arrow = is_joint(before(tokens, at), '-');
        depth += usize::from(is_punct(tokens.get(at), '<'));
        let is_outside = depth == 0;
        depth = depth.saturating_sub((is_punct(tokens.get(at), '>') && !ends_arrow).into());
        is_outside
    })
}

fn split_parameters(tokens: &[TokenTree]) -> Vec<Vec<TokenTree>> {
    let commas = outside_angles(tokens).filter(|&at| is_punct(tokens.get(at), ','));
    let mut start = 0;
    let parts = commas
        .chain([tokens.len()])
        .map(|end| tokens[std::mem::replace(&mut start, end + 1)..end].to_vec());
    parts.filter(|part| !part.is_empty()).collect()
}
