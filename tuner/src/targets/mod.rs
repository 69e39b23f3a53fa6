//! The implementations of [`Target`](crate::Target): one module for each kind of thing to tune.

#[cfg(feature = "closures")]
pub mod closure;
pub mod region;
pub mod replay;
