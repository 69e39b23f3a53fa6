pub(crate) mod atomic;
pub mod bits;
pub(crate) mod exponential;
pub mod float;
pub(crate) mod fused;
pub(crate) mod integer;
pub(crate) mod number;
pub(crate) mod trigonometry;
mod two_float;
