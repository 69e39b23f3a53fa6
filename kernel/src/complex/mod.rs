//! `num_complex::Complex` in kernels and views.
//!
//! Each formula rounds where that crate's does, so a kernel gets the results of the same code on
//! the host.

mod data;
mod methods;
mod operators;

pub use methods::ComplexMethods;
