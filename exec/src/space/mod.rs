//! The public interface that both spaces share.
//!
//! | File | Job |
//! |---|---|
//! | `interface` | declares `ExecutionSpace`, and the types in its signatures, such as `View` |
//! | `view` | the methods of a view |
//! | `host_slice` | borrows a view as a slice |
//! | `bound` | a `#[kernel]` function with its arguments |
//! | `target` | the views that can receive a reduction's result |

mod bound;
mod host_slice;
mod interface;
mod target;
mod view;
mod view_struct;

pub use bound::Bound;
pub use host_slice::{HostSlice, HostSliceMut};
pub use interface::{ExecutionSpace, Kernel, Scan, Target, View};
pub use view_struct::{FieldArguments, OwnsViews};
