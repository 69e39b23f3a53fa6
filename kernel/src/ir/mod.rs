//! A structured program over scalars, and the builder that records one.
//!
//! Inside [`build`], every operation on a [`Value`] appends to the calling thread's shader. The
//! operations are the machine's: integers wrap, and division by zero, oversized shifts and casts
//! out of range are undefined. `meaning` builds Rust's operations from them.

mod builder;
mod control;
mod fault;
mod memory;
mod range;
mod tree;
mod value;

pub use builder::{approximately, is_approximate, refuse};
pub use builder::{build, has_user_loops, is_refused};
pub use control::*;
pub use control::{break_if, choose, for_range, if_then, repeat};
pub use fault::{check_loop_budget, require, take_fault};
pub use fault::{has_faulted, unless_faulted};
pub use memory::*;
pub use tree::*;
pub use value::{Operand, Type, Value};
pub use {builder::note_user_loop, value::Source};
