//! Rust's exact operations on numbers, built from the [IR](crate::ir)'s. The other float functions
//! are in [`math`](crate::math).
//!
//! The functions here record operations in the shader being built. A predicate such as
//! [`float::is_nan`] returns a `Bool` [`Value`](crate::ir::Value). A float is called *ordinary* if
//! it is finite and not zero. `wakeline-exec` uses the public functions to write exact code for
//! devices whose own instructions are not.

pub(crate) mod atomic;
pub mod bits;
pub(crate) mod checked;
pub mod float;
pub(crate) mod fused;
pub(crate) mod integer;
pub mod number;
