//! The float functions that are not exact, such as `exp` and `sin`, for both spaces.
//!
//! The C library's cannot be vectorised, and Vulkan has almost none for `f64` and promises little
//! for `f32`. So each function is written here once, on the trait `Real`. On the CPU a `Real` is a
//! number. For the GPU it is a value of the shader being built.
//!
//! The functions have no loop and no call, so the compiler vectorises them with the loop around
//! them. Their operations round alike at every vector width and on every processor.
//!
//! | File | Holds |
//! |---|---|
//! | `real` | the trait, with its way to set unusual arguments apart |
//! | `cpu`, `gpu` | its implementations, and the entry points of each space |
//! | `functions` | which function computes each operation of the IR |
//! | `exponential`, `logarithm`, `power`, `hyperbolic`, `roots` | those families of functions |
//! | `circular`, `angle`, `arc` | `sin`, `cos` and `tan`; the reduction of their angles; their inverses |
//! | `constants` | numbers with more digits than an `f64` has |
//!
//! Each polynomial is the minimax one of its degree for the relative error in the function's result.
//! Its coefficients were rounded one at a time, and the others fitted again.

mod angle;
mod arc;
mod circular;
mod constants;
mod cpu;
mod exponential;
mod functions;
mod gpu;
mod hyperbolic;
mod logarithm;
mod power;
mod real;
mod roots;

pub use cpu::{CpuFloat, Fast, General, Hopeful};
pub use gpu::{Device, binary, sin_cos, unary};
