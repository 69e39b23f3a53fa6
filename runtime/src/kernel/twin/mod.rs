//! What a kernel's twin is written in.
//!
//! The twin has a [`Val<T>`] wherever the function has a `T`, so rustc resolves its names and
//! infers its types just as it did the function's. The function has been checked by then, so the
//! bounds here need only refuse what a GPU cannot do.

mod arguments;
mod call;
mod control;
mod methods;
pub mod operators;
mod sequence;
mod slot;
mod val;
mod view;

pub use super::ir::{Type, is_refused};
pub use arguments::Arguments;
pub use call::{Call, Callee};
pub use control::{Branch, Exit, Loop, Sides, assert, panic};
pub use methods::{Receiver, traits};
pub use sequence::{Counted, Sequence};
pub use val::{Val, constant, nothing};
pub(crate) use {arguments::Binding, view::Usage};
