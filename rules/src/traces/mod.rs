//! Wakeline traces as subjects.
//!
//! A rule has no Rust types. Built-in events are known all the same. A program's own events load untyped, and a
//! step matches them by the names of their type and variant, so the trace is all that can show a misspelling.
//!
//! | File | Job |
//! |---|---|
//! | `built_in` | what is known of each built-in type |
//! | `leaf` | tests events against a step |
//! | `checks` | finds the mistakes that rustc would find in a test |

mod built_in;
mod checks;
mod leaf;

pub use checks::{OwnTypes, check_saved, check_steps};
pub use leaf::{StepType, leaf, only};
