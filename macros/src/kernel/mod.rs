//! `#[kernel]` and `#[device]`.
//!
//! Both keep a function as ordinary Rust for the CPU, and generate its *twin* for the GPU: a copy
//! that records the function's operations as a shader when it runs. *Device code* is any function
//! that has a twin. The crate page of `wakeline-kernel` shows the whole path, and its module `twin`
//! has what the generated code calls.
//!
//! | Files | Job |
//! |---|---|
//! | `dispatch`, `options` | parse the attribute, and choose the expansion for the item |
//! | `function`, `functor`, `body` | `#[kernel]` on a function and on an `impl` block, and what both generate |
//! | `signature`, `narrowing` | how a kernel takes each parameter |
//! | `device`, `enums`, `equality` | `#[device]`, also on an enum and on a type that derives `PartialEq` |
//! | `twin` | translates a function into its twin |
//! | `method_lookup`, `desugar`, `yielding`, `hidden_methods`, `atomic_path` | make the CPU's code and the twin resolve each name alike |
//! | `unrolling` | unrolls short constant loops in the CPU's code |
//! | `substitutes` | speeds up casts from floats and `array::from_fn` in the CPU's code |
//! | `fast_math` | fuses products with sums in the CPU's code |
//! | `overflow` | whether the crate checks for overflow in a release build |
//! | `unknown_methods` | the error for a method that device code lacks |
//! | `syntax`, `classify`, `names` | helpers for syntax trees, and the names of generated items |

mod atomic_path;
mod body;
mod classify;
mod desugar;
mod device;
mod dispatch;
mod element;
mod enums;
mod equality;
mod fast_math;
mod function;
mod functor;
mod hidden_methods;
mod method_lookup;
mod names;
mod narrowing;
mod options;
mod overflow;
mod signature;
mod substitutes;
mod syntax;
mod twin;
mod unknown_methods;
mod unrolling;
mod view_struct;
mod yielding;

pub use dispatch::{expand_device, expand_kernel};
