//! The kernel language: Rust functions that run on every execution space.
//!
//! On the CPU a kernel is the function itself. For the GPU, [`#[kernel]`](macro@kernel) also writes
//! a twin that goes through the same steps with handles in place of values, and so records a shader.

// Without the GPU space nothing reads a recorded shader.
#![cfg_attr(not(feature = "gpu"), allow(dead_code))]

#[doc(hidden)]
pub mod ir;
mod meaning;

mod data;
mod handles;
mod number;
#[doc(hidden)]
pub mod param;

#[doc(hidden)]
pub mod twin;

mod body;
mod program;
mod reducer;

pub use body::{Body, Functor, Index};
pub use data::{Data, Element, Scalar};
pub use handles::{Atomic, Grid, Scatter};
pub use number::{Float, Integer, Number};
pub use reducer::{Max, MaxLoc, Min, MinLoc, Product, Reducer, Sum};
pub use wakeline_macros::{device, kernel};
#[doc(hidden)]
pub use {
    data::constants,
    program::{Analysis, Operator, Program},
    twin::{Binding, Usage},
};

pub(crate) mod prelude {
    pub use super::{Atomic, Float, Functor, Grid, Integer, Number, Scatter, device, kernel};
    pub use super::{Max, MaxLoc, Min, MinLoc, Product, Reducer, Sum};
}
