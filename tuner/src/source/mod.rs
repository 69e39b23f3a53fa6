//! Reads the `tuner` directives of a source file, and writes programs from them.
//!
//! Start with [`Source`], which is a file, and its [`Region`]s.
//! [`RegionTarget`](crate::RegionTarget) does all of this for you, so you need this module only to
//! inspect a file or to write a harness of your own.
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
pub(crate) mod compiler;
mod data;
mod dialect;
mod layout;
mod options;
mod overrides;
mod parsed;
mod probe;
mod region;
mod results;
mod snippets;
mod usage;

pub use self::data::Data;
pub use self::dialect::Dialect;
pub use self::options::Options;
pub use self::parsed::Source;
pub use self::region::Region;
pub use self::snippets::{add_present, directives, preprocessor_lines};
pub use crate::frontend::argument::{Argument, Size};
pub use crate::frontend::directive::Directive;
pub use crate::frontend::model::Model;
pub use crate::frontend::types::{Scalar, Shape, Type};
pub use crate::languages::Language;
