//! Allocations, and the order of the work that uses them. Element types are erased here;
//! [`View`](crate::View) adds them.
//!
//! | File | Job |
//! |---|---|
//! | `window` | an allocation (`Buffer`), and some of its elements (`Window`) |
//! | `host_window` | elements that the host can address |
//! | `enqueue` | runs work under its claims, after the work that it conflicts with |
//! | `host_copy` | copies between a view and the host |

mod enqueue;
mod host_copy;
mod host_window;
mod window;

pub(crate) use enqueue::{Views, enqueue, fence_for_host, with_claims};
pub(crate) use host_copy::{CopyBackend, HostSide, download, upload};
pub(crate) use host_window::{HostWindow, host_allocation};
pub(crate) use window::{Buffer, Window};
