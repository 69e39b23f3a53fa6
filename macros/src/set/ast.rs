//! The parsed input of `#[event_set]`.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::parse::Parser;
use syn::{Attribute, Data, DeriveInput, Error, Fields, Ident, Path, Type, Variant, Visibility};

use crate::attributes::{cfg_attributes, crate_path};

pub struct Set {
    pub krate: Path,
    pub attrs: Vec<Attribute>,
    pub vis: Visibility,
    pub name: Ident,
    pub members: Vec<SetMember>,
}

pub struct SetMember {
    pub attrs: Vec<Attribute>,
    pub name: Ident,
    pub ty: Type,
}

impl Set {
    /// Parses the enum, and adds each mistake to `errors`. A wrong member is left out, so that code
    /// that uses the others still compiles.
    pub fn new(
        options: TokenStream,
        item: TokenStream,
        mut krate: Path,
        errors: &mut Vec<Error>,
    ) -> Option<Self> {
        let parser = syn::meta::parser(|option| {
            if !option.path.is_ident("crate") {
                return Err(option.error("unknown option: `#[event_set]` takes `crate = path`"));
            }
            krate = crate_path(&option)?;
            Ok(())
        });
        errors.extend(parser.parse2(options).err());

        let Ok(DeriveInput { attrs, vis, ident, generics, data: Data::Enum(data) }) =
            syn::parse2(item)
        else {
            let message = "`#[event_set]` goes on an enum: `enum Name { EventA, EventB }`";
            errors.push(Error::new(Span::call_site(), message));
            return None;
        };
        if !generics.params.is_empty() {
            let message = "a set cannot be generic: list each type, as in `Name(Generic<u32>)`";
            errors.push(Error::new_spanned(&generics, message));
            return None;
        }
        if data.variants.is_empty() {
            errors.push(Error::new(ident.span(), "list at least one event type in the braces"));
        }
        let mut members = Vec::new();
        for variant in data.variants {
            match SetMember::new(variant, &members) {
                Ok(member) => members.push(member),
                Err(error) => errors.push(error),
            }
        }
        Some(Self { krate, attrs, vis, name: ident, members })
    }
}

impl SetMember {
    fn new(variant: Variant, earlier: &[Self]) -> syn::Result<Self> {
        let name = variant.ident;
        if let Some((_, value)) = variant.discriminant {
            return Err(Error::new_spanned(value, "a member of a set takes no value: remove it"));
        }
        let ty: Type = match variant.fields {
            Fields::Unit => syn::parse_quote!(#name),
            Fields::Unnamed(fields) if fields.unnamed.len() == 1 => fields.unnamed[0].ty.clone(),
            fields => {
                let message = format!("a member is one type: write `{name}` or `{name}(a::Type)`");
                return Err(Error::new_spanned(fields, message));
            }
        };
        let member = Self { attrs: variant.attrs, name, ty };
        if earlier.iter().any(|other| other.identity() == member.identity()) {
            return Err(Error::new_spanned(member.ty, "this type is already in the set"));
        }
        Ok(member)
    }

    /// The member's type and `#[cfg]` attributes as text. Two members with the same text are
    /// duplicates.
    fn identity(&self) -> String {
        format!("{} {}", cfg_attributes(&self.attrs), self.ty.to_token_stream())
    }
}
