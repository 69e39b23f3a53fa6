//! A region and its arguments.

use super::blocks::Block;
use super::constants::Resolved;
use super::file::File;
use super::probe::Probe;
use crate::syntax::lines::Kind;
use crate::syntax::marker::{Declared, Marker};
use crate::syntax::{Dialect, Element, Language, Model, Scalar, Shape, Type, fortran};
use crate::{Error, ErrorKind, Result, Value};

/// What follows the colon of an argument.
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
    fn new(declared: &Declared, resolved: &Resolved, error: impl Fn(String) -> Error) -> Self {
        let Declared { name, ty, size: size_text } = declared;
        let size = match (ty.is_array(), size_text) {
            (true, None) => Err(format!("an array needs a size, as in `{name}({ty}:N)`")),
            (true, _) => shape(&resolved.values).map(Size::Array),
            (false, _) => scalar(resolved).map(Size::Scalar),
        };
        Self {
            name: name.clone(),
            ty: ty.clone(),
            size_text: size_text.clone(),
            element: resolved
                .element
                .clone()
                .map_err(|cause| error(format!("type of `{name}`: {cause}"))),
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

    /// The type of its elements.
    ///
    /// # Errors
    /// `Unresolved` for a type that Fortran cannot pass, or that depends on a parameter.
    pub fn element(&self) -> Result<Element> {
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

    /// The Fortran statement that declares it.
    pub(super) fn fortran_declaration(
        &self,
        name: &str,
        scalar_attributes: &str,
    ) -> Result<String> {
        let ty = self.element()?.fortran_name();
        Ok(match self.size()? {
            Size::Array(shape) => format!("{ty}, dimension({}) :: {name}\n", shape.joined("")),
            Size::Scalar(_) => format!("{ty}{scalar_attributes} :: {name}\n"),
        })
    }
}

pub(super) fn shape(values: &Result<Vec<Value>, String>) -> Result<Shape, String> {
    let extent = |value: &Value| {
        let extent = whole(value).and_then(|int| u64::try_from(int).ok());
        extent.ok_or_else(|| format!("{value} is not a positive integer"))
    };
    let extents: Vec<_> = values.clone()?.iter().map(extent).collect::<Result<_, _>>()?;
    Shape::new(extents).map_err(|cause| cause.to_string())
}

/// `1e6` is as good a count as `1000000`.
fn whole(value: &Value) -> Option<i64> {
    let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() < i64::MAX as f64;
    value.as_int().or(value.as_float().filter(is_whole).map(|float| float as i64))
}

fn scalar(resolved: &Resolved) -> Result<Value, String> {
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

/// The code between `tuner start` and `tuner stop`.
#[derive(Debug, Clone)]
pub struct Region {
    name: String,
    line: usize,
    body: String,
    arguments: Vec<Argument>,
    language: Language,
    model: Option<Model>,
    /// Its index among the blocks of its file.
    pub(super) block: usize,
}

impl Region {
    pub(super) fn new(
        file: &File,
        probe: &Probe,
        model: Option<Model>,
        index: usize,
        block: &Block,
    ) -> Option<Self> {
        let Marker::Start { name, arguments } = &block.marker else { return None };
        let error = |message| file.error(ErrorKind::Unresolved, block.start, message);
        let resolved = probe.arguments.get(&block.start).into_iter().flatten().cloned();
        let pairs = arguments.iter().zip(resolved.chain(std::iter::repeat(Resolved::default())));

        let model_at = |at: usize| match file.lines[at].kind {
            Kind::Parallel(model) => Some(model),
            _ => None,
        };
        let mut nearest_first = block
            .inside()
            .filter(|&at| probe.live[at])
            .chain(block.inside())
            .chain(0..file.lines.len());
        Some(Self {
            name: name.clone(),
            line: file.lines[block.start].number,
            body: block.text(file).into(),
            arguments: pairs
                .map(|(declared, resolved)| Argument::new(declared, &resolved, error))
                .collect(),
            language: file.language,
            model: model.or_else(|| nearest_first.find_map(model_at)),
            block: index,
        })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The line of its `start`, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Its lines as they are written, with LF line ends.
    pub fn body(&self) -> &str {
        &self.body
    }

    /// Its arguments, in order.
    pub fn arguments(&self) -> &[Argument] {
        &self.arguments
    }

    /// Its language and model, or `None` if the file has no parallel directive.
    pub fn dialect(&self) -> Option<Dialect> {
        self.model.map(|model| Dialect { language: self.language, model })
    }

    /// The name and shape of each array, as [`add_present`](super::add_present) and
    /// [`Dialect::wrap_data`] take them.
    ///
    /// # Errors
    /// Those of [`Argument::size`].
    pub fn arrays(&self) -> Result<Vec<(&str, Shape)>> {
        let arrays = self.arguments.iter().filter(|argument| argument.ty.is_array());
        arrays.map(|argument| Ok((argument.name(), argument.shape()?))).collect()
    }

    /// The head of a function that takes its arguments and returns a time, for a harness of your
    /// own. C++ spells `restrict` as C does, so g++ needs `-Drestrict=__restrict`. Fortran has the
    /// declarations too; an extent that cannot be resolved stays as it is written.
    ///
    /// # Errors
    /// In Fortran, those of [`Argument::element`].
    pub fn signature(&self) -> Result<String> {
        let list = |item: fn(&Argument) -> String| {
            self.arguments.iter().map(item).collect::<Vec<_>>().join(", ")
        };
        if self.language == Language::Cxx {
            let parameters = list(|Argument { name, ty, .. }| {
                format!("{}{} {name}", ty.base, if ty.is_array() { " * restrict" } else { "" })
            });
            return Ok(format!("float {}({parameters})", self.name));
        }
        let head = format!(
            "function {}({}) result(timing)",
            self.name,
            list(|argument| argument.name.clone())
        );
        let mut text = fortran::wrap("", &head) + "use iso_c_binding\nimplicit none\n";
        for argument in &self.arguments {
            let Argument { name, ty, size_text, .. } = argument;
            let element = argument.element()?.fortran_name();
            text += &argument.fortran_declaration(name, ", value").unwrap_or_else(|_| {
                match ty.is_array() {
                    true => format!(
                        "{element}, dimension({}) :: {name}\n",
                        size_text.as_deref().unwrap_or("*")
                    ),
                    false => format!("{element}, value :: {name}\n"),
                }
            });
        }
        Ok(text + "real(c_float) :: timing\n")
    }
}
