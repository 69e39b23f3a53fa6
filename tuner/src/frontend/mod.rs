//! The [`FrontEnd`] trait, and the parts from which a front end is built.
//!
//! A front end is everything that the tuner knows about one source language. The front ends
//! themselves are in [`crate::languages`]. Nothing here knows which languages exist, and nothing
//! here runs a compiler.
//!
//! ```text
//! void f(float *a) {                    the host: the function around a block
//! #pragma tuner start scale a(float*:N) a marker, which declares the argument `a`
//! #pragma omp parallel for              a directive, of the programming model OpenMP
//!     for (...) a[i] *= 2;
//! #pragma tuner stop                    two markers enclose a block; this block is a region
//! }
//! ```
//!
//! Every language is run through the C preprocessor. A line is *active* if the preprocessor's
//! conditionals (`#if`) keep it. Code refers to a line by its index among the file's logical lines.

pub mod argument;
pub mod blocks;
pub mod constants;
pub mod directive;
pub mod expression;
pub mod file;
pub mod harness;
mod interface;
pub mod lines;
pub mod marker;
pub mod model;
pub mod overrides;
pub mod preprocessor;
pub mod program;
mod properties;
pub mod region_code;
pub mod types;
pub mod writer;

pub use interface::FrontEnd;
pub use properties::Properties;
