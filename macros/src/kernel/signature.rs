//! Reads from a kernel's signature how it takes its index and each parameter.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{
    Block, Error, FnArg, GenericArgument, Ident, Pat, Path, PathArguments, Result, Signature, Type,
};

use super::narrowing::SliceAccess;
use super::syntax::{at, is_same_name, last_name, name_of, output_type, peel_type, span_at};

pub struct KernelSignature {
    pub index: Type,
    /// The index's name, unless it is a pattern, is mutable or could be confused with another
    /// parameter.
    pub index_name: Option<Ident>,
    pub params: Vec<Param>,
    pub output: TokenStream,
}

impl KernelSignature {
    pub fn has_narrowed(&self) -> bool {
        self.params.iter().any(|param| param.is_narrowed)
    }
}

pub struct Param {
    /// The parameter's name, or one made from its position if it is a pattern.
    pub name: Ident,
    /// The type from `wakeline_kernel::param` that says how the kernel takes it.
    pub marker: TokenStream,
    pub passed: PassedAs,
    /// Whether it is a [narrowed](super::narrowing) slice.
    pub is_narrowed: bool,
    /// Whether the CPU's function takes a reference to what the marker builds.
    pub is_lent: bool,
}

impl Param {
    /// The expression with which a twin takes it from `__arguments`.
    pub fn traced(&self) -> TokenStream {
        match &self.passed {
            PassedAs::Struct(ty) => quote!(<#ty>::__take(__arguments)),
            _ => quote!(__arguments.take()),
        }
    }
}

/// What the launching code passes for a parameter.
pub enum PassedAs {
    View {
        element: TokenStream,
        rank: TokenStream,
    },
    /// A view of these elements, and a view of offsets.
    Segments(TokenStream),
    /// A view of these elements and this rank, and the extents of its tiles.
    Tiles {
        element: TokenStream,
        rank: TokenStream,
    },
    /// Nothing, since the launch makes the team.
    Team,
    /// The owner of a struct of views. The type has `'static` for its lifetime.
    Struct(Box<Type>),
    ByValue(TokenStream),
}

pub fn parse(krate: &Path, signature: &Signature, body: &Block) -> Result<KernelSignature> {
    let inputs = signature.inputs.iter().map(|input| match input {
        FnArg::Typed(typed) => Ok(typed),
        FnArg::Receiver(_) => Err(Error::new_spanned(
            input,
            "a kernel takes no `self`: each parameter after the index names a field",
        )),
    });
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let Some((index, rest)) = inputs.split_first() else {
        return Err(Error::new(signature.paren_token.span.join(), INDEX_EXPECTED));
    };
    if let Some(lifetime) = signature.generics.lifetimes().next() {
        let advice = "a kernel takes no lifetime parameters; write a struct of views as `Name<'_>`";
        return Err(Error::new_spanned(lifetime, advice));
    }
    if let Some(second) = rest.iter().filter(|input| is_team(&input.ty)).nth(1) {
        return Err(Error::new_spanned(second, "a kernel runs on one team: remove this parameter"));
    }
    let rank = rank_of(&index.ty).ok_or_else(|| Error::new_spanned(&index.ty, INDEX_EXPECTED))?;
    // Macro hygiene lets two parameters have names that read the same.
    let is_unique = |name: &&Ident| {
        !rest.iter().filter_map(|it| name_of(&it.pat)).any(|it| is_same_name(it, name))
    };
    let index_name = match &*index.pat {
        Pat::Ident(name) if name.mutability.is_none() => Some(&name.ident).filter(is_unique),
        _ => None,
    };
    let params = rest.iter().zip(1_usize..).map(|(input, position)| {
        let name =
            name_of(&input.pat).cloned().unwrap_or_else(|| format_ident!("parameter_{position}"));
        let can_narrow = rank == 1
            && index_name.is_some_and(|index| SliceAccess { slice: &name, index }.can_narrow(body));
        parameter(krate, &input.ty, name, rank, can_narrow)
    });
    Ok(KernelSignature {
        index: (*index.ty).clone(),
        index_name: index_name.cloned(),
        params: params.collect::<Result<_>>()?,
        output: output_type(signature),
    })
}

const INDEX_EXPECTED: &str =
    "a kernel's first parameter is its index: `usize`, or `[usize; 2]` up to `[usize; 6]`";

const MAX_RANK: usize = 6;

fn rank_of(index: &Type) -> Option<usize> {
    let is_usize = |ty| matches!(peel_type(ty), Type::Path(ty) if ty.path.is_ident("usize"));
    match peel_type(index) {
        Type::Array(array) if is_usize(&array.elem) => {
            let len = array.len.to_token_stream().to_string();
            len.parse().ok().filter(|rank| (2..=MAX_RANK).contains(rank))
        }
        other => is_usize(other).then_some(1),
    }
}

fn is_team(ty: &Type) -> bool {
    let ty = peel_type(ty);
    matches!(ty, Type::Path(it) if last_name(&it.path) == "Team")
        && generic_type(ty).is_none_or(|(_, arguments)| arguments.is_empty())
}

fn parameter(krate: &Path, ty: &Type, name: Ident, rank: usize, can_narrow: bool) -> Result<Param> {
    let ty = peel_type(ty);
    if is_team(ty) {
        let marker = at!(ty => #krate::__private::param::TeamParam);
        return Ok(Param {
            name,
            marker,
            passed: PassedAs::Team,
            is_narrowed: false,
            is_lent: true,
        });
    }
    let number = |rank: usize| Some(Literal::usize_unsuffixed(rank).into_token_stream());
    let row_rank = || match rank {
        MAX_RANK => {
            Err(Error::new_spanned(ty, "with an index of rank 6 a row would need a view of rank 7"))
        }
        _ => Ok(number(rank + 1)),
    };
    let (marker, element, rank) = match (ty, generic_type(ty)) {
        (Type::Reference(reference), _) => match (peel_type(&reference.elem), reference.mutability)
        {
            (Type::Slice(row), Some(_)) => ("RowMut", row.elem.to_token_stream(), row_rank()?),
            (Type::Slice(it), None) if can_narrow => {
                ("SliceAtIndex", it.elem.to_token_stream(), None)
            }
            (Type::Slice(it), None) => ("Slice", it.elem.to_token_stream(), None),
            (team, _) if is_team(team) => {
                return Err(Error::new_spanned(
                    ty,
                    "a `Team` is a reference already: remove the `&`",
                ));
            }
            (whole, _) if with_static_lifetime(whole).is_some() => {
                let advice =
                    "a kernel takes a struct of views or a handle by value: remove the `&`";
                return Err(Error::new_spanned(ty, advice));
            }
            (element, Some(_)) => ("ElementMut", element.to_token_stream(), number(rank)),
            (element, None) => ("ElementRef", element.to_token_stream(), number(rank)),
        },
        (_, Some((handle, arguments))) => match (handle.to_string().as_str(), &arguments[..]) {
            ("Grid", [element, rank]) => ("GridParam", element.clone(), Some(rank.clone())),
            ("Row", [element]) => ("RowRef", element.clone(), row_rank()?),
            ("Segment" | "SegmentMut", [_]) if rank > 1 => {
                return Err(Error::new_spanned(ty, "a segment needs an index of type `usize`"));
            }
            ("Segment", [element]) => ("SegmentRef", element.clone(), None),
            ("SegmentMut", [element]) => ("SegmentMut", element.clone(), None),
            ("InPlace", [element]) => ("InPlaceParam", element.clone(), number(1)),
            ("InPlace", [element, rank]) => ("InPlaceParam", element.clone(), Some(rank.clone())),
            ("Tile", [element]) => ("TileParam", element.clone(), number(1)),
            ("Tile", [element, rank]) => ("TileParam", element.clone(), Some(rank.clone())),
            ("Atomic", [element]) => ("Atomics", element.clone(), number(1)),
            ("Atomic", [element, rank]) => ("Atomics", element.clone(), Some(rank.clone())),
            ("Scatter", [element]) if element.to_string().starts_with('[') => {
                let advice = "colliding writes could mix two arrays, so a `Scatter` holds numbers: \
                    scatter each array's index, and gather the arrays in a second kernel";
                return Err(Error::new_spanned(element, advice));
            }
            ("Scatter", [element]) => ("Scatters", element.clone(), None),
            _ => return Ok(compound(krate, name, ty)),
        },
        (Type::ImplTrait(_), _) => {
            return Err(Error::new_spanned(ty, "give the kernel a named type parameter instead"));
        }
        _ => return Ok(compound(krate, name, ty)),
    };
    let (is_narrowed, is_segment) = (marker == "SliceAtIndex", marker.starts_with("Segment"));
    let is_tile = marker == "TileParam";
    let is_lent = is_narrowed || is_tile || marker == "InPlaceParam";
    // A marker with no rank of its own takes a view of rank 1.
    let (marker, own_rank) = (Ident::new(marker, span_at(ty)), rank.iter());
    let marker = at!(ty => #krate::__private::param::#marker<#element #(, #own_rank)*>);
    let rank = rank.unwrap_or_else(|| quote!(1));
    let passed = match () {
        () if is_segment => PassedAs::Segments(element),
        () if is_tile => PassedAs::Tiles { element, rank },
        () => PassedAs::View { element, rank },
    };
    Ok(Param { name, marker, passed, is_narrowed, is_lent })
}

/// A field of a struct of views, which is classed as a parameter of that type would be.
pub fn field(krate: &Path, name: Ident, ty: &Type) -> Result<Param> {
    let is_whole = match (peel_type(ty), generic_type(peel_type(ty))) {
        (Type::Reference(it), _) => {
            it.mutability.is_none() && matches!(peel_type(&it.elem), Type::Slice(_))
        }
        (_, Some((name, _))) => {
            !["Row", "Segment", "SegmentMut", "InPlace", "Tile"].iter().any(|it| name == it)
        }
        _ => true,
    };
    if is_team(ty) {
        return Err(Error::new_spanned(
            ty,
            "a `Team` cannot be a field: make it a parameter of its own",
        ));
    }
    if !is_whole {
        let advice = "a struct holds whole views: `&[T]`, `Grid`, `Atomic` or `Scatter`; what depends \
            on the index is a parameter of its own";
        return Err(Error::new_spanned(ty, advice));
    }
    parameter(krate, ty, name, 1, false)
}

/// The type with `'static` for its lifetime argument, if it has one.
fn with_static_lifetime(ty: &Type) -> Option<Type> {
    let mut ty = ty.clone();
    let Type::Path(path) = &mut ty else { return None };
    let PathArguments::AngleBracketed(generics) = &mut path.path.segments.last_mut()?.arguments
    else {
        return None;
    };
    let GenericArgument::Lifetime(lifetime) = generics.args.first_mut()? else { return None };
    *lifetime = syn::parse_quote!('static);
    Some(ty)
}

/// A parameter that is no view: a struct of views if its type has a lifetime, and otherwise a value.
fn compound(krate: &Path, name: Ident, ty: &Type) -> Param {
    if let Some(whole) = with_static_lifetime(ty) {
        let marker = at!(ty => #krate::__private::param::Struct<#whole>);
        let passed = PassedAs::Struct(Box::new(whole));
        return Param { name, marker, passed, is_narrowed: false, is_lent: false };
    }
    let marker = at!(ty => #krate::__private::param::Uniform<#ty>);
    Param {
        name,
        marker,
        passed: PassedAs::ByValue(ty.to_token_stream()),
        is_narrowed: false,
        is_lent: false,
    }
}

/// The name of a generic type, and its arguments other than lifetimes.
fn generic_type(ty: &Type) -> Option<(&Ident, Vec<TokenStream>)> {
    let Type::Path(ty) = ty else { return None };
    let last = ty.path.segments.last()?;
    let PathArguments::AngleBracketed(generics) = &last.arguments else { return None };
    let arguments =
        generics.args.iter().filter(|argument| !matches!(argument, GenericArgument::Lifetime(_)));
    Some((&last.ident, arguments.map(ToTokens::to_token_stream).collect()))
}
