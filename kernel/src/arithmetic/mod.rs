//! Rust's operations, built from the machine's. Where a device's own function is vague or means
//! something else, it is written out here, once for `f32` and `f64` alike.

pub mod bits;
pub mod integer;

pub mod float;
mod pair;

pub mod exponential;
pub mod extreme;
pub mod fused;
pub mod number;
pub mod trigonometry;

pub mod atomic;
