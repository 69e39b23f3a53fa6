//! Rust's operations on numbers, built from the [IR](crate::ir)'s.
//!
//! The float functions are computed in software, because Vulkan has almost none for `f64`, and
//! promises little accuracy for the `f32` ones outside a small domain. One implementation serves
//! both types. The price is speed: an `f32` `sin` takes tens of operations, not one.
//!
//! The functions here record operations in the shader being built. A predicate such as
//! [`float::is_nan`] returns a `Bool` [`Value`](crate::ir::Value). A float is called *ordinary* if
//! it is finite and not zero. `wakeline-exec` uses the public functions to write exact division and
//! square roots for devices that lack them.

pub(crate) mod atomic;
pub mod bits;
pub(crate) mod checked;
#[allow(missing_docs)]
pub mod exponential;
pub mod float;
pub(crate) mod fused;
pub(crate) mod integer;
#[allow(missing_docs)]
pub mod number;
#[allow(missing_docs)]
pub mod trigonometry;
pub(crate) mod two_float;
