//! Keeps threads from racing on a view. A *claim* is a read or write lock on an allocation, or on a
//! subview of it. `README.md` in this folder explains the protocol.
//!
//! | File | Job |
//! |---|---|
//! | `holders` | the lock of one allocation, which never waits |
//! | `acquire` | takes all the claims of a launch, and waits or fails if one is in use |
//! | `wait_limit` | limits the waits that could be deadlocks |
//! | `in_kernel` | detects a launch from inside another launch |

mod acquire;
mod holders;
mod in_kernel;
mod sync;
mod wait_limit;

pub(crate) use acquire::{
    Claim, ClaimGuard, ClaimList, ClaimState, Claimable, RunningClosure, acquire, merge_claim,
};
pub(crate) use holders::{Access, HolderKind, Holders};
pub(crate) use in_kernel::InKernel;
