//! The types and functions that a twin is written in. Only the macros' output names them, through
//! `__private::twin`.
//!
//! A *twin* is a generated copy of a function that records the function's operations as a shader.
//! It has a [`Val<T>`] wherever the function has a `T`. The macro therefore needs to know no types:
//! rustc resolves the twin's names, infers its types and monomorphises it just as it does the
//! function. The function is type-checked too, so the bounds here need only reject what a GPU
//! cannot do.
//!
//! | File | Holds |
//! |---|---|
//! | `slot`, `view`, `repr` | untyped storage: one scalar, the elements of a view, a whole value |
//! | `val`, `indexing` | `Val<T>`, with its fields, references and elements |
//! | `operators`, `control`, `sequence` | operators; branches, loops and jumps; `for` loops |
//! | `call`, `receiver` | function calls and method calls |
//! | `methods`, `view_methods` | the methods of numbers, and of slices and handles |
//! | `built_in` | the CPU's side of the iterator adaptors |
//! | `atomics`, `in_place` | the methods of `Atomic` and `InPlace` |
//! | `arguments` | a kernel's arguments as `Val`s |

mod arguments;
mod atomics;
mod built_in;
mod call;
mod cast;
mod closure;
mod control;
mod equality;
mod in_place;
mod indexing;
mod method_trait;
mod methods;
pub mod operators;
mod option;
mod parts;
mod receiver;
mod repr;
mod sequence;
mod slot;
mod val;
mod view;
mod view_methods;
mod view_struct;

pub use crate::Scalar;
pub use crate::enums::field_to_bits;
pub use crate::ir::{Type, is_rejected};
pub use arguments::Arguments;
pub use call::{Call, Callee};
pub use cast::{Cast, discriminant};
pub use closure::{ClosureCall, closure, no_result};
pub use control::{
    Branch, CompoundAssignment, Conjunction, JumpTarget, Loop, assert, guard_per_alternative,
    panic, unless,
};
pub use equality::{ComparedField, equal_fields};
pub use option::message;
pub use parts::Tuple;
pub use receiver::{Placeholder, Receiver};
pub use sequence::{ForLoop, Sequence};
pub use val::{Val, constant, dummy};
pub use view_struct::view_struct;

/// The traits that give device code its methods. They are all imported as `_`, so a glob import of
/// this module cannot hide a name in the kernel.
pub mod traits {
    pub use super::built_in::{Adaptors as _, Contains as _, Iterable as _, SliceIterators as _};
    pub use super::methods::{
        FloatBitsMethods as _, FloatMethods as _, HalfMethods as _, IntegerMethods as _,
        NumberMethods as _, OrdMethods as _, ScalarMethods as _, SignedMethods as _,
        UnsignedMethods as _,
    };
    pub use super::option::{
        BoolMethods as _, BorrowedOptionMethods as _, OptionMethods as _,
        OptionalReferenceMethods as _, OrderingMethods as _, ResultMethods as _,
    };
    pub use super::parts::{OptionalReference as _, WithReferences as _};
    pub use super::receiver::{ByMut as _, ByOption as _, ByRef as _, BySlice as _, ByValue as _};
    pub use super::view_methods::SliceMethods as _;
    pub use super::view_struct::ViewStructFields as _;
}
