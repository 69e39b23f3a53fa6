//! The CPU space, on rayon. A launch runs as native code, and has finished when it returns.
//!
//! | File | Job |
//! |---|---|
//! | `space`, `backend` | the type `Cpu`, and its side of the backend traits |
//! | `memory` | host memory for views |
//! | `closure` | closures as kernels |
//! | `scheduler` | how many threads a launch gets, and how they share its range |
//! | `pass` | runs one launch, or several fused ones, on those threads |
//! | `evaluate`, `lines`, `call`, `simd` | the loops that are compiled for each kernel |
//! | `batch`, `forcing` | machine code that runs a kernel on many indices at once, and how tests ask for it |
//! | `reduce`, `scan`, `checked` | reductions and scans, and their overflow checks |
//! | `sort`, `sort_storage` | sorts, and their temporary memory |
//! | `bins` | each thread's own copy of a histogram |
//! | `blocks`, `reuse` | cache blocking, and which kernels gain from it |
//! | `segments` | checks offsets before a kernel writes between them |
//! | `waves` | runs a graph |
//! | `tuning` | the numbers chosen by measurement or judgement |

mod backend;
#[cfg_attr(
    not(all(
        target_arch = "x86_64",
        target_pointer_width = "64",
        not(any(miri, target_os = "macos"))
    )),
    path = "no_batch.rs"
)]
mod batch;
mod bins;
mod blocks;
mod borrow;
#[cfg(feature = "ndarray")]
mod borrow_array;
mod call;
mod checked;
mod closure;
mod evaluate;
mod forcing;
mod lines;
mod memory;
mod pass;
mod reduce;
mod reuse;
mod scan;
mod scheduler;
mod segments;
mod simd;
mod sort;
mod sort_storage;
mod space;
mod tuning;
mod waves;

pub use borrow::BorrowScope;
pub use closure::writing;
pub use space::Cpu;
