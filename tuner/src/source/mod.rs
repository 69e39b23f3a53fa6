//! Reads the `tuner` directives of a C++ or Fortran file, and writes programs from them.
//!
//! ```
//! use wakeline_tuner::source::{Options, Source};
//!
//! let text = "
//!     #define N (4 * 1024)
//!     #pragma tuner start scale a(float*:N) s(float:2.5)
//!     #pragma acc parallel loop vector_length(lanes)
//!     for (int i = 0; i < N; i++) a[i] *= s;
//!     #pragma tuner stop
//! ";
//! let source = Source::parse("scale.cpp", text, &Options::default())?;
//! let region = source.region("scale")?;
//! assert_eq!(region.arguments()[0].shape()?.count(), 4096);
//! assert_eq!(region.signature()?, "float scale(float * restrict a, float s)");
//!
//! let program = source.assemble(region, &[("lanes", 32)].into_iter().collect())?;
//! assert!(program.contains("vector_length(lanes) present(a[:4096])"));
//! # Ok::<(), wakeline_tuner::Error>(())
//! ```

mod assemble;
mod blocks;
mod constants;
mod cxx_program;
mod data;
mod file;
mod fortran_host;
mod fortran_program;
mod includes;
mod layout;
mod overrides;
mod parts;
mod probe;
mod region;
mod results;
mod writer;

use std::path::{Path, PathBuf};

use self::blocks::{Block, Role};
pub use self::data::Data;
use self::file::File;
pub(crate) use self::parts::Build;
use self::probe::Probe;
pub use self::region::{Argument, Region, Size};
use crate::compiler::Compiler;
use crate::syntax::lines::{self, Kind};
pub use crate::syntax::{Dialect, Directive, Element, Language, Model, Scalar, Shape, Type};
pub use crate::syntax::{add_present, directives, preprocessor_lines};
use crate::{Config, Error, ErrorKind, Result, files, tokens};

/// How to read and compile a source file. Start from `Options::default()`.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// By default it follows from the file's extension, or else from its `tuner` directives.
    pub language: Option<Language>,
    /// By default it follows from the directives of each region.
    pub model: Option<Model>,
    /// By default `g++` or `gfortran`.
    pub compiler: Option<PathBuf>,
    /// Given to the compiler after `-O2` and the flag that enables the model.
    pub flags: Vec<String>,
    /// Values for macros and constants. They replace those in the source.
    pub dimensions: Config,
    /// The tunable parameters, with the values under which conditionals are read.
    pub parameters: Config,
}

/// A file with `tuner` directives. Reading it runs the compiler's preprocessor once, so macros,
/// conditionals and headers mean what they mean to the compiler.
#[derive(Debug)]
pub struct Source {
    file: File,
    options: Options,
    compiler: Compiler,
    probe: Probe,
    blocks: Vec<Block>,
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
        let compiler_for = |file: &File| {
            let is_used =
                |&model: &Model| file.lines.iter().any(|line| line.kind == Kind::Parallel(model));
            let models: Vec<_> = match options.model {
                Some(model) => vec![model],
                None => Model::ALL.into_iter().filter(is_used).collect(),
            };
            let (program, flags) = (options.compiler.as_deref(), &options.flags);
            Compiler::new(program, file.language, &models, flags, file.folder())
        };
        let mut file = File::new(path.as_ref(), text, options.language)?;
        file.expand_includes(&compiler_for(&file).include_folders())?;
        let compiler = compiler_for(&file);
        let probe = Probe::run(&file, options, &compiler, None)?;
        let blocks = blocks::pair(&file, &probe.live)?;
        let regions = (blocks.iter().enumerate())
            .filter_map(|(index, block)| Region::new(&file, &probe, options.model, index, block))
            .collect();
        Ok(Self { file, options: options.clone(), compiler, probe, blocks, regions })
    }

    /// The language.
    pub fn language(&self) -> Language {
        self.file.language
    }

    /// The regions that the preprocessor keeps, in order.
    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// The region with exactly this name (in Fortran, in any letter case).
    ///
    /// # Errors
    /// `Source` if there is none.
    pub fn region(&self, name: &str) -> Result<&Region> {
        let found = self.regions.iter().find(|region| self.language().same(region.name(), name));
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
        let list = if names.is_empty() {
            String::new()
        } else {
            format!("; it has: {}", names.join(", "))
        };
        Error::new(ErrorKind::Source, format!("{} {problem}{list}", self.file.path.display()))
    }

    /// The text of all `initialize` blocks, if there is one.
    pub fn set_up(&self) -> Option<String> {
        self.joined(Role::SetUp)
    }

    /// The text of all `deinitialize` blocks, if there is one.
    pub fn tear_down(&self) -> Option<String> {
        self.joined(Role::TearDown)
    }

    fn with_role(&self, role: Role) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.role == role)
    }

    fn joined(&self, role: Role) -> Option<String> {
        self.with_role(role)
            .map(|block| block.text(&self.file).to_string())
            .reduce(|all, next| all + &next)
    }

    /// Resolves a size such as `rows,cols` as it would be at the end of the file.
    ///
    /// # Errors
    /// `Unresolved` if it names something unknown, or an extent is not a positive integer.
    pub fn shape_of(&self, size: &str) -> Result<Shape> {
        let probe = Probe::run(&self.file, &self.options, &self.compiler, Some(size))?;
        let shape = region::shape(&probe.extra.values);
        shape.map_err(|cause| {
            Error::new(ErrorKind::Unresolved, format!("cannot resolve `{size}`: {cause}"))
        })
    }

    pub(crate) fn compiler(&self) -> &Compiler {
        &self.compiler
    }

    /// The text, the user's headers, the dimensions and the compiler.
    pub(crate) fn fingerprint(&self) -> Result<String> {
        let headers = self.probe.headers.iter().filter_map(|path| std::fs::read(path).ok());
        let headers: Vec<_> = headers.map(files::digest).collect();
        let (text, dimensions) = (files::digest(&self.file.text), &self.options.dimensions);
        Ok(format!("{text} {headers:?} {dimensions} {}", self.compiler.fingerprint()?))
    }

    /// A header that defines the macro `name` unguarded and uses it, so its code keeps that value.
    pub(crate) fn header_that_keeps(&self, name: &str) -> Option<&PathBuf> {
        let keeps = |text: String| {
            let mut lines = lines::read(&lines::normalise(&text), self.language());
            lines.retain(|line| tokens::split(&line.text, &tokens::CXX).contains(&name));
            let first = lines.first().and_then(|line| line.macro_name());
            first == Some(name) && lines.iter().any(|line| line.is_code())
        };
        self.probe.headers.iter().find(|path| files::read_text(path).is_ok_and(keeps))
    }

    /// Whether `name` occurs in the file or in one of the user's headers.
    pub(crate) fn mentions(&self, name: &str) -> bool {
        let has = |text: &str| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name)
        };
        // A Fortran constant is replaced whatever its letter case, but a macro is not.
        let replaces_constant = || {
            let parameters = &self.options.parameters;
            let applied = overrides::apply(&self.file, &Config::default(), parameters);
            applied.is_ok_and(|(_, all)| {
                all.iter().any(|of| of.name == name && !of.declared_at.is_empty())
            })
        };
        self.file.lines.iter().any(|line| has(&line.text))
            || replaces_constant()
            || self
                .probe
                .headers
                .iter()
                .any(|path| files::read_text(path).is_ok_and(|text| has(&text)))
    }
}
