//! The arguments of a region, with their types and sizes evaluated.

use std::collections::HashMap;

use super::marker::DeclaredArgument;
use super::types::{Element, Scalar, Shape, Type};
use crate::{Error, Result, Value};

/// What a front end has evaluated for one argument, or why it could not.
#[derive(Debug, Clone)]
pub struct ResolvedArgument {
    pub element: Result<Element, String>,
    /// One number for each comma-separated item of the size.
    pub values: Result<Vec<Value>, String>,
}

impl Default for ResolvedArgument {
    fn default() -> Self {
        let lost = || "the preprocessor did not keep it".to_string();
        Self { element: Err(lost()), values: Err(lost()) }
    }
}

/// The arguments of each `start` marker, by the index of the marker's line.
pub type ResolvedArguments = HashMap<usize, Vec<ResolvedArgument>>;

/// The value of the `size` in `name(type:size)`.
#[derive(Debug, Clone, PartialEq)]
pub enum Size {
    /// The extents of an array.
    Array(Shape),
    /// The value of a scalar; 0 if none is written.
    Scalar(Value),
}

/// One `name(type:size)` of a region.
#[derive(Debug, Clone)]
pub struct Argument {
    name: String,
    ty: Type,
    size_text: Option<String>,
    element: Result<Element>,
    size: Result<Size>,
}

impl Argument {
    pub(crate) fn new(
        declared: &DeclaredArgument,
        resolved: &ResolvedArgument,
        error: impl Fn(String) -> Error,
    ) -> Self {
        let DeclaredArgument { name, ty, size: size_text } = declared;
        let element = resolved.element.clone();
        let size = match (ty.is_array(), size_text) {
            (true, None) => Err(format!("an array needs a size, as in `{name}({ty}:N)`")),
            (true, _) => shape(&resolved.values).map(Size::Array),
            (false, _) => scalar(resolved).map(Size::Scalar),
        };
        Self {
            name: name.clone(),
            ty: ty.clone(),
            size_text: size_text.clone(),
            element: element.map_err(|cause| error(format!("type of `{name}`: {cause}"))),
            size: size.map_err(|cause| error(format!("size of `{name}`: {cause}"))),
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its type as written.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// Its size as written, if it has one.
    pub fn size_text(&self) -> Option<&str> {
        self.size_text.as_deref()
    }

    /// The type of its elements, unless the language cannot pass it or it depends on a parameter.
    pub(crate) fn element(&self) -> Result<Element> {
        self.element.clone()
    }

    /// Its extents or its value.
    ///
    /// # Errors
    /// `Unresolved` if the size names something unknown, or does not fit the type.
    pub fn size(&self) -> Result<Size> {
        self.size.clone()
    }

    /// Its extents; a scalar has one element.
    ///
    /// # Errors
    /// Those of [`size`](Self::size).
    pub fn shape(&self) -> Result<Shape> {
        match self.size()? {
            Size::Array(shape) => Ok(shape),
            Size::Scalar(_) => Shape::new([1]),
        }
    }
}

/// The shape that has `values` as its extents.
pub fn shape(values: &Result<Vec<Value>, String>) -> Result<Shape, String> {
    let extent = |value: &Value| {
        let extent = whole(value).and_then(|int| u64::try_from(int).ok());
        extent.ok_or_else(|| format!("{value} is not a positive integer"))
    };
    let extents: Vec<_> = values.clone()?.iter().map(extent).collect::<Result<_, _>>()?;
    Shape::new(extents).map_err(|cause| cause.to_string())
}

/// The value as an integer, if it is a whole number. So `1e6` is a valid count.
fn whole(value: &Value) -> Option<i64> {
    let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() < i64::MAX as f64;
    value.as_int().or(value.as_float().filter(is_whole).map(|float| float as i64))
}

/// The value of a scalar argument. A comma list stands for the product of its items.
fn scalar(resolved: &ResolvedArgument) -> Result<Value, String> {
    let value = match &resolved.values.clone()?[..] {
        [value] => value.clone(),
        _ => Value::Int(shape(&resolved.values)?.count().try_into().or(Err("it is too large"))?),
    };
    let range = match resolved.element {
        Ok(Element::Scalar(Scalar::Signed(bytes))) => {
            -(1_i128 << (8 * bytes - 1))..1 << (8 * bytes - 1)
        }
        Ok(Element::Scalar(Scalar::Unsigned(bytes))) => 0..1 << (8 * bytes),
        Ok(Element::Scalar(Scalar::Bool(_))) => 0..2,
        _ => return Ok(value),
    };
    let fitting = whole(&value).filter(|&int| range.contains(&int.into()));
    fitting.map(Value::Int).ok_or_else(|| format!("{value} does not fit its type"))
}
