//! Finds the memory layout of each argument's elements: their size, and where their numbers lie.
//!
//! The layout of a number is known. For any other type, the front end writes a program that prints
//! it, one line for each argument: `wakeline_layout SIZE`, then `OFFSET CLASS BYTES` for each
//! number. The class is `f` (real), `b` (truth value), `i` (signed) or `u` (unsigned).

use std::process::Command;

use super::compiler::{capture, scratch};
use super::parsed::Source;
use super::region::Region;
use crate::Result;
use crate::frontend::program::BuildMode;
use crate::frontend::types::{Element, Scalar};

#[derive(Debug, Clone, PartialEq)]
pub struct Layout {
    pub size: usize,
    /// The offset and type of each number. It is empty for a type that hides its fields.
    pub fields: Vec<(usize, Scalar)>,
}

impl Layout {
    fn parse(line: &str) -> Option<Self> {
        let words: Vec<_> = line.strip_prefix("wakeline_layout ")?.split(' ').collect();
        let field = |field: &[&str]| {
            let scalar = match (*field.get(1)?, field.get(2)?.parse().ok()?) {
                ("f", 4) => Scalar::F32,
                ("f", 8) => Scalar::F64,
                ("b", bytes) => Scalar::Bool(bytes),
                ("i", bytes) => Scalar::Signed(bytes),
                (_, bytes) => Scalar::Unsigned(bytes),
            };
            Some((field[0].parse().ok()?, scalar))
        };
        let size = words[0].parse().ok()?;
        // A bit-field reports the size of its type, which can reach past the end of the struct.
        let fits = |&(offset, scalar): &(usize, Scalar)| offset + scalar.size() <= size;
        Some(Self { size, fields: words[1..].chunks(3).filter_map(field).filter(fits).collect() })
    }
}

impl Source {
    pub(super) fn layouts(&self, region: &Region) -> Result<Vec<Layout>> {
        let known = |element| match element {
            Element::Scalar(ty) => Some(Layout { size: ty.size(), fields: vec![(0, ty)] }),
            Element::Complex(ty) => {
                Some(Layout { size: 2 * ty.size(), fields: vec![(0, ty), (ty.size(), ty)] })
            }
            Element::User => None,
        };
        let elements = region.arguments().iter().map(|argument| argument.element().map(known));
        if let Some(layouts) = elements.collect::<Result<_>>()? {
            return Ok(layouts);
        }
        let folder = scratch()?;
        let spec = self.program_spec(region, &self.options.parameters, BuildMode::Serial)?;
        let text = self.language().front_end().layout_program(&spec);
        let text = text.expect("a front end that accepts user types has a layout program");
        let name = self.compiler.write_source(folder.path(), &text)?;
        let printed = match self.compiler.link(folder.path(), &[name.as_ref()])? {
            Ok(program) => capture(&mut Command::new(program), folder.path())?,
            Err(errors) => Err(errors),
        };
        let layouts = printed.and_then(|printed| {
            let layouts: Vec<_> = printed.lines().filter_map(Layout::parse).collect();
            if layouts.len() == region.arguments().len() { Ok(layouts) } else { Err(printed) }
        });
        layouts.map_err(|cause| {
            let message =
                format!("the compiler cannot size the types of these arguments:\n{cause}");
            self.unresolved(region, message)
        })
    }
}
