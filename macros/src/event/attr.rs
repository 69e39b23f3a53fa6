//! Parses the options in `#[event(..)]`.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Path, Result};

use crate::attributes::crate_path;

pub struct TypeOptions {
    pub krate: Path,
    pub display: bool,
}

/// What `partial()` and printing do with a field.
#[derive(Clone, Copy, PartialEq)]
pub enum FieldRole {
    Plain,
    Ignore,
    Id,
    Nested,
}

pub fn of_type(attrs: &[Attribute], krate: Path, errors: &mut Vec<Error>) -> TypeOptions {
    let mut options = TypeOptions { krate, display: true };
    each_option(attrs, errors, |option| {
        if option.path.is_ident("crate") {
            options.krate = crate_path(&option)?;
        } else if option.path.is_ident("no_display") {
            options.display = false;
        } else if role(&option).is_some() {
            return Err(option.error("this option goes on a field, not on the type"));
        } else {
            return Err(option.error("unknown option: a type takes `no_display` or `crate = path`"));
        }
        Ok(())
    });
    options
}

pub fn of_variant(attrs: &[Attribute], errors: &mut Vec<Error>) {
    each_option(attrs, errors, |option| {
        Err(option.error("a variant takes no options: put this on one of its fields"))
    });
}

pub fn of_field(attrs: &[Attribute], errors: &mut Vec<Error>) -> FieldRole {
    let mut chosen = FieldRole::Plain;
    each_option(attrs, errors, |option| {
        let role = role(&option).ok_or_else(|| {
            option.error("unknown option: a field takes `ignore`, `id` or `nested`")
        })?;
        if chosen != FieldRole::Plain {
            return Err(option.error("a field takes only one of `ignore`, `id` and `nested`"));
        }
        chosen = role;
        if !option.input.is_empty() && !option.input.peek(syn::Token![,]) {
            return Err(option.error("this option takes no value: write its name alone"));
        }
        Ok(())
    });
    chosen
}

fn role(option: &ParseNestedMeta) -> Option<FieldRole> {
    let roles =
        [("ignore", FieldRole::Ignore), ("id", FieldRole::Id), ("nested", FieldRole::Nested)];
    roles.into_iter().find(|(name, _)| option.path.is_ident(name)).map(|(_, role)| role)
}

fn each_option(
    attrs: &[Attribute],
    errors: &mut Vec<Error>,
    mut visit: impl FnMut(ParseNestedMeta) -> Result<()>,
) {
    let ours = attrs.iter().filter(|attr| attr.path().is_ident("event"));
    errors.extend(ours.filter_map(|attr| attr.parse_nested_meta(&mut visit).err()));
}
