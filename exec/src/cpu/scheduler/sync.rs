//! The primitives that `board.rs` and `split.rs` use. The loom model replaces this module with
//! loom's.

pub use std::hint::spin_loop;
pub use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};

pub(crate) use crate::backoff::Backoff;
