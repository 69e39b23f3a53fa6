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
//! | `val`, `parts`, `indexing` | `Val<T>`, with its references; its fields and variants; its elements |
//! | `operators`, `equality`, `cast` | operators, `==` and `as` |
//! | `control`, `for_loop` | branches, loops and jumps |
//! | `closure` | closures |
//! | `sequence`, `iterator`, `consumers` | iterators: untyped, their adaptors, and the methods that run them |
//! | `std_functions` | `cmp::min`, `mem::swap` and their like |
//! | `option`, `arrays`, `method_trait` | the methods of `Option` and `Result`, and those of slices that give one |
//! | `call`, `receiver` | function calls and method calls |
//! | `methods`, `bytes`, `view_methods` | the methods of numbers, and of slices and handles |
//! | `fast` | the CPU's side of `fast_math` |
//! | `inlined` | keeps the CPU from leaving out calls of a closure |
//! | `built_in`, `missing` | the CPU's side of the methods of iterators, and errors for those that kernels lack |
//! | `atomics`, `in_place` | the methods of `Atomic` and `InPlace` |
//! | `phases`, `scratch`, `tile` | a team's phases without their types, and the methods of `Scratch` and `Tile` |
//! | `arguments` | a kernel's arguments as `Val`s |

mod arguments;
mod arrays;
mod atomics;
mod built_in;
mod bytes;
mod call;
mod cast;
mod closure;
mod consumers;
mod control;
mod equality;
pub mod fast;
mod for_loop;
mod in_place;
mod indexing;
mod inlined;
mod iterator;
mod method_trait;
mod methods;
mod missing;
pub mod operators;
mod option;
mod parts;
pub(crate) mod phases;
mod receiver;
mod repr;
mod scratch;
mod sequence;
mod slot;
pub mod std_functions;
mod tile;
mod val;
mod view;
mod view_methods;
mod view_struct;

pub use crate::Scalar;
pub use crate::enums::field_to_bits;
pub use crate::ir::{Type, is_rejected};
pub use arguments::Arguments;
pub use arrays::array_from_fn;
pub use call::{Call, Callee, default_value};
pub use cast::{Cast, discriminant};
pub use closure::{ClosureCall, closure, consumed_by_calls, no_result};
pub use control::{
    Branch, CompoundAssignment, Conjunction, JumpTarget, Loop, assert, guard_per_alternative,
    panic, unless,
};
pub use equality::{ComparedField, equal_fields};
pub use for_loop::ForLoop;
pub use inlined::cpu_from_fn;
pub(crate) use iterator::Iter;
pub use iterator::{Iterable, range, range_from, range_inclusive};
pub use option::message;
pub use parts::Tuple;
pub use receiver::{Placeholder, Receiver};
pub use val::{Val, constant, dummy};
pub use view_struct::view_struct;

/// The traits that give device code its methods. They are all imported as `_`, so a glob import of
/// this module cannot hide a name in the kernel.
pub mod traits {
    pub use super::arrays::{ArrayMethods as _, SliceItems as _};
    pub use super::built_in::{Contains as _, IntoIter as _, IteratorMethods as _};
    pub use super::bytes::ByteMethods as _;
    pub use super::fast::FastMethods as _;
    pub use super::methods::{
        FloatBitsMethods as _, FloatMethods as _, FloatOrderMethods as _, HalfMethods as _,
        IntegerMethods as _, NumberMethods as _, OrdMethods as _, PartialOrdMethods as _,
        ScalarMethods as _, SignedMethods as _, UnsignedMethods as _, YieldingFloatMethods as _,
        YieldingIntegerMethods as _, YieldingOrdMethods as _, YieldingSignedMethods as _,
        YieldingUnsignedMethods as _,
    };
    pub use super::missing::MissingMethods as _;
    pub use super::option::{
        BoolMethods as _, BorrowedOptionMethods as _, OptionMethods as _,
        OptionalReferenceMethods as _, OrderingMethods as _, ResultMethods as _,
    };
    pub use super::parts::{OptionalReference as _, WithReferences as _};
    pub use super::receiver::{
        ByMut as _, ByOption as _, ByRef as _, BySlice as _, ByValue as _, Detach as _,
        DetachPlace as _,
    };
    pub use super::view_methods::SliceMethods as _;
    pub use super::view_struct::ViewStructFields as _;
}
