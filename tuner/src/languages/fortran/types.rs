//! Reads and writes the Fortran types of arguments.

use crate::Result;
use crate::frontend::argument::{Argument, Size};
use crate::frontend::types::{Element, Scalar, Shape};

/// The intrinsic type with this name and kind, such as `real` and 8. The kind is its size in bytes.
pub fn intrinsic(name: &str, kind: Option<i64>) -> Option<Element> {
    let real = match kind {
        None | Some(4) => Some(Scalar::F32),
        kind => (kind == Some(8)).then_some(Scalar::F64),
    };
    let bytes = u8::try_from(kind.unwrap_or(4)).ok().filter(|bytes| [1, 2, 4, 8].contains(bytes));
    match name {
        "real" => real.map(Element::Scalar),
        "complex" => real.map(Element::Complex),
        "integer" => bytes.map(|bytes| Element::Scalar(Scalar::Signed(bytes))),
        "logical" => bytes.map(|bytes| Element::Scalar(Scalar::Bool(bytes))),
        _ => None,
    }
}

/// How a declaration spells the type, given `use iso_c_binding`.
fn spelling(element: Element) -> String {
    let real = |scalar| if scalar == Scalar::F32 { "c_float" } else { "c_double" };
    match element {
        Element::Scalar(Scalar::Bool(bytes)) => format!("logical({bytes})"),
        Element::Scalar(Scalar::Signed(bytes) | Scalar::Unsigned(bytes)) => {
            format!("integer(c_int{}_t)", bytes * 8)
        }
        Element::Scalar(scalar) => format!("real({})", real(scalar)),
        Element::Complex(part) => format!("complex({})", real(part)),
        Element::User => unreachable!("an unknown Fortran type is an error"),
    }
}

/// The extents as a comma list, each after `prefix`. A literal of more than 32 bits needs a kind.
pub fn extents(shape: &Shape, prefix: &str) -> String {
    let kind = |extent| if i32::try_from(extent).is_ok() { "" } else { "_8" };
    let extents = shape.extents().iter().map(|&extent| format!("{prefix}{extent}{}", kind(extent)));
    extents.collect::<Vec<_>>().join(",")
}

/// The statement that declares `argument` under `name`. An array whose size cannot be resolved
/// keeps the size as it is written.
pub fn declaration(argument: &Argument, name: &str, scalar_attributes: &str) -> Result<String> {
    let ty = spelling(argument.element()?);
    let size = match argument.size() {
        Ok(Size::Array(shape)) => extents(&shape, ""),
        _ if argument.ty().is_array() => argument.size_text().unwrap_or("*").into(),
        _ => return Ok(format!("{ty}{scalar_attributes} :: {name}\n")),
    };
    Ok(format!("{ty}, dimension({size}) :: {name}\n"))
}
