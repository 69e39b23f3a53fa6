//! An autotuner: it finds the fastest values for the parameters of your code, such as a tile size.
//!
//! # Should you use it?
//!
//! Use this crate to tune from a Rust program: to tune a Rust closure, to search with a measurement
//! of your own, or to script the tuning of C++ or Fortran. To tune a C++ or Fortran file by hand,
//! the `wakeline tune` command is simpler, and `docs/tuning.md` describes it.
//!
//! The tuner tries values from lists that you give, and it minimises one time. It is not an
//! optimiser for continuous values, and not a tool for comparing versions of a benchmark. Tuning a
//! source file needs Unix and a compiler.
//!
//! # A first search
//!
//! A *configuration* is one value for each parameter. One that does not compile, crashes, hangs or
//! computes a wrong answer is recorded as such and cannot win.
//!
//! ```
//! use wakeline_tuner::{Config, Outcome, Space, Status, Tuner};
//!
//! let space = Space::builder().parameter("tile", [8, 16, 32, 64]).restrict("tile >= 16").build()?;
//! let mut target = |config: &Config| match config.int("tile").unwrap() {
//!     64 => Outcome::failed(Status::WrongAnswer, "it skips the last row"),
//!     tile => Outcome::timed(vec![100.0 / f64::from(tile)]),
//! };
//! let report = Tuner::new(&space).run(&mut target)?;
//! assert_eq!(report.best().unwrap().config.to_string(), "tile=32");
//! # Ok::<(), wakeline_tuner::Error>(())
//! ```
//!
//! # A tour
//!
//! - A [`Space`] holds the parameters and the restrictions on them, which are Python expressions.
//! - A [`Target`] is the thing to tune. It turns a [`Config`] into an [`Outcome`]. [`RegionTarget`]
//!   compiles and runs a marked region of a source file, [`ClosureTarget`] times a Rust closure,
//!   and [`Replay`] looks up times in a cache file of Kernel Tuner.
//! - A [`Tuner`] runs the search. Its [`Strategy`] chooses the configurations to try within a
//!   budget. It can keep results in a cache file, and it reports its progress as [`events`].
//! - A [`Report`] ranks the results, and says whether the winner's lead is within noise.
//! - The [`source`] module reads the regions of a file, for a harness of your own.

// Each module imports only from its own group and from the groups above it.

// Basics.
mod error;
mod files;
mod limits;
mod process;
mod statistics;
mod tokens;
mod value;

// The search and its results. These modules know nothing of source languages.
pub mod events;
mod outcome;
mod python;
mod report;
mod search;
mod space;
mod store;
mod target;

// Source files: the `FrontEnd` trait, its implementations, and the code that uses them.
mod frontend;
mod languages;
pub mod source;

// The things that can be tuned.
mod targets;

pub use error::{Error, ErrorKind, Result};
pub use outcome::{Outcome, Status};
pub use python::parse_values;
pub use report::{Report, Trial};
pub use search::{Strategy, Tuner};
pub use space::{Space, SpaceBuilder};
pub use target::Target;
#[cfg(feature = "closures")]
pub use targets::closure::{ClosureTarget, StepResult};
pub use targets::region::{RegionSettings, RegionTarget};
pub use targets::replay::Replay;
pub use value::{Config, Value};
