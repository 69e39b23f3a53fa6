use crate::ir::{Value, Variable};
use crate::shared_sums::SharedSums;

/// One argument of a kernel, inside a shader. Giving an index, or a view's sizes, as `U32`s promises
/// that they and all positions in the view are below 2^31.
#[derive(Debug, Clone)]
pub enum Binding {
    Uniform(Vec<Value>),
    /// A value whose scalars are in read-only memory from this address, each in a word of its own.
    InMemory(Value),
    View {
        /// Of element 0, which must be readable even if the view is empty.
        address: Value,
        extents: Vec<Value>,
        /// In elements, one for each axis.
        strides: Vec<Value>,
        /// Stands in for the element at the kernel's index. The skeleton loads and stores it.
        own: Option<Vec<Variable>>,
        /// Takes what is added to an `Atomic` that is only added to. The skeleton passes it on.
        sums: Option<SharedSums>,
    },
}

/// How a kernel's body uses one parameter.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// It is a view, and no element or row is touched but the one at the kernel's index.
    pub only_at_index: bool,
    /// It is an `Atomic` that is only added to, and no old value is asked for.
    pub only_adds: bool,
}
