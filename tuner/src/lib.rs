//! An autotuner for regions of C++ and Fortran files, and for Rust closures.
//!
//! A [`Tuner`] searches a [`Space`] for the fastest configuration of a [`Target`] and gives a
//! [`Report`]. A configuration that does not compile, crashes, hangs or computes a wrong answer is
//! recorded as such and cannot win. The [`source`] module reads and writes `tuner` directives.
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

// A module imports only from the groups above it.
mod error;
mod files;
mod limits;
mod process;
mod tokens;
mod value;

mod outcome;
mod python;

pub mod events;
mod frontend;
mod languages;
mod report;
mod space;

mod store;

mod search;
pub mod source;

#[cfg(feature = "closures")]
mod closure;
mod native;

#[cfg(feature = "closures")]
pub use closure::{ClosureTarget, StepResult};
pub use error::{Error, ErrorKind, Result};
pub use native::{RegionSettings, RegionTarget};
pub use outcome::{Outcome, Status, Target};
pub use python::parse_values;
pub use report::{Report, Trial};
pub use search::{Strategy, Tuner};
pub use space::{Space, SpaceBuilder};
pub use store::Replay;
pub use value::{Config, Value};

const DEFAULT_REPEATS: usize = 7;
