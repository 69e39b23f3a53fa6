//! The intermediate representation (IR) of a shader, and the builder that records one.
//!
//! The IR is a structured program over scalars. Inside [`build`], each operation on a [`Value`]
//! appends a statement to the calling thread's shader. Outside it, an operation that cannot be
//! folded to a constant panics.
//!
//! ```
//! use wakeline_kernel::ir::{self, Type};
//!
//! // Each thread stores its number in a buffer whose address is the first push constant.
//! let shader = ir::build([64, 1, 1], || {
//!     let (buffer, thread) = (ir::argument(Type::U64, 0), ir::local_id(0));
//!     ir::store(buffer + thread.convert(Type::U64) * 4, thread);
//! })?;
//! assert_eq!(shader.argument_bytes, 8);
//! # Ok::<(), wakeline::Error>(())
//! ```
//!
//! The operations are the hardware's: integers wrap, and division by zero, oversized shifts and
//! out-of-range casts are undefined. [`arithmetic`](crate::arithmetic) builds Rust's operations
//! from them. An *invocation* is one GPU thread.
//!
//! | File | Holds |
//! |---|---|
//! | `types`, `tree` | the data: [`Type`], [`Value`], [`Statement`], [`Shader`] |
//! | `walk` | visits and changes the parts of any statement |
//! | `builder` | the shader being built on this thread |
//! | `value`, `bounds` | arithmetic with constant folding; known ranges of unsigned values |
//! | `float` | float functions as operations, and the [`Precision`] of float operations |
//! | `memory` | variables, arrays, device memory and a shader's inputs |
//! | `fault` | the GPU's replacement for panics |
//! | `control`, `scope` | branches and loops; jumps out of them |
//! | `host` | what is recorded differently for the CPU |
//! | [`team`] | threads that run one index of a kernel together |

mod bounds;
mod builder;
mod control;
mod fault;
mod float;
mod float16;
mod host;
mod memory;
mod scope;
pub mod team;
mod tree;
mod types;
mod value;
mod walk;

pub use {
    builder::*, control::*, fault::*, float::*, host::*, memory::*, tree::*, types::*,
    value::Operand,
};
pub(crate) use {scope::JumpScope, walk::*};
