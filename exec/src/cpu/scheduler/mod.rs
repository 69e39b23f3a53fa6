//! Shares a range of indices between the calling thread and rayon's workers. `README.md` in this
//! folder defines the terms and explains the protocol.
//!
//! | File | Job |
//! |---|---|
//! | `thread_plan` | decides how many threads a launch is worth |
//! | `split` | cuts the range into shares and pieces |
//! | `board` | hands each share to exactly one thread |
//! | `pool` | wakes rayon's workers, and keeps them polling for a while |

mod board;
mod pool;
mod split;
mod sync;
#[cfg(test)]
mod tests;
mod thread_plan;

pub(super) use pool::WorkerPool;
pub(super) use split::{Pieces, Split};
pub(super) use thread_plan::{ThreadPlan, expected_nanos, threads_for};
