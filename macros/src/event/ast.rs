//! The parsed input of `#[derive(Event)]`.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Fields, Ident, Member, Type, Visibility};

use super::attr::{self, FieldRole, TypeOptions};

pub struct Input<'a> {
    pub item: &'a DeriveInput,
    pub options: TypeOptions,
    /// The variants of an enum. A struct counts as one variant with no name.
    pub variants: Vec<Variant<'a>>,
}

pub struct Variant<'a> {
    pub name: Option<&'a Ident>,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub member: Member,
    pub ty: &'a Type,
    pub vis: &'a Visibility,
    pub role: FieldRole,
}

impl<'a> Input<'a> {
    pub fn new(item: &'a DeriveInput, krate: syn::Path, errors: &mut Vec<Error>) -> Self {
        let options = attr::of_type(&item.attrs, krate, errors);
        let variants = match &item.data {
            Data::Struct(data) => vec![Variant::new(None, &data.fields, errors)],
            Data::Enum(data) => (data.variants.iter())
                .map(|variant| {
                    attr::of_variant(&variant.attrs, errors);
                    Variant::new(Some(&variant.ident), &variant.fields, errors)
                })
                .collect(),
            Data::Union(_) => Vec::new(),
        };
        Self { item, options, variants }
    }

    pub fn is_enum(&self) -> bool {
        matches!(self.item.data, Data::Enum(_))
    }
}

impl<'a> Variant<'a> {
    fn new(name: Option<&'a Ident>, fields: &'a Fields, errors: &mut Vec<Error>) -> Self {
        let fields = fields.iter().zip(fields.members()).map(|(field, member)| Field {
            member,
            ty: &field.ty,
            vis: &field.vis,
            role: attr::of_field(&field.attrs, errors),
        });
        Self { name, fields: fields.collect() }
    }
}

fn replace_self(tokens: TokenStream, event: &TokenStream) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(name) if name == "Self" => event.clone(),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), replace_self(group.stream(), event)).into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(replace).collect()
}

impl Field<'_> {
    /// The field's type with `Self` replaced by `event`, for use outside the event's own `impl`
    /// blocks.
    pub fn type_outside(&self, event: &TokenStream) -> TokenStream {
        replace_self(self.ty.to_token_stream(), event)
    }

    pub fn name(&self) -> String {
        match &self.member {
            Member::Named(name) => name.unraw().to_string(),
            Member::Unnamed(position) => position.index.to_string(),
        }
    }
}
