//! What `wakeline-exec` and a twin tell each other about a kernel's arguments.

use crate::ir::{Value, Variable};
use crate::shared_sums::SharedSums;

/// Where a shader has one argument of a kernel. The code that `wakeline-exec` traces around the
/// kernel, called the *skeleton*, gives one for each parameter to
/// [`Program::trace`](crate::Program::trace).
///
/// A skeleton that gives the index, or a view's extents and strides, as `U32`s promises that they
/// and all positions in the view are below 2^31. Offsets are then computed in 32 bits.
#[derive(Debug, Clone)]
pub enum Binding {
    /// An argument passed by value, as its scalars.
    Uniform(Vec<Value>),
    /// An argument passed by value, whose scalars lie 8 bytes apart in read-only memory at this
    /// address.
    InMemory(Value),
    /// The team, which is the one that [`team::run`](crate::ir::team::run) is tracing.
    Team,
    /// The tile at the kernel's index.
    Tile {
        /// The whole view.
        view: Box<Binding>,
        /// The extents of a full tile, as `U64`s.
        extents: Vec<Value>,
    },
    /// A view, or the part of one that is the index's segment.
    View {
        /// The address of element 0, which must be readable even if the view is empty.
        address: Value,
        /// The length along each axis.
        extents: Vec<Value>,
        /// The distance between neighbours along each axis, in elements.
        strides: Vec<Value>,
        /// Variables that the kernel uses in place of the element at its index. The skeleton loads
        /// and stores them.
        own: Option<Vec<Variable>>,
        /// For an `Atomic` that is only added to: workgroup memory that takes the additions. The
        /// skeleton later adds the totals to the view.
        sums: Option<SharedSums>,
        /// In a launch that is coloured by strides: the distance between cells of one colour along
        /// each axis. An `InPlace` without it is coloured red and black.
        colour_steps: Option<Vec<Value>>,
        /// For a `Grid` or an `InPlace` of the index's rank: a promise that it has every element
        /// whose coordinates are each at most this far from the index's.
        margin: Option<u8>,
        /// Whether another kernel in the same shader writes the view, so that it may change even if this
        /// one only reads it.
        has_other_writers: bool,
    },
}

/// How a kernel's body uses one parameter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Whether it is a view of which the kernel touches only the element or row at its own index.
    pub only_at_index: bool,
    /// Whether it is an `Atomic` that the kernel only adds to, without asking for the old value.
    pub only_adds: bool,
    /// For a `Grid` or an `InPlace` that the kernel reads near its own index: how far from it.
    pub reach: Option<u8>,
}
