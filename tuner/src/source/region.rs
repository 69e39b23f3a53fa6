//! A region: the code to tune, with its name and its arguments.

use super::dialect::Dialect;
use super::probe::Probe;
use crate::frontend::argument::{Argument, ResolvedArgument};
use crate::frontend::blocks::Block;
use crate::frontend::file::SourceFile;
use crate::frontend::lines::LineKind;
use crate::frontend::marker::Marker;
use crate::frontend::model::Model;
use crate::frontend::types::Shape;
use crate::languages::Language;
use crate::{ErrorKind, Result};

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
    /// Returns `None` if `block`, which has this `index` in its file, is not a region.
    pub(super) fn new(
        file: &SourceFile,
        language: Language,
        probe: &Probe,
        model: Option<Model>,
        index: usize,
        block: &Block,
    ) -> Option<Self> {
        let Marker::Start { name, arguments } = &block.marker else { return None };
        let error = |message| file.error(ErrorKind::Unresolved, block.start, message);
        let resolved = probe.arguments.get(&block.start).into_iter().flatten().cloned();
        let resolved = resolved.chain(std::iter::repeat(ResolvedArgument::default()));
        let arguments = arguments.iter().zip(resolved);
        let arguments = arguments.map(|(it, resolved)| Argument::new(it, &resolved, error));

        let model_at = |at: usize| match file.lines[at].kind {
            LineKind::Directive(model) => Some(model),
            _ => None,
        };
        // The model is that of the first directive: an active one of the region if there is one, or
        // else any of the region, or else any of the file.
        let active = block.inside().filter(|&at| probe.active[at]);
        let mut nearest_first = active.chain(block.inside()).chain(0..file.lines.len());
        Some(Self {
            name: name.clone(),
            line: file.lines[block.start].number,
            body: block.text(file).into(),
            arguments: arguments.collect(),
            language,
            model: model.or_else(|| nearest_first.find_map(model_at)),
            block: index,
        })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The line number of its `start` directive, from 1.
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
        let arrays = self.arguments.iter().filter(|argument| argument.ty().is_array());
        arrays.map(|argument| Ok((argument.name(), argument.shape()?))).collect()
    }

    /// The head of a function that takes the region's arguments and returns a time, for a harness
    /// of your own.
    ///
    /// In C++ it uses C's `restrict`, so g++ needs `-Drestrict=__restrict`. In Fortran it includes
    /// the declarations, and an extent that cannot be resolved stays as it is written.
    ///
    /// # Errors
    /// `Unresolved` if the language must know the type of an argument and cannot resolve it.
    pub fn signature(&self) -> Result<String> {
        self.language.front_end().signature(&self.name, &self.arguments)
    }
}
