//! What a kernel's twin is written in.
//!
//! The twin has a [`Val<T>`] wherever the function has a `T`, so rustc resolves its names and
//! infers its types just as it did the function's. The function has been checked by then, so the
//! bounds here need only refuse what a GPU cannot do.

mod arguments;
mod built_in;
mod call;
mod control;
mod indexing;
mod methods;
pub mod operators;
mod receiver;
mod repr;
mod sequence;
mod slot;
mod val;
mod view;
mod view_methods;

pub use crate::ir::{Type, is_rejected};
pub use arguments::Arguments;
pub use call::{Call, Callee};
pub use control::{
    Branch, CompoundAssignment, JumpTarget, Loop, assert, guard_per_alternative, panic,
};
pub use receiver::Receiver;
pub use sequence::{ForLoop, Sequence};
pub use val::{Val, constant, dummy};

/// A glob import of this names nothing, so it cannot hide a name of the kernel's.
pub mod traits {
    pub use super::built_in::{Adaptors as _, Contains as _, Iterable as _, SliceIterators as _};
    pub use super::methods::{
        FloatBitsMethods as _, FloatMethods as _, IntegerMethods as _, NumberMethods as _,
        OrdMethods as _, ScalarMethods as _, SignedMethods as _, UnsignedMethods as _,
    };
    pub use super::receiver::{ByMut as _, ByRef as _, BySlice as _, ByValue as _};
    pub use super::view_methods::SliceMethods as _;
}
