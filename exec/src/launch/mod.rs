//! A *launch*: one kernel with its arguments and its indices. A direct call and a graph's node hold
//! the same type.
//!
//! | File | Job |
//! |---|---|
//! | `arguments` | a kernel's code and arguments, with their types erased |
//! | `host_arguments`, `host_segments` | turn those back into the parameters of a Rust function |
//! | `typed` | the launch itself, and what a space must supply to run one |
//! | `check` | refuses a launch that would be unsound |
//! | `submit` | enqueues a launch between its events |
//! | `effects` | how a launch changes the validity of its views |
//! | `copy` | fills and copies, which are launches of built-in kernels |
//! | `sort` | sorts, which are launches with no kernel |
//!
//! A launch owns its views, at the cost of a reference count for each. A pipeline can therefore be
//! stored, sent to a thread or awaited without a lifetime.

mod arguments;
mod check;
mod copy;
mod effects;
mod host_arguments;
mod host_segments;
mod host_teams;
mod sort;
mod submit;
mod typed;

pub(crate) use arguments::{
    Arguments, IntoParts, KernelFn, OutputWindows, Outputs, ScalarWords, ViewArgument, decode,
    encode,
};
pub(crate) use copy::{copy_between, copy_launch, fill_launch};
pub(crate) use effects::run_with_effects;
pub(crate) use host_arguments::{HostParam, HostView};
pub(crate) use host_segments::{BAD_OFFSETS, HostSegments};
pub(crate) use sort::no_room_to_sort;
pub(crate) use typed::{Launch, LaunchBackend, LaunchKind, TypedLaunch, cannot_launch};
