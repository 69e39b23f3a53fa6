//! A source file that has been read: its blocks, its regions and its compiler.

use std::path::Path;

use super::compiler::Compiler;
use super::options::Options;
use super::probe::Probe;
use super::region::Region;
use crate::frontend::argument;
use crate::frontend::blocks::{self, Block, BlockKind};
use crate::frontend::file::SourceFile;
use crate::frontend::lines::{self, Line};
use crate::frontend::types::Shape;
use crate::languages::Language;
use crate::{Error, ErrorKind, Result, files};

/// A file with `tuner` directives. Reading it runs the compiler's preprocessor once, so macros,
/// conditionals and headers mean what they mean to the compiler.
#[derive(Debug)]
pub struct Source {
    pub(super) file: SourceFile,
    pub(super) options: Options,
    pub(crate) compiler: Compiler,
    pub(super) probe: Probe,
    pub(super) blocks: Vec<Block>,
    regions: Vec<Region>,
}

impl Source {
    /// Reads a file.
    ///
    /// # Errors
    /// `Io` or `Format` if it cannot be read as text; those of [`parse`](Self::parse).
    pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::parse(&path, &files::read_text(path.as_ref())?, options)
    }

    /// Reads `text` as if it were the file at `path`.
    ///
    /// # Errors
    /// `Source` for a wrong directive or if the preprocessor fails, `Io` if the compiler cannot be
    /// started. A size that cannot be resolved is an error only when it is asked for.
    pub fn parse(path: impl AsRef<Path>, text: &str, options: &Options) -> Result<Self> {
        let (path, text) = (path.as_ref(), lines::normalise(text));
        let language = options.language.map_or_else(|| Language::detect(path, &text), Ok)?;
        let lines = language.front_end().read_lines(&text);
        let mut file = SourceFile { path: path.into(), text, lines, included: Default::default() };
        let folders = Compiler::new(&file, language, options).include_folders();
        language.front_end().expand_includes(&mut file, &folders)?;
        // The included lines may use another programming model, which needs another flag.
        let compiler = Compiler::new(&file, language, options);
        let probe = Probe::run(&file, options, &compiler, None)?;
        let blocks = blocks::pair(&file, &probe.active, language.properties())?;
        let region =
            |(index, block)| Region::new(&file, language, &probe, options.model, index, block);
        let regions = blocks.iter().enumerate().filter_map(region).collect();
        Ok(Self { file, options: options.clone(), compiler, probe, blocks, regions })
    }

    /// The language that the file is read as.
    pub fn language(&self) -> Language {
        self.compiler.language
    }

    /// The regions that the preprocessor keeps, in order.
    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// The region with exactly this name (in any letter case, if the language ignores case).
    ///
    /// # Errors
    /// `Source` if there is none.
    pub fn region(&self, name: &str) -> Result<&Region> {
        let lexicon = self.language().lexicon();
        let found = self.regions.iter().find(|region| lexicon.same_name(region.name(), name));
        found.ok_or_else(|| self.choice_error(&format!("has no region `{name}`")))
    }

    pub(crate) fn only_region(&self) -> Result<&Region> {
        match &self.regions[..] {
            [region] => Ok(region),
            [] => Err(self.choice_error("has no `tuner start` directive")),
            _ => Err(self.choice_error("has several regions, so name the one to tune")),
        }
    }

    fn choice_error(&self, problem: &str) -> Error {
        let names: Vec<_> = self.regions.iter().map(Region::name).collect();
        let intro = if names.is_empty() { "" } else { "; it has: " };
        let (path, names) = (self.file.path.display(), names.join(", "));
        Error::new(ErrorKind::Source, format!("{path} {problem}{intro}{names}"))
    }

    /// The lines between the two markers of `region`, active or not.
    pub(super) fn lines_of(&self, region: &Region) -> &[Line] {
        &self.file.lines[self.blocks[region.block].inside()]
    }

    /// An `Unresolved` error that quotes the `start` marker of `region`.
    pub(super) fn unresolved(&self, region: &Region, message: String) -> Error {
        self.file.error(ErrorKind::Unresolved, self.blocks[region.block].start, message)
    }

    /// The text of all `initialize` blocks, if there is one.
    pub fn set_up(&self) -> Option<String> {
        self.joined(BlockKind::SetUp)
    }

    /// The text of all `deinitialize` blocks, if there is one.
    pub fn tear_down(&self) -> Option<String> {
        self.joined(BlockKind::TearDown)
    }

    fn joined(&self, kind: BlockKind) -> Option<String> {
        let blocks = self.blocks.iter().filter(|block| block.kind == kind);
        blocks.map(|block| block.text(&self.file).to_string()).reduce(|all, next| all + &next)
    }

    /// Resolves a size such as `rows,cols` as it would be at the end of the file.
    ///
    /// # Errors
    /// `Unresolved` if it names something unknown, or an extent is not a positive integer.
    pub fn shape_of(&self, size: &str) -> Result<Shape> {
        let probe = Probe::run(&self.file, &self.options, &self.compiler, Some(size))?;
        let shape = argument::shape(&probe.extra.values);
        shape.map_err(|cause| {
            Error::new(ErrorKind::Unresolved, format!("cannot resolve `{size}`: {cause}"))
        })
    }

    /// The file's part of the cache key: its text, the user's headers, the dimensions and the
    /// compiler.
    pub(crate) fn fingerprint(&self) -> Result<String> {
        let headers = self.probe.headers.iter().filter_map(|path| std::fs::read(path).ok());
        let headers: Vec<_> = headers.map(files::digest).collect();
        let (text, dimensions) = (files::digest(&self.file.text), &self.options.dimensions);
        Ok(format!("{text} {headers:?} {dimensions} {}", self.compiler.fingerprint()?))
    }
}
